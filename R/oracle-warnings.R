# Warnings for labels that clearly call for an option that the user has ruled out. Each
# needs an effect that is both large and far beyond chance. They compare labels with the
# unweighted mean of the other oracles, since a misled fit's weights would hide the culprit.

warn_about_oracles <- function(fit) {
  if (fit$table$groups > 1L && (fit$overlap || fit$options$bias) && is.null(fit$table$known)) {
    warn(
      "The oracles form %d groups that share no item. %s %s", fit$table$groups,
      "A group's harshness cannot be told from its items' quality, so items are comparable",
      "only within a group. Have some items labelled across groups."
    )
  }
  advise(fit$scale, fit)
}

#' @export
advise.number_scale <- function(scale, fit) {
  warn_about_codes(fit)
  open <- names(which(!unlist(fit$spec[c("slope", "bias", "robust")])))
  if (fit$scale$transform == "none" && !"transform" %in% fit$chosen && errors_grow(fit)) {
    warn("The labels scatter in proportion to their size. Use `transform = \"log\"`.")
  } else if (!is.null(fit$suspects)) {
    warn(
      "Oracles %s seem to share their mistakes, and then get too much weight. Use oracle_fit().",
      listing(fit$suspects, "\"")
    )
  } else if (length(open) > 0L) {
    advise_options(fit, open)
  }
}

# A value whose labels are mostly flagged is a code, and those that happen to fit are wrong too.
warn_about_codes <- function(fit) {
  table <- fit$table
  heard <- !all_flagged(fit)[table$oracle]
  values <- unique(table$value[table$clean < 0.5 & heard])
  at <- match(table$value, values)
  all <- tabulate(at[heard], length(values))
  flagged <- tabulate(at[table$clean < 0.5 & heard], length(values))
  code <- which(flagged >= 4 + length(at) / 1000 & flagged > all / 2 & flagged < all)[1L]
  if (!is.na(code)) {
    warn(
      "The value %s does not follow the items: %d of its %d labels are flagged. %s",
      format(values[code]), flagged[code], all[code],
      "If it is a code, set it to NA or give `range`."
    )
  }
}

# Whether the residuals of positive labels, about each oracle's own line, grow more nearly in
# proportion to their item's level than not at all.
errors_grow <- function(fit) {
  table <- fit$table
  level <- fit$latent$estimate[table$item]
  if (!fit$overlap || !is.null(fit$curve) || !is.null(fit$noise_coefficients) ||
        any(table$value < 0)) {
    return(FALSE)
  }
  line <- lapply(oracle_moments(table, level, table$value), `[`, table$oracle)
  residual <- table$value - line$mean_b - line$cov / line$var_a * (level - line$mean_a)
  kept <- which(level > 0 & residual != 0 & fit$consensus$n[table$item] > 1L)
  level <- log(level[kept])
  size <- log(abs(residual[kept]))
  power <- cov(level, size) / var(level)
  se <- sd(size - power * level) / (sd(level) * sqrt(length(unique(table$item[kept]))))
  isTRUE(power > 0.4 && power > 4 * se)
}

advise_options <- function(fit, open) {
  table <- fit$table
  fitted <- fit$latent$mean[table$item]
  sound <- table$clean >= 0.5
  value <- readings(fit) - table[["shift"]] %||% 0
  if (!all(sound)) value[!sound] <- 0
  others <- others_mean(table, value, table$counted & sound)
  if (!all(sound)) value[!sound] <- NA
  beyond_chance <- 3 + sqrt(2 * log(length(table$oracles) + 1))
  complain <- function(option, found, cause) {
    names <- if (option %in% open) as.character(table$oracles[which(found)])
    if (length(names) > 0L) {
      warn(
        "The labels of %s %s %s. Use `%s = TRUE`.", if (length(names) > 1L) "oracles" else "oracle",
        listing(names, "\""), cause, option
      )
    }
    length(names) > 0L
  }
  pair <- oracle_moments(table, value, others)
  scaled <- complain(
    "slope", ignores_items(pair, beyond_chance),
    "hardly agree with the others, yet look precise because they hardly vary"
  ) || complain(
    "slope", off_scale(pair, oracle_moments(table, value - others, fitted), beyond_chance),
    "are on a different scale from the others"
  )
  if (scaled) {
    return(invisible())
  }
  shift <- oracle_moments(table, value - if (fit$overlap) others else fitted)
  size <- abs(shift$mean_a) / sqrt(shift$var_a)
  complain(
    "bias", sum(fit$oracles$n > 0L) > 1L & shift$n >= 10 & size > 0.3 &
      size * sqrt(shift$n) > beyond_chance,
    "lie consistently above or below the others"
  )
  complain("robust", makes_gross_errors(fit), "include some far outside the usual noise")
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
makes_gross_errors <- function(fit) {
  table <- fit$table
  slope <- fit$oracles$slope[table$oracle]
  posterior_var <- if (fit$overlap) fit$latent$posterior_se[table$item]^2 else 0
  own <- pmax(1 - slope^2 * posterior_var / table$variance, 1e-8)
  left_out <- (readings(fit) - expected_readings(fit)) / own
  z <- left_out * sqrt(own * fit$latent$hardness[table$item] / table$variance)
  medians <- function(x) by_oracle_median(table, x)[table$oracle]
  size <- abs(z - medians(z))
  inside <- readings(fit)[!fit$scale$outside]
  spread <- label_spread(inside) + 1e-9 * min(abs(inside))
  least <- max(4 * fit$scale$step * (fit$scale$transform == "none"), 1e-4 * spread)
  sds <- size / (1.4826 * medians(size)) * (abs(left_out) > least)
  n <- fit$oracles$n
  count <- function(limit) tabulate(table$oracle[which(sds > limit)], length(n))
  n >= 25 & (count(6) >= pmax(0.02 * n, 3) | count(12) > 0)
}
