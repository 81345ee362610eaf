# The engine behind every fit of several oracles: a label model, joined to a mean model.
#
# A mean model is a function of the engine's labels. It returns `fit(settings)`, which gives
# the C routine's result, and `parts(found)`, which gives what predict() needs from that.

# `bias`, `slope`, `robust` and `transform` stay NULL where they are still to be chosen.
oracle_options <- function(bias, slope, robust, reference, shrink, tol, max_iter,
                           transform = "none", range = NULL, choosing = FALSE,
                           groups = NULL) {
  if (inherits(bias, "formula")) bias <- TRUE
  flag <- function(x, arg) if (!choosing || !is.null(x)) check_flag(x, arg)
  options <- c(
    list(
      bias = flag(bias, "bias"), slope = flag(slope, "slope"), robust = flag(robust, "robust"),
      shrink = check_flag(shrink), reference = reference, range = range,
      transform = if (!choosing || !is.null(transform)) check_choice(transform, c("none", "log")),
      choosing = choosing, groups = groups
    ),
    check_control(tol, max_iter)
  )
  # A scale without an offset would depend on where the labels' zero is.
  if (isTRUE(slope) || (choosing && is.null(bias) && !is.null(reference))) options$bias <- TRUE
  if (isFALSE(options$bias)) options$slope <- FALSE
  if (!is.null(reference) && !options$bias) {
    stop_arg("reference", "needs `bias = TRUE` or `slope = TRUE`.")
  }
  options
}

# Everything that fits with the same transform share.
oracle_problem <- function(table, design, options, transform, mean_model) {
  coarse <- options$choosing || isTRUE(options$robust)
  # Of its own accord, only oracle_fit() reads ends where no item has two labels.
  infer <- options$choosing || (coarse && anyDuplicated(table$item) > 0L)
  scale <- label_scale(table, options$range %||% if (!infer) c(-Inf, Inf), transform, coarse,
    shrink = options$shrink
  )
  # The problem where the oracles of each `group` share an error.
  regroup <- function(...) {
    labels <- engine_labels(table, scale, design, options$reference, ...)
    list(
      table = table, scale = scale, labels = labels, mean = mean_model(labels), regroup = regroup
    )
  }
  regroup()
}

# The items' prior mean is `offset` plus a fit on the orthogonal columns `x`, which make a column
# of ones with the coefficients `constant`. `columns` are the same as the user gave them.
engine_columns <- function(offset, x = matrix(0, length(offset), 0L), constant = rep(1, ncol(x)),
                           ridge = NULL, columns = NULL, extra_var = NULL) {
  list(
    x = x, constant = constant, ridge = ridge, columns = columns, offset = offset,
    extra_var = extra_var
  )
}

engine_settings <- function(options, bias = options$bias, slope = options$slope,
                            robust = options$robust) {
  c(options[c("shrink", "tol", "max_iter")], list(
    rough = isTRUE(options$rough), bias = bias, slope = slope,
    robust = robust, point = NULL, share = NULL,
    # The released fits count the busier oracles alike in the average bias and slope.
    most_share = if (options$choosing) 1 else 0.5
  ))
}

# The C routine's result, with its `settings` and the log-likelihood in the user's units.
run_engine <- function(problem, settings) {
  both <- fit_mean(problem$mean, problem$labels, settings)
  found <- c(both$found, both["model"])
  found$settings <- settings
  found$loglik <- found$loglik + problem$labels$log_jacobian + rounding_gain(problem, found)
  found
}

# A normal density overstates the chance of a rounded label whose noise is under a step. This
# corrects the log-likelihood of a fit that took such labels as points.
rounding_gain <- function(problem, found) {
  labels <- problem$labels
  if (problem$scale$coarse || !labels$overlap || !is.null(labels$low) ||
        all(found$var > labels$step^2)) {
    return(0)
  }
  step <- labels$step[labels$oracle]
  cells <- replace(labels, c("low", "high"), list(labels$value - step / 2, labels$value + step / 2))
  loglik <- function(labels) evaluate_labels(labels, found, found$mean, found$model_var)$loglik
  loglik(cells) - sum(log(step[step > 0])) - loglik(labels)
}

# Takes a rough fit on to the tolerance in `options`.
refine_fit <- function(problem, rough, options) {
  control <- c(options[c("tol", "max_iter")], rough = FALSE)
  if (!rough$settings$rough) {
    return(rough)
  }
  start <- list(point = c(rough$coef, rough$theta), share = c(rough$origin_share, rough$share))
  found <- run_engine(problem, utils::modifyList(rough$settings, c(control, start)))
  replace(found, "iterations", rough$iterations + found$iterations)
}

# The label model at the oracles' fitted parameters, for true values of this prior.
evaluate_labels <- function(labels, found, mean, var) {
  columns <- engine_columns(rep_len(mean, labels$n_items))
  theta <- replace(found$theta, 1L, sqrt(min(var)))
  extra_var <- rep_len(var - min(var), labels$n_items)
  .Call(C_evaluate_labels, labels, columns, found$settings, theta, extra_var)
}

# The prior of a true value whose predictors are not known.
marginal_prior <- function(found) {
  centre <- mean(found$mean)
  list(mean = centre, var = found$model_var + mean((found$mean - centre)^2))
}

fit_oracles <- function(design, options, mean_model, call, class, table = oracle_table(design)) {
  pose <- function(transform) oracle_problem(table, design, options, transform, mean_model)
  chosen <- with_groups(choose_model(table, options, pose), options)
  fit <- new_oracle_fit(chosen, options, design, call, class)
  warn_outside(design$rows[table$source[fit$scale$outside]], fit$scale$transform == "log")
  warn_unconverged(fit, options$max_iter)
  warn_about_oracles(fit)
  if (is.null(table$known)) fit else with_truth(fit, if (!inherits(fit, "labelwise_linear")) function(y) mean_retrain(chosen$found$model, y))
}

# A temporary adapter to the C engine.
fit_labels <- function(labels, columns, spec, start = NULL) {
  if (ncol(columns$x) == 0L || length(spec$point) == 0L || !is.null(columns$ridge)) {
    spec[c("point", "share")] <- list(NULL)
  }
  found <- .Call(C_fit_linear, labels, columns, spec)
  found$own_var <- 1 / (item_sums(found$clean / found$label_var, labels) + 1e-6)
  found$noise <- found$model_var + found$own_var
  found$response <- found$mean + (found$response - found$mean) * (1 - found$own_var / 1e6)
  found
}
