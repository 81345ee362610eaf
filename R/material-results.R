# What a fit to one material says of its laboratories.

# The table of oracle_quality(). One item shows no slope, and no noise but that of the whole panel.
material_quality <- function(fit, level) {
  own <- fit$material
  reach <- t_quantile(fit$df.residual, level) * own$offset_se
  none <- NA_real_
  data.frame(
    oracle = fit$table$oracles, n = fit$oracles$n, sd = sqrt(fit$oracles$variance), sd_low = none,
    sd_high = none, bias = own$offset, slope = 1,
    error_rate = oracle_moments(fit$table, 1 - fit$table$clean)$mean_a, weight = own$weight,
    agreement = none, bias_low = own$offset - reach, bias_high = own$offset + reach,
    slope_low = 1, slope_high = 1, group = NA_character_, offset = own$offset,
    offset_low = own$offset - reach, offset_high = own$offset + reach, oracle_precision(fit)
  )
}

material_findings <- function(fit) {
  number <- function(x) format(x, digits = 4L, trim = TRUE)
  ends <- number(c(fit$consensus$estimate, item_limits(fit$scale, fit, 0.95)))
  stated <- !is.null(c(fit$table[["stated"]], fit$scale[["known_sd"]]))
  repeated <- any(fit$oracles$n > 1L)
  c(
    sprintf(
      "One material, whose value is %s (95%% interval %s to %s).", ends[1L], ends[2L], ends[3L]
    ),
    sprintf(
      "The oracles differ with sd %s%s.", format(fit$material$between, digits = 3L),
      if (stated) ", beyond their stated uncertainties" else if (repeated) {
        ", beyond their repeatability"
      } else {
        ""
      }
    )
  )
}

# Of many laboratories, those that lie farthest from the value.
print_laboratories <- function(quality, digits) {
  quality$weight <- round(quality$weight, 3L)
  columns <- c("oracle", "n", "offset", "offset_low", "offset_high", "repeatability", "weight")
  quality <- Filter(function(column) !all(is.na(column)), quality[columns])
  many <- nrow(quality) > 15L
  if (many) quality <- quality[order(-abs(quality$offset)), ]
  title <- if (many) "Oracles, the farthest first" else "Oracles"
  print_table(title, quality, max(digits - 1L, 2L), if (many) 10L else 15L)
}

refuse_material <- function(fit, arg, needs) {
  if (is_material(fit)) stop_arg(arg, "is of one material, but %s needs several items.", needs)
}
