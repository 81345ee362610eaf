# The family of grades (src/family/grades.c). A label's value is its grade's position among the
# `levels`: 0 or 1 for fail and pass, and from 1 where there are more. The fitted scale has the
# average oracle's `cuts`, and the `true` ones with the `doubt` about where those lie.

#' @export
label_scale.grade_scale <- function(kind, table, options) {
  if (length(kind$values) == 2L && all(unlist(options$range) %in% 0:1)) options$range <- NULL
  label_scale.probit_scale(kind, table, options)
}

# The cuts start at the normal quantiles of the labels, for noise that is half their variance.
#' @export
encode_labels.grade_scale <- function(scale, table, used, labels, frozen) {
  if (!is.null(frozen)) {
    code <- pmax(findInterval(table$value[used], frozen$constants$seen) - 1L, 0L)
    from <- frozen$from[labels$oracles]
    guesses <- frozen$constants$guesses
    return(encode_categories(
      code, labels, family = 2L, value = as.double(code), own = frozen$own, noise = FALSE,
      gross = guesses[cbind(replace(from, is.na(from), nrow(guesses))[labels$oracle], code + 1L)]
    ))
  }
  seen <- sort(unique(table$value[used]))
  # Labels of one grade need a cut, and take that to the next grade, as if it had half a label.
  if (length(seen) == 1L) seen <- sort(c(seen, seen + if (seen > scale$values[1L]) -1 else 1))
  code <- match(table$value[used], seen) - 1L
  share <- prop.table(pmax(tabulate(code + 1L, length(seen)), 0.5))
  edges <- c(-Inf, qnorm(utils::head(cumsum(share), -1L)), Inf)
  middle <- edges[which.min(abs(signif(edges, 10L)))]
  spread <- sqrt(1 + labels$overlap)
  encoded <- encode_categories(
    code, labels, family = 2L, value = spread * (-diff(dnorm(edges)) / share - middle)[code + 1L],
    own = spread * (edges[is.finite(edges)] - middle), seen = seen,
    # An oracle's own frequencies would let a class of good items pass for guesses.
    gross = share[code + 1L],
    # With one cut, an oracle's noise cannot be told from its slope.
    noise = length(seen) > 2L
  )
  all <- replace(rep(0.5 / length(code), length(scale$values)), match(seen, scale$values), share)
  guesses <- matrix(all, labels$n_oracles + 1L, length(all), byrow = TRUE)
  replace(encoded, "constants", list(list(seen = scale$values, guesses = guesses)))
}

# The cuts between all the grades. One that no label has gets a narrow interval or, beyond those
# seen, its share of half a label.
all_cuts <- function(scale, labels, found) {
  own <- found$own
  below <- findInterval(utils::head(scale$values, -1L), labels$seen)
  cuts <- own[clamp(below, c(1L, length(own)))]
  again <- sequence(rle(below)$lengths) - 1
  cuts <- cuts + again * min(diff(own), 1) / (10 * length(scale$values))
  sd <- sqrt(found$marginal[2L] + median(found$var + found$bias^2))
  tail <- function(count) sd * qnorm(seq_len(count) / count / (2 * length(labels$item) + 2))
  low <- which(below == 0L)
  high <- rev(which(below == length(labels$seen)))
  if (length(low) > 0L) {
    reach <- tail(length(low))
    cuts[low] <- reach + min(found$marginal[1L], min(own) - 0.5 - max(reach))
  }
  if (length(high) > 0L) {
    reach <- tail(length(high))
    cuts[high] <- max(found$marginal[1L], max(own) + 0.5 + max(reach)) - reach
  }
  cuts
}

# The true cuts are where the careful oracles put them. The truth is one more such oracle, so they
# are in doubt by as much as those differ. Where no item has two labels, the noise is the item's.
#' @export
fitted_scale.grade_scale <- function(scale, labels, found) {
  scale$cuts <- scale$own <- all_cuts(scale, labels, found)
  care <- tabulate(labels$oracle) * (1 - found$rate) * pmax(found$slope, 1e-9) / sqrt(found$var)
  care <- care / sum(care)
  slope <- sum(care * found$slope)
  bias <- sum(care * found$bias)
  scale$true <- (scale$cuts - bias) / slope
  doubt <- if (labels$overlap) (found$bias - bias)^2 else found$var
  scale$doubt <- sqrt(sum(care * doubt)) / slope
  scale$floor <- labels$overlap * sum(care * found$var) / slope^2 / 2
  if (length(scale$values) == 2L && labels$overlap) with_classes(scale, labels, found) else scale
}

# The expected true grade of an item of which only the regression is known.
#' @export
regression_link.grade_scale <- function(scale, labels, found) {
  sd <- sd_about_cut(scale, sqrt(found$model_var))
  truth <- seq(min(scale$true) - 7 * sd, max(scale$true) + 7 * sd, length.out = 401L)
  value <- expected_value(scale$values, pnorm(outer(truth, scale$true, "-") / sd))
  # Where no item has two labels, a guess is the item's grade as much as any label is.
  guessed <- if (labels$overlap) 0 else mean(found$rate[labels$oracle])
  value <- value + guessed * (mean(labels$seen[labels$code + 1]) - value)
  list(truth = truth, value = value, ends = range(scale$values))
}

#' @export
describe_scale.grade_scale <- function(scale, fit, digits) {
  levels <- as.character(scale$levels)
  c(
    if (length(levels) == 2L) {
      sprintf("The consensus is the chance of %s, as against %s.", levels[2L], levels[1L])
    } else {
      sprintf(
        "The consensus is the expected position among the grades %s.",
        paste(levels, collapse = " < ")
      )
    },
    sprintf(
      "%s on the probit scale, which has cut points at %s.",
      if (is.null(fit$known)) "Coefficients, offsets and sds are" else "The sds are",
      paste(format(scale$cuts, digits = digits, trim = TRUE), collapse = ", ")
    )
  )
}
