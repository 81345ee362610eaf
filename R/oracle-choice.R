# How oracle_fit() decides the options that were left NULL. Each addition to the model
# must earn its place; the plain weighted mean is the default.

# Returns the `problem`, which `pose(transform)` makes, and what the engine `found`.
choose_model <- function(table, options, pose) {
  problem <- pose(options$transform %||% "none")
  if (is.null(options$transform) && errors_grow(table, options$range)) {
    logged <- pose("log")
    found <- choose_errors(logged, options)
    # Both are judged on the labels that have a log.
    plain <- if (any(logged$scale$outside)) problem$regroup(0L, logged$scale$outside) else problem
    if (found$loglik > run_engine(plain, found$settings)$loglik) {
      return(list(problem = logged, found = refine_fit(logged, found, options)))
    }
  }
  list(problem = problem, found = refine_fit(problem, choose_errors(problem, options), options))
}

# Scores take few values, or pile up at their top.
is_score <- function(value) {
  distinct <- length(unique(value))
  distinct <= 20L || (distinct < length(value) && is.finite(low_pile(-value, 0)))
}

# Whether labels scatter more nearly in proportion to their item's level than by a fixed amount.
# On logs, and about each oracle's own line, that scatter is then level, and does not fall as one
# over the level.
errors_grow <- function(table, range = NULL) {
  top <- read_range(range, table$oracles)[, 2L]
  lone <- length(table$item) == table$n_items
  if (lone || mean(table$value <= 0) > 0.05 || all(is.finite(top)) || is_score(table$value)) {
    return(FALSE)
  }
  logs <- log(replace(table$value, table$value <= 0, NA))
  level <- by_oracle_median(by_item(table), logs)[table$item]
  apart <- replace(logs - level, logs == level, NA)
  residual <- apart
  for (pass in 1:2) {
    usual <- abs(residual) < 5 * median(abs(residual), na.rm = TRUE)
    line <- lapply(
      oracle_moments(table, level, replace(apart, !usual %in% TRUE, NA)), `[`, table$oracle
    )
    trend <- line$mean_b + line$cov / line$var_a * (level - line$mean_a)
    residual <- apart - ifelse(line$n >= 20 & is.finite(trend), trend, 0)
  }
  kept <- which(residual != 0)
  level <- level[kept]
  size <- log(abs(residual[kept]))
  if (length(kept) < 20L || sd(level) == 0) {
    return(FALSE)
  }
  slope <- cov(level, size) / var(level)
  se <- sd(size - slope * level) / (sd(level) * sqrt(length(unique(table$item[kept]))))
  slope > -0.5 && slope + 1 > 4 * se
}

# Gross errors are judged in the richest model, so that a bias or a slope cannot pose as them.
choose_errors <- function(problem, options) {
  several <- problem$labels$n_oracles > 1L
  levels <- unique(list(
    c(bias = options$bias %||% several, slope = options$slope %||% several),
    c(bias = options$bias %||% several, slope = isTRUE(options$slope)),
    c(bias = isTRUE(options$bias), slope = isTRUE(options$slope))
  ))
  # A fit that is near its maximum is good enough to compare.
  rough <- options
  if (length(levels) > 1L || is.null(options$robust)) {
    rough[c("tol", "max_iter")] <- list(max(options$tol, 0.5), min(options$max_iter, 40L))
    rough$rough <- TRUE
  }
  fit <- function(level, robust) {
    run_engine(problem, engine_settings(rough, level[["bias"]], level[["slope"]], robust))
  }
  found <- fit(levels[[1L]], isTRUE(options$robust))
  if (is.null(options$robust)) {
    robust <- fit(levels[[1L]], TRUE)
    if (beats(robust, found) && !merely_hard(problem$labels, found, robust) &&
          robust_gain(problem$labels, found, robust) > 3) {
      found <- robust
    }
  } else if (options$robust && problem$labels$tied) {
    # Gross errors that were asked for are given up only if they leave a fit that the mean betters.
    if (plain_mean_share(problem, found) > 0) {
      plain <- fit(levels[[1L]], FALSE)
      if (robust_gain(problem$labels, plain, found) <= 3) found <- plain
    }
  }
  for (level in levels[-1L]) {
    simpler <- fit(level, found$settings$robust)
    if (beats(found, simpler)) break
    found <- simpler
  }
  found
}

# By a Bayes factor of ten.
beats <- function(larger, smaller) isTRUE(larger$evidence - smaller$evidence > log(10))

# Whether items that differ in difficulty explain the labels better than gross errors do.
# Difficulty without a finite variance is gross errors by another name.
merely_hard <- function(labels, plain, robust) {
  hard <- item_difficulty(plain, labels)
  isTRUE(hard$prior_df > 2.5 && hard$gain > robust$loglik - plain$loglik)
}

# Where labels are tied, the likelihood rewards a spike on a common value. Errors within the span of
# the sound labels are then judged by the prediction of labels that are held out. This is by how
# many standard errors the `robust` fit does that better; Inf where there is no such doubt.
robust_gain <- function(labels, plain, robust) {
  span <- sound_span(labels, robust)
  if (!labels$tied || any(labels$value < span[1L] | labels$value > span[2L])) {
    return(Inf)
  }
  held <- held_out_labels(labels)
  gain <- rowsum(held_out_loss(held, plain) - held_out_loss(held, robust), held$origin)
  sum(gain) / positive_or(sd(gain) * sqrt(length(gain)), Inf)
}
