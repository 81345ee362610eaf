# The family of grades (src/family/grades.c). A label's value is its grade's position among the
# `levels`: 0 or 1 for fail and pass, and from 1 where there are more. The fitted scale has the
# average oracle's `cuts`, and the `true` ones with the `doubt` about where those lie.

# The design with its `kind`, if its labels are grades. Numbers that are all 0 or 1 are, unless
# the other arguments treat them as measurements.
with_grades <- function(design, range, transform) {
  truth <- design$known[["truth"]]
  levels <- design$grades
  if (is.null(levels)) {
    binary <- function(x) all(x == 0 | x == 1, na.rm = TRUE)
    measured <- identical(transform, "log") || !all(unlist(range) %in% 0:1) ||
      (is.numeric(truth) && !binary(truth)) || !is.null(design[["side"]])
    if (measured || !binary(design$y) || !(isTRUE(design$logical) || all(0:1 %in% design$y))) {
      return(design)
    }
    levels <- if (isTRUE(design$logical)) c(FALSE, TRUE) else c(0, 1)
  }
  values <- seq_along(levels) - (length(levels) == 2L)
  design$kind <- structure(
    list(name = "grades", levels = levels, values = as.double(values)),
    class = c("grade_scale", "probit_scale", "number_scale")
  )
  if (length(levels) < 2L) {
    stop_arg(design$arg, "has grades with one level only. Give the factor all its levels.")
  }
  if (!is.null(truth)) design$known$truth <- grade_values(truth, design$kind, "truth")
  design
}

# The values of grades that are given by name, or by value.
grade_values <- function(x, scale, arg) {
  named <- is.factor(x) || is.character(x)
  at <- if (named) match(as.character(x), as.character(scale$levels)) else match(x, scale$values)
  refuse_first(
    is.na(at) & !is.na(x), arg, "has \"%s\", which is none of the grades: %s.", as.character(x),
    listing(as.character(scale$levels), "\"", 12L)
  )
  scale$values[at]
}

# Columns of factors as a matrix of values, with their common levels as the attribute `grades`.
read_grades <- function(columns, arg) {
  columns <- lapply(columns, without_blanks)
  given <- columns[!vapply(columns, function(x) all(is.na(x)), NA)]
  levels <- Reduce(
    function(a, b) merge_levels(a, b, arg), Map(level_order, given, names(given), arg)
  )
  values <- do.call(cbind, lapply(columns, function(x) match(as.character(x), levels)))
  structure(values - (length(levels) == 2L) + 0, grades = ordered(levels, levels))
}

# A blank cell is no label, and no grade.
without_blanks <- function(x) {
  if (is.factor(x)) levels(x)[!nzchar(trimws(levels(x)))] <- NA
  if (is.character(x)) x[!nzchar(trimws(x))] <- NA
  x
}

# factor() sorts levels by the alphabet unless it is told otherwise, so that order says nothing.
level_order <- function(x, name, arg) {
  levels <- levels(x)
  numbers <- suppressWarnings(as.double(levels))
  if (is.ordered(x) || (is.factor(x) && anyNA(numbers) && !identical(levels, sort(levels)))) {
    return(levels)
  }
  if (is.factor(x) && !anyNA(numbers)) {
    return(levels[order(numbers)])
  }
  if (!is.factor(x) && !is.character(x)) {
    stop_arg(arg, "has grades, but the labels `%s` are not a factor like the others.", name)
  }
  if (mean(is.na(suppressWarnings(as.double(na.omit(as.character(x)))))) < 0.5) {
    stop_arg(arg, "has labels `%s`, which are text.%s Grades need ordered().", name, text_note(x))
  }
  stop_arg(
    arg, "has labels `%s`, which are %s. Give grades their order, lowest first, as in %s.", name,
    if (is.factor(x)) "a factor whose order cannot be known" else "text",
    sprintf("ordered(%s, levels = c(%s))", name, listing(sort(unique(as.character(x))), "\"", 6L))
  )
}

# One order that keeps both. It must be the only one.
merge_levels <- function(a, b, arg) {
  merged <- character()
  while (length(a) > 0L && length(b) > 0L) {
    first <- unique(c(a[1L][!a[1L] %in% b[-1L]], b[1L][!b[1L] %in% a[-1L]]))
    if (length(first) != 1L) {
      stop_arg(
        arg, "has columns whose levels do not settle the order of \"%s\" and \"%s\". %s", a[1L],
        b[1L], "Give every column the same levels."
      )
    }
    merged <- c(merged, first)
    a <- setdiff(a, first)
    b <- setdiff(b, first)
  }
  c(merged, a, b)
}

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
item_consensus.grade_scale <- function(scale, fit) {
  known <- if (fit$overlap || !is.null(scale$blur)) 1 else NA
  moments <- function(above) {
    mean <- expected_value(scale$values, above)
    list(mean, known * sqrt(pmax(drop(grade_chances(above) %*% scale$values^2) - mean^2, 0)))
  }
  above <- item_chances(fit)
  chances <- grade_chances(above)
  likeliest <- max.col(chances, "first")
  latent <- fit$latent
  own <- moments(above)
  # Known values calibrate an item's own labels, and the posterior is then the same.
  all <- if (is.null(scale$blur)) moments(item_chances(fit, TRUE))
  all <- all %||% own
  list2DF(list(
    item = fit$table$items, estimate = own[[1L]], se = own[[2L]],
    n = tabulate(fit$table$item, nrow(latent)), posterior = known * all[[1L]],
    posterior_se = all[[2L]], grade = scale$levels[likeliest],
    p_grade = known * chances[cbind(seq_along(likeliest), likeliest)]
  ))
}

# The least and greatest true grades that are plausible, widened to hold the estimate.
#' @export
item_limits.grade_scale <- function(scale, fit, level) {
  above <- item_chances(fit)
  estimate <- fit$consensus$estimate + 0 * fit$consensus$se
  at <- function(chance) scale$values[1L + rowSums(above > chance)]
  cbind(pmin(at((1 + level) / 2), estimate), pmax(at((1 - level) / 2), estimate))
}

# A cut that names a grade asks for that grade or a better one.
above_cut <- function(scale, above, cut) {
  named <- (is.character(cut) || is.factor(cut)) && length(cut) == 1L
  cut <- if (named) grade_values(cut, scale, "cut") - 0.5 else check_number(cut)
  cbind(1, above, 0)[, findInterval(cut, scale$values) + 1L]
}

#' @export
expected_truth.grade_scale <- function(scale, fit, mean, sd, cut) {
  above <- chances_above(scale, mean, sd)
  if (is.null(cut)) expected_value(scale$values, above) else above_cut(scale, above, cut)
}

#' @export
apply_calibration.grade_scale <- function(scale, fit, calibration) {
  list(consensus = item_consensus(scale, replace(fit, "scale", list(scale))))
}

#' @export
item_law.grade_scale <- function(scale, fit, cut = NULL) {
  law <- NextMethod()
  if (!is.null(cut)) {
    law$p_above <- above_cut(scale, item_chances(fit), cut) + 0 * fit$consensus$se
  }
  law
}

# The known items move the true cuts, make the consensus more or less sharp, and weigh the
# two classes again: an ordered probit regression, whose normal priors are centred on what the panel
# alone says.
#' @export
calibrate_items.grade_scale <- function(scale, fit, at) {
  known <- fit$table$known
  latent <- fit$latent[at, ]
  # Only the two cuts about its own grade matter to a known item.
  cuts <- length(scale$true)
  beside <- outer(match(known$truth[at], scale$values), 1:0, "-")
  open <- beside < 1L | beside > cuts
  # Many cuts move along a line through a few of them.
  knots <- min(cuts, 9L)
  spread <- sqrt(var(c(fit$latent$estimate, 0), na.rm = TRUE) + scale$doubt^2)
  moved <- function(by) {
    own <- if (knots < cuts) approx(by[-(1:3)], n = cuts)$y else by[-(1:3)]
    shift <- spread * (by[2L] + own / 2)
    if (!is.null(scale[["classes"]])) {
      scale$classes$weight <- plogis(qlogis(0.99 * scale$classes$weight) + 2 * by[3L])
    }
    replace(scale, c("blur", "true"), list(exp(by[1L]), sort(scale$true + shift)))
  }
  loss <- function(by) {
    scale <- moved(by)
    scale$true <- matrix(scale$true[clamp(beside, c(1L, cuts))], ncol = 2L)
    above <- replace(averaged_chances(scale, latent), open, (beside < 1L)[open])
    chance <- above[, 1L] - above[, 2L]
    sum(by^2) / 2 - sum(log(chance + 1e-4) * known$weight[at]) / mean(known$weight[at])
  }
  best <- optim(numeric(3L + knots), loss, method = "BFGS")
  fit$scale <- replace(moved(best$par), "bounds", list(range(scale$values)))
  consensus <- item_consensus(fit$scale, fit)
  alone <- averaged_chances(fit$scale, latent)
  list(
    scale = fit$scale, consensus = consensus, left_out = expected_value(scale$values, alone),
    base = fit
  )
}

# For pass or fail: the shares of true passes and of true fails that each oracle gets right. Every
# item counts by its chance of being one. Wilson's interval allows for how sure those chances are.
#' @export
oracle_columns.grade_scale <- function(scale, quality, fit, level) {
  quality <- NextMethod()
  table <- fit$table
  # Without known values, oracles can be judged only against the panel's own verdict.
  if (is.null(scale$blur)) fit$scale$floor <- 0
  chances <- grade_chances(item_chances(fit))[table$item, , drop = FALSE]
  grade <- match(table$value, scale$values)
  sums <- function(x) {
    own <- oracle_moments(table, x + 0)
    replace(own$n * own$mean_a, own$n == 0 | !(fit$overlap || !is.null(scale$blur)), NA)
  }
  quality$accuracy <- sums(chances[cbind(seq_along(grade), grade)]) / quality$n
  for (side in if (length(scale$values) == 2L) 2:1) {
    chance <- chances[, side]
    share <- sums(chance * (grade == side)) / sums(chance)
    sure <- var(chance) / (mean(chance) * (1 - mean(chance)))
    n <- sums(chance) * min(sure, 1)^2
    z <- qnorm((1 + level) / 2)
    reach <- z * sqrt(share * (1 - share) * n + z^2 / 4)
    quality[paste0(c("specificity", "sensitivity")[side], c("", "_low", "_high"))] <- c(
      list(share), lapply(c(-1, 1), function(by) (n * share + z^2 / 2 + by * reach) / (n + z^2))
    )
  }
  quality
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

#' @export
draw_oracles.grade_scale <- function(scale, fit, shown, ...) {
  x <- if (fit$overlap) fit$consensus$estimate else unname(fit$fitted.values)
  draw_mean_labels(
    fit, x[fit$table$item], shown, if (fit$overlap) "Consensus" else "Fitted value",
    if (length(scale$values) == 2L) "Share of passes" else "Mean position of the grade", ...
  )
}
