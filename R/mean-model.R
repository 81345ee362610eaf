# A mean model knows the items' columns, and nothing of oracles. One loop alternates it with the
# label model, which gives it each item's working `response` and that response's `noise`.

# Returns the trained `model` and what the label model `found` about it. Both can be given again,
# as a warm start.
fit_mean <- function(model, labels, spec, start = NULL) {
  firsts <- if (is.null(start)) mean_starts(model, labels, spec) else list(start)
  fits <- lapply(firsts, function(found) alternate(model, labels, spec, found, start))
  fits[[order(-vapply(fits, function(fit) fit$found$loglik, 0))[1L]]]
}

# The model is first trained on what was `found`, and the label model resumes from `start`.
alternate <- function(model, labels, spec, found, start) {
  for (round in seq_len(spec$max_iter)) {
    model <- mean_update(model, found, round, spec)
    model$columns$columns <- model[["x"]] %||% model$columns$columns
    softened <- with_soft_ends(labels, model$columns)
    found <- fit_labels(softened, model$columns, spec, if (round == 1L) start else found)
    if (model$settled) break
  }
  found$loglik <- found$loglik + model$loglik_shift
  found$converged <- found$converged && model$settled
  if (round > 1L) found$iterations <- round
  list(model = model, found = found)
}

# Lone labels cannot show a noise far below the error of their items' predictions. It would drift
# towards zero, and a label at an end would become too sharp an edge to integrate.
with_soft_ends <- function(labels, columns) {
  if (labels$measured && labels$censored > 0 && !labels$overlap) {
    labels$least <- labels$rounding <- pmax(labels$rounding, median(columns$extra_var) / 10)
  }
  labels
}

# The fits of the labels on which the model may first be trained. The likeliest outcome is kept.
mean_starts <- function(model, labels, spec) UseMethod("mean_starts")

# The model, trained on what was `found`. It holds the items' prior as `columns`, whether it has
# `settled`, and the `loglik_shift` from the labels' likelihood under that prior to the fit's.
mean_update <- function(model, found, round, spec) UseMethod("mean_update")

# The fields that go into the fit, in the labels' units.
mean_parts <- function(model, found) UseMethod("mean_parts")

# The same, after training on the values `y` of all the items; NULL for a linear model.
mean_retrain <- function(model, y) UseMethod("mean_retrain")

# The columns on which the items' values are regressed last.
regression_columns <- function(model) UseMethod("regression_columns")

# The `model` and what is `found`, after training on those values. They have these variances.
mean_refit <- function(model, found, var) UseMethod("mean_refit")
