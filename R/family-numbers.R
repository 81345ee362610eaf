# The family of numbers (src/family/numbers.c). Its scale has each oracle's `step` and `ends`, the
# `transform` on which oracles err, whether the user `declared` an end, and whether each label is
# `outside` the scale.

#' @export
label_scale.default <- function(kind, table, options) {
  declared <- read_range(options$range, table$oracles)
  table$counted <- table$counted & !exact_repeats(table)
  overlap <- sum(table$counted) > table$n_items
  exact <- table$counted & !is_censored(table)
  step <- label_steps(replace(table, "counted", list(exact))) * options$shrink
  # Ends that were not declared serve only to combine an item's several labels.
  infer <- overlap && (options$extended || options$robust) && is.null(table[["side"]])
  ends <- label_ends(table, declared, max(step), infer)
  scale <- structure(class = "number_scale", list(
    transform = options$transform, coarse = options$extended || options$robust, step = step,
    ends = ends, declared = any(is.finite(declared))
  ))
  scale$known_sd <- read_known_sds(options[["noise_sd"]], table$oracles)
  if (all(outside_scale(list(transform = "none"), table, declared))) {
    stop_arg("range", "holds none of the labels.")
  }
  scale$outside <- outside_scale(scale, table, declared)
  if (scale$transform == "log") {
    positive <- table$value[table$value > 0 & !scale$outside]
    if (length(positive) == 0L) {
      stop_arg("transform", "is \"log\", but no usable label is positive.")
    }
    scale$ends[ends[, 1L] <= 0, 1L] <- -Inf
    scale$limit <- min(positive)
  }
  scale
}

# The labels beyond the `declared` ends, or without a log.
outside_scale <- function(scale, table, declared) {
  outside <- scale$transform == "log" & table$value < 0
  if (!all(is.na(declared))) {
    own <- declared[table$oracle, , drop = FALSE]
    outside[table$value < own[, 1L] | table$value > own[, 2L]] <- TRUE
  }
  outside
}

# A gross error is Cauchy about the middle label. Its width starts at this many of their spreads.
gross_width <- 3

# On logs, a zero is a value `below` the least positive label.
#' @export
encode_labels.number_scale <- function(scale, table, used, labels, frozen) {
  given <- table$value[used]
  own <- table$oracle[used]
  logged <- scale$transform == "log"
  below <- logged & given == 0
  reading <- if (logged) log(pmax(given, scale$limit)) else given
  usual <- typical_readings(reading, labels)
  centre <- frozen$centre %||% median(usual)
  unit <- frozen$unit %||% positive_or(scale_spread(usual), positive_or(abs(centre), 1))
  value <- (reading - centre) / unit
  side <- (given == scale$ends[own, 2L]) - (given == scale$ends[own, 1L] | below)
  limited <- is_censored(table)[used] & side == 0
  side[limited] <- table[["side"]][used][limited]
  # Labels that are all alike give no scale on which to lie beyond an end.
  side <- side * (any(value != 0) || !is.null(frozen))
  # The model's units in one of the user's, at each label.
  log_stretch <- if (logged) -reading - log(unit) else rep(-log(unit), length(value))
  stretch <- frozen$constants$stretch %||% exp(median(log_stretch[!below | all(below)]))
  step <- scale$step[labels$oracles] * stretch
  rounding <- step^2 / 12
  stuck <- 0 * value
  spike <- NULL
  if (!is.null(frozen)) {
    from <- frozen$from[labels$oracles]
    rounding <- pmax(rounding, frozen$rounding[from], na.rm = TRUE)
    on <- frozen$constants$stuck[from[labels$oracle], , drop = FALSE]
    stuck[which(on[, 1L] == value)] <- on[which(on[, 1L] == value), 2L]
  } else if (labels$overlap && any(step > 0 | scale$coarse) && anyDuplicated(value) > 0L) {
    kind <- match(value, value) * (labels$n_oracles + 1) + labels$oracle
    kind <- match(kind, kind)
    ties <- tabulate(kind)[kind] - 1
    rounding <- pmax(rounding, tie_var(labels, value, ties * !side))
    stuck <- stuck_odds(value, ties * !limited, labels$oracle)
    spike <- log_spikes(value) * !side
  }
  # These are factors on the density of a gross error, whose width is the family's `own` parameter.
  gross <- 1 + 0 * value
  most <- which(stuck > 1e-5)
  most <- most[match(seq_len(labels$n_oracles), labels$oracle[most])]
  constants <- list(stretch = stretch, stuck = cbind(value[most], stuck[most]))
  open <- which(side != 0)
  own_step <- scale$step[own[open]] * !limited[open]
  edge <- given[open] - side[open] * own_step / 2
  if (logged) edge <- log(ifelse(below[open], scale$limit - pmin(own_step, scale$limit) / 2, edge))
  value[open] <- (edge - centre) / unit
  # On logs, one step is wider for the lower labels.
  coarser <- if (logged) (scale$step[own]^2 * exp(2 * log_stretch) - step[labels$oracle]^2) / 12
  # A gross error lands on an end no more often than on another value, or on a quarter of a spread.
  gross[open] <- gross[open] * pmax(step[labels$oracle[open]], 0.25)
  # A label at an end has a probability, which its step turns into a density.
  list(
    family = 1L, value = value, centre = centre, unit = unit, gross = gross, stuck = stuck,
    given = reading / unit, coarser = if (logged) pmax(coarser, 0) * (side == 0),
    code = if (length(open) > 0L) as.double(side), censored = length(open) / length(value),
    own = gross_width, noise = TRUE, measured = TRUE, below = below, spike = spike,
    limited = if (any(side[limited] != 0)) as.double(limited),
    rounding = rounding, resolution = min(step), logged = logged, constants = constants,
    ends = (to_model_scale(scale$ends[labels$oracles, , drop = FALSE], scale) - centre) / unit,
    log_jacobian = sum(log_stretch) - sum(log_stretch[open]) - sum(log(own_step[own_step > 0]))
  )
}

# The readings that suggest the true values' centre and unit. Beside a reference, an oracle whose
# readings lie far from its own has another scale.
typical_readings <- function(reading, labels) {
  own <- reading[labels$oracle == labels$reference]
  spread <- if (length(own) > 0L) scale_spread(own) else 0
  if (spread == 0) {
    return(reading)
  }
  apart <- abs(by_oracle_median(labels, reading) - median(own))
  reading[apart[labels$oracle] <= spread * (5 + 100 / length(own)^2)]
}

# People favour some values, and such ties must not pass for precision. Rounding a normal law to a
# step makes two labels tie with a chance of step / (2 sqrt(pi) sd), so an oracle's ties show the
# step to which it has in effect rounded. This is that step's variance. Ties at an end do not count.
tie_var <- function(labels, value, ties) {
  own <- oracle_moments(c(labels, list(value = value)), pmin(pmax(value, -3), 3), ties)
  ties <- own$mean_b * own$n
  pairs <- own$n * (own$n - 1)
  chance <- (ties + 6 * sum(ties / own$n) / (sum(own$n - 1) + 1)) / (pairs + 6)
  # The labels of an oracle who nearly always says the same have no spread to go by.
  pi / 3 * chance^2 * pmax(own$var_a, chance^4 * any(value != 0), na.rm = TRUE)
}

# For each label, the log of the factor by which its value is commoner than its neighbours explain.
log_spikes <- function(value) {
  values <- sort(unique(value))
  at <- match(value, values)
  count <- tabulate(at)
  pmax(log(count / (2 + 2 * pmax(c(0, count[-length(count)]), c(count[-1L], 0)))), 0)[at]
}

# For each label, the odds that its oracle is stuck on its `value`, and so says nothing of its item.
# That needs nearly all its other labels to be `ties`, more of them than the panel's habits explain.
stuck_odds <- function(value, ties, oracle) {
  own <- tabulate(oracle)[oracle]
  first <- match(value, value)
  usual <- (tabulate(first)[first] - ties) / (length(value) - own + 1)
  # Nothing shows that a lone oracle is stuck, and its items not alike.
  (own < length(value)) * (ties / pmax(own - 1, 1))^100 *
    pmin(1e-3 * (clamp(usual, c(0.5, 1))^-ties - 1), 1e4)
}

#' @export
family_beliefs.number_scale <- function(scale, labels, found, from = NULL) found

#' @export
label_readings.number_scale <- function(scale, table) {
  reading <- to_model_scale(table$value, scale)
  replace(reading, scale$outside | is.infinite(reading) | is_censored(table), NA)
}

#' @export
expected_labels.number_scale <- function(scale, table, reading, sd) {
  within_ends(reading, scale, table)
}

#' @export
oracle_columns.number_scale <- function(scale, quality, fit, level) {
  if (is.null(fit$item_link) || scale$transform == "log" || !fit$overlap) {
    return(quality)
  }
  # Behind a scale's ends the readings can be far wider than the labels, so these are in the latter.
  table <- fit$table
  offsets <- c("offset", "offset_low", "offset_high")
  quality[offsets] <- quality[offsets] * mean(
    along_link(panel_fit(fit)$latent$posterior, fit$item_link, 1L), na.rm = TRUE
  )
  apart <- replace(table$value - fit$consensus$posterior[table$item], table$clean < 0.5, NA)
  own <- oracle_moments(table, apart^2, fit$consensus$posterior_se[table$item]^2)
  quality$error <- ifelse(own$n > 0, sqrt(own$mean_a + own$mean_b), NA)
  quality
}

#' @export
report_labels.number_scale <- function(scale, table, reading) {
  value <- within_ends(reading, scale, table)
  step <- scale$coarse * scale$step[table$oracle]
  ifelse(step > 0, table$value + step * round((value - table$value) / step), value)
}

#' @export
typical_labels.default <- function(scale, fit, reading) {
  value <- if (is.null(scale)) reading else from_model_scale(reading, scale)
  ends <- range(scale$ends %||% fit$link$ends)
  edges <- ends + c(1, -1) * max(scale$step, fit$link[["step"]], 0) / 2
  ifelse(value < edges[1L], ends[1L], ifelse(value > edges[2L], ends[2L], value))
}

# Readings on the model's scale, in the labels' units and within each oracle's ends.
within_ends <- function(reading, scale, table) {
  value <- from_model_scale(reading, scale)
  if (all(is.infinite(scale$ends))) {
    return(value)
  }
  pmin(pmax(value, scale$ends[table$oracle, 1L]), scale$ends[table$oracle, 2L])
}

#' @export
describe_scale.number_scale <- function(scale, fit, digits) {
  active <- fit$oracles$n > 0L
  number <- function(x) vapply(x, format, "", digits = digits)
  side <- function(ends, name) {
    limits <- sort(unique(ends[active & is.finite(ends)]))
    some <- if (any(is.infinite(ends[active]))) " for some oracles" else ""
    if (length(limits) > 0L) sprintf("%s end %s%s", name, listing(number(limits), most = 3L), some)
  }
  parts <- c(
    side(scale$ends[, 1L], "lower"), side(scale$ends[, 2L], "upper"),
    if (scale$coarse && any(scale$step > 0)) paste("step", number(max(scale$step))),
    if (scale$transform == "log") {
      if (is.null(fit$known)) "coefficients, offsets and sds in logs" else "the sds in logs"
    }
  )
  if (length(parts) > 0L) sprintf("Scale: %s.", paste(parts, collapse = "; "))
}

#' @export
item_evidence.number_scale <- function(scale, latent) {
  list(value = latent$estimate, var = replace(latent$se^2, is.na(latent$se), 0), unbiased = TRUE)
}

#' @export
expected_truth.number_scale <- function(scale, fit, mean, sd, cut) {
  law <- list(mean = mean, sd = sd + 0 * mean, df = Inf)
  if (is.null(cut)) mean else chance_beyond(law, true_cut(cut, fit))
}

#' @export
as_read.number_scale <- function(scale, table, truth) truth[table$item]

#' @export
shown_labels.number_scale <- function(scale, labels, table) {
  labels$censored <- if (!is.null(table[["side"]])) side_signs(table$side)
  list2DF(lapply(labels, `[`, order(table$source, table$oracle)))
}

#' @export
item_ranks.number_scale <- function(scale, fit, law, level) rank_columns(rank_limits(law, level))
