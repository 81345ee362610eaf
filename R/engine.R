# The engine behind every fit of several oracles: one label model (src/oracle/model.h), joined to a
# mean model (mean-model.R).

# An option that is NULL stays in the model, where its prior shrinks it as far as the labels allow.
# `extended` marks oracle_fit() and campaigns, as against the paper's oracle_lm() and oracle_gp().
oracle_options <- function(bias = NULL, slope = NULL, robust = NULL, reference = NULL,
                           shrink = TRUE, tol = 0.01, max_iter = 1000L, transform = "none",
                           range = NULL, groups = NULL, extended = FALSE) {
  if (inherits(bias, "formula")) bias <- TRUE
  flag <- function(x, arg) if (!extended || !is.null(x)) check_flag(x, arg)
  options <- c(
    list(
      bias = flag(bias, "bias"), slope = flag(slope, "slope"), robust = flag(robust, "robust"),
      shrink = check_flag(shrink), reference = reference, range = range,
      transform = check_choice(transform %||% "none", c("none", "log"), arg = "transform"),
      extended = extended, groups = groups
    ),
    check_control(tol, max_iter)
  )
  # A scale without an offset would depend on where the labels' zero is.
  if (isTRUE(slope) || (extended && is.null(bias) && !is.null(reference))) options$bias <- TRUE
  if (isFALSE(options$bias)) options$slope <- FALSE
  if (!is.null(reference) && !options$bias) {
    stop_arg("reference", "needs `bias = TRUE` or `slope = TRUE`.")
  }
  options
}

# What the model holds.
engine_spec <- function(options) {
  c(options[c("shrink", "tol", "max_iter")], list(
    bias = !isFALSE(options$bias), slope = !isFALSE(options$slope),
    robust = !isFALSE(options$robust), assigned = options$extended, screened = TRUE,
    levelled = options[["levelled"]] %||% (options$extended && options$shrink)
  ))
}

# The items' prior mean is `offset` plus a fit on the orthogonal columns `x`, which make a column
# of ones with the coefficients `constant`. `columns` are the same as the user gave them.
engine_columns <- function(offset, x = matrix(0, length(offset), 0L), constant = rep(1, ncol(x)),
                           ridge = NULL, columns = x, extra_var = 0 * offset) {
  list(
    x = x, constant = constant, ridge = ridge, columns = columns, offset = offset,
    extra_var = extra_var
  )
}

# Fits the label model and the coefficients of `columns`, from an earlier result if there is one.
fit_labels <- function(labels, columns, spec, start = NULL) {
  .Call(C_fit_labels, labels, columns, spec, start)
}

# A problem holds the labels' `table`, their `scale`, the table's `cells` with repeats merged, the
# engine's `labels` and the mean `model`. This gives it what is `found` with them.
solve_problem <- function(problem, spec) {
  done <- problem$found$iterations %||% 0
  problem[c("model", "found")] <- fit_mean(problem$model, problem$labels, spec, problem$found)
  problem$found$iterations <- done + problem$found$iterations
  problem
}

# Whether true values or biases have left the labels far behind, or nearly every label is flagged.
ran_away <- function(problem) {
  found <- problem$found
  reach <- max(abs(found$mean) * (found[["heeded"]] %||% 1), abs(found$label_bias)) +
    sqrt(found$model_var)
  !isTRUE(reach < 100 * (1 + max(abs(problem$labels$value))) && mean(found$clean) > 0.1)
}

# A fit that ran away starts again from the plain answer: equal slopes and no gross errors. If it
# runs away from there too, that answer stands. Returns the problem, with its `spec`.
finish_problem <- function(problem, spec) {
  model <- problem$model
  problem <- solve_problem(problem, spec)
  if (ran_away(problem)) {
    plain <- replace(spec, c("slope", "robust"), FALSE)
    problem[c("model", "found", "restarted")] <- list(model, NULL, TRUE)
    problem <- solve_problem(problem, plain)
    again <- solve_problem(problem, spec)
    if (ran_away(again)) spec <- plain else problem <- again
  }
  replace(problem, "spec", list(spec))
}

# The solved problem. `mean_model` makes the mean model from the engine's labels.
solve_oracles <- function(design, options, mean_model, table) {
  scale <- label_scale(design[["kind"]], table, options)
  group <- read_groups(options$groups, table)
  spec <- engine_spec(options)
  cells <- if (options$shrink) merge_repeats(scale, table, spec) else table
  labels <- engine_labels(cells, scale, design, options$reference, group)
  problem <- list(
    table = table, cells = cells, scale = scale, labels = labels, model = mean_model(labels)
  )
  solved <- finish_problem(problem, spec)
  if (length(slope_columns(design$x)) > 0L) solved <- with_found_models(solved, problem)
  with_found_groups(solved, options)
}

fit_oracles <- function(design, options, mean_model, call, class, table = oracle_table(design)) {
  problem <- solve_oracles(design, options, mean_model, table)
  fit <- new_oracle_fit(problem, options, design, call, class)
  warn_outside(design$rows[table$source[fit$scale$outside]], fit$scale$transform == "log")
  warn_unconverged(fit, options$max_iter)
  warn_about_oracles(fit)
  if (!options$extended) check_paper_model(fit, design)
  if (is.null(table$known)) fit else with_truth(fit, problem$model)
}
