# What the user knows of the noise: an oracle's whole sd, or each label's stated uncertainty.

is_per_label <- function(noise_sd) !is.null(noise_sd) && is.null(names(noise_sd))

# The stated uncertainty of each of the `rows` of the labels `y`.
read_stated <- function(noise_sd, data, y, rows, arg = "noise_sd") {
  if (ncol(y) > 1L || is.numeric(noise_sd) && length(noise_sd) != nrow(y)) {
    stop_arg(
      arg, "must be named by oracle, as in `c(ref = 0.1)`. %s",
      "With one column of labels, it may instead be a column name, or have a value per row."
    )
  }
  sd <- read_key(noise_sd, arg, data, nrow(y))[rows]
  if (!is.numeric(sd)) stop_arg(arg, "must give sds as numbers, not %s.", describe(sd))
  refuse_first(
    !is.na(y[rows, 1L]) & !(sd > 0 & sd < largest_value) %in% TRUE, arg,
    "must give every label a positive sd; row %d has %s.", rows, sd
  )
  as_double(sd)
}

# Each oracle's known sd, or NA; NULL if none is known.
read_known_sds <- function(noise_sd, oracles) {
  if (is.null(names(noise_sd))) {
    return(NULL)
  }
  at <- match(names(noise_sd), as.character(oracles))
  if (anyNA(at) || anyDuplicated(at)) {
    stop_arg("noise_sd", "must be named by oracle, each once: %s.", listing(oracles, "\""))
  }
  sd <- check_numbers(noise_sd, 0, largest_value, open = TRUE, arg = "noise_sd")
  replace(rep(NA_real_, length(oracles)), at, sd)
}

# The variance that is stated for each label, on the model's scale; NULL if none is.
stated_variances <- function(table, scale) {
  if (!is.null(table[["stated"]])) {
    (table$stated / if (scale$transform == "log") pmax(table$value, scale$limit) else 1)^2
  }
}

# The engine's `labels`, with both. A known variance takes the place of the oracle's rounding, as
# the part of its noise that is the same on every item.
with_known_noise <- function(labels, table, scale) {
  stated <- stated_variances(table, scale)[labels$used] / labels$unit^2
  if (length(stated) > 0L) {
    labels$stated <- stated
    labels$coarser <- stated + labels[["coarser"]] %||% 0
  }
  known <- (scale[["known_sd"]][labels$oracles] / labels$unit)^2
  if (any(!is.na(known))) {
    labels$fixed <- 0 + !is.na(known)
    labels$rounding <- ifelse(is.na(known), labels$rounding, known)
  }
  labels
}

# Two oracles show the sum of their noises. How it is split is bound up with the slope between them,
# unless a known sd, known values or the predictors tell.
is_unsplit <- function(fit) {
  told <- !is.null(c(fit$scale[["known_sd"]], fit$table[["stated"]], fit$table[["known"]]))
  length(fit$frozen$oracles) == 2L && fit$overlap && isTRUE(fit$spec$slope) && !told &&
    !inherits(fit$scale, "probit_scale") && length(slope_columns(fit$x)) == 0L
}

# The `quality` of two such oracles, whose intervals reach over every split. The slope then lies
# between those of the two regressions of one on the other.
over_all_splits <- function(quality, fit) {
  at <- fit$frozen$oracles
  noise <- quality$sd[at]^2
  quality$sd_low[at] <- 0
  quality$sd_high[at] <- sqrt(quality$sd_high[at]^2 + rev(noise))
  reference <- as.character(quality$oracle[at]) %in% fit$options$reference
  if (any(reference)) {
    own <- at[!reference]
    reliability <- pmax(fit$sigma^2 / (fit$sigma^2 + noise), 1e-6)
    factors <- c(reliability[reference], 1 / reliability[!reference])
    moved <- sort(quality$slope[own] * (factors - 1), na.last = TRUE)
    slope <- c("slope_low", "slope_high")
    bias <- c("bias_low", "bias_high")
    quality[own, slope] <- quality[own, slope] + moved
    quality[own, bias] <- quality[own, bias] + sort(-moved * fit$latent$mean[1L], na.last = TRUE)
  }
  quality
}

# For a new item that only one of them read, the other's variance, which may be that one's too.
unsplit_excess <- function(fit, labels, from) {
  if (!is_unsplit(fit) || is.null(fit$options$reference)) {
    return(0)
  }
  noise <- (fit$oracles$variance / fit$oracles$slope^2)[fit$frozen$oracles] / labels$unit^2
  (tabulate(labels$item) == 1L) * item_sums(rev(noise)[from[labels$oracle]], labels)
}

known_noise_note <- function(fit) {
  known <- which(!is.na(fit$scale[["known_sd"]]))
  c(
    if (length(known) > 0L) {
      sprintf("Noise as given in `noise_sd` for: %s.", listing(fit$table$oracles[known]))
    },
    if (is_unsplit(fit)) {
      paste(
        "Two oracles alone cannot show which is the noisier, so the fit takes them to be alike.",
        "If you know either's sd, give it as `noise_sd`."
      )
    }
  )
}
