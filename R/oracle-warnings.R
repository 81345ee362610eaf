# Warnings for labels that plainly ask for `bias`, `slope` or `robust`. Each
# needs an effect that is both large and far beyond chance. They compare labels
# with the plain mean of the other oracles, since a misled fit's weights would
# hide the culprit.

warn_about_oracles <- function(fit, step) {
  table <- fit$table
  options <- fit$options
  if (options$bias && table$groups > 1L) {
    warn(
      "The oracles form %d groups that share no item. Biases between groups %s",
      table$groups, "hold only if the groups labelled similar items."
    )
  }
  fitted <- unname(fit$fitted.values)[table$item]
  value <- replace(table$value, table$clean < 0.5, NA)
  others <- others_mean(table, table$value, table$counted * (table$clean >= 0.5))
  beyond_chance <- 3 + sqrt(2 * log(length(table$oracles) + 1))
  complain <- function(found, asks, cause) {
    names <- as.character(table$oracles[which(found)])
    if (length(names) > 0L) {
      warn(
        "The labels of %s %s %s. Use `%s = TRUE`.", if (length(names) > 1L) "oracles" else "oracle",
        listing(names, "\""), cause, asks,
        asks = asks
      )
    }
    length(names) > 0L
  }
  pair <- oracle_moments(table, value, others)
  if (!options$slope) {
    lazy <- complain(
      ignores_items(pair, beyond_chance), "slope",
      "hardly agree with the others, yet look precise because they hardly vary"
    )
    scaled <- lazy || complain(
      off_scale(pair, oracle_moments(table, value - others, fitted), beyond_chance),
      "slope", "are on a different scale from the others"
    )
    if (scaled) {
      return(invisible())
    }
  }
  if (!options$bias && sum(fit$oracles$n > 0L) > 1L) {
    shift <- oracle_moments(table, value - if (fit$overlap) others else fitted)
    size <- abs(shift$mean_a) / sqrt(shift$var_a)
    complain(
      shift$n >= 10 & size > 0.3 & size * sqrt(shift$n) > beyond_chance,
      "bias", "lie consistently above or below the others"
    )
  }
  if (!options$robust) {
    complain(makes_gross_errors(fit, step), "robust", "include some far outside the usual noise")
  }
}

ignores_items <- function(pair, beyond_chance) {
  agreement <- oracle_correlation(pair)
  usual <- median(agreement[pair$n >= 10], na.rm = TRUE)
  gap <- (atanh(min(usual, 0.999)) - atanh(agreement)) * sqrt(pmax(pair$n - 3, 0))
  pair$n >= 10 & agreement < usual / 2 & gap > beyond_chance & pair$var_a < 0.7 * pair$var_b
}

# Noise can only flatten a regression of one oracle on the others, or theirs on
# it, so a steep one shows a difference of scale. So does a `trend` in their
# difference along the fitted values.
off_scale <- function(pair, trend, beyond_chance) {
  exceeds <- function(cov, var_x, var_y, n, limit) {
    slope <- cov / var_x
    se <- sqrt(pmax(var_y / var_x - slope^2, 0) / pmax(n - 2, 1))
    n >= 20 & slope > limit + 0.2 & slope - limit > beyond_chance * se
  }
  exceeds(pair$cov, pair$var_b, pair$var_a, pair$n, 1) |
    exceeds(pair$cov, pair$var_a, pair$var_b, pair$n, 1) |
    exceeds(abs(trend$cov), trend$var_b, trend$var_a, trend$n, 0)
}

# Errors of over six robust sds in 2% of an oracle's labels, or any of twelve.
# Whole-number scores must also be several steps off.
makes_gross_errors <- function(fit, step) {
  table <- fit$table
  problem <- step$problem
  var <- table$variance / problem$scale^2
  slope <- fit$oracles$slope[table$oracle]
  item <- match(table$item, problem$items)
  truth <- if (fit$overlap) fit$consensus$posterior else fit$fitted.values
  error <- table$value - fit$oracles$bias[table$oracle] - slope * truth[table$item]
  own <- pmax(1 - slope^2 * step$found$posterior_var[item] / var, 1e-8)
  left_out <- unname(error) / (own * problem$scale)
  z <- left_out * sqrt(own / var)
  medians <- function(x) by_oracle_median(table, x)[table$oracle]
  size <- abs(z - medians(z))
  sds <- size / (1.4826 * medians(size)) *
    (abs(left_out) > max(4 * problem$resolution, 1e-4))
  n <- fit$oracles$n
  count <- function(limit) tabulate(table$oracle[which(sds > limit)], length(n))
  n >= 25 & (count(6) >= pmax(0.02 * n, 3) | count(12) > 0)
}
