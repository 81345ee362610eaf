# A mean model knows the items' columns, and nothing of oracles. One loop alternates it with the
# label model, which gives it each item's working `response` and that response's `noise`.

# Returns the trained `model` and what the label model `found` about it. Both can be given again,
# as a warm start.
fit_mean <- function(model, labels, spec, start = NULL) {
  found <- start %||% mean_start(model, labels, spec)
  for (round in seq_len(spec$max_iter)) {
    model <- mean_update(model, found, round, spec)
    model$columns$columns <- model[["x"]] %||% model$columns$columns
    softened <- with_soft_ends(labels, model$columns)
    # A curve and its screening could swing for ever, so that is repeated ever more rarely.
    own <- replace(spec, "screened", spec$screened && (round == 3L || log2(round) %% 1 == 0))
    verdict <- if (!own$screened) found[intersect(c("sound", "heeded", "sway"), names(found))]
    found <- c(fit_labels(softened, model$columns, own, if (round == 1L) start else found), verdict)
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

# The fit of the labels on which the model is first trained.
mean_start <- function(model, labels, spec) UseMethod("mean_start")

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
