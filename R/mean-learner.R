# A user's learner, cross-fitted so that it cannot confirm the labels it was trained on.

# "linear", "gp", a parsnip model or a function, checked.
check_learner <- function(learner) {
  if (inherits(learner, "model_spec") || is.function(learner)) {
    return(learner)
  }
  if (!is.character(learner)) {
    stop_arg(
      "learner", "must be \"linear\", \"gp\", a parsnip model or a function, not %s.",
      describe(learner)
    )
  }
  check_choice(learner, c("linear", "gp"))
}

is_linear <- function(learner) is.null(learner) || identical(learner, "linear")

parsnip_function <- function(spec) {
  force(spec)
  function(x, y, weights) {
    if (spec$mode == "unknown") spec <- parsnip::set_mode(spec, "regression")
    weights <- parsnip::importance_weights(weights)
    parsnip_predictor(if (inherits(spec, "gen_additive_mod")) {
      data <- data.frame(x, .label = y)
      parsnip::fit(spec, additive_formula(data.frame(x)), data, case_weights = weights)
    } else {
      parsnip::fit_xy(spec, data.frame(x), y, case_weights = weights)
    })
  }
}

# An additive model must be told its terms. Each column gets as smooth a curve as its values and the
# rows allow, or else a line.
additive_formula <- function(x) {
  size <- pmin(vapply(x, function(column) length(unique(column)), 0L), nrow(x) %/% (2L * ncol(x)))
  terms <- ifelse(size > 3L, sprintf("s(%s, k = %d)", names(x), pmin(size, 10L)), names(x))
  reformulate(terms, ".label", env = asNamespace("mgcv"))
}

parsnip_predictor <- function(model) {
  force(model)
  function(x) parsnip::predict.model_fit(model, data.frame(x))$.pred
}

learner_at <- function(predictor, x) {
  x <- x[, slope_columns(x), drop = FALSE]
  value <- if (nrow(x) > 0L) blame("learner", predictor(x), "failed to predict") else numeric()
  if (!is.numeric(value) || length(value) != nrow(x) || !all(is.finite(value))) {
    stop_arg(
      "learner", "must predict one finite number for each of %s; it gave %s.",
      counted(nrow(x), "row"), describe(value)
    )
  }
  as.vector(value)
}

# It has no variances by which to tell that it has settled, so it takes three rounds.
learner_mean <- function(design, labels, learner) {
  model <- curve_mean(design, labels, c(five = 5L), "learner_mean")
  model$learner <- if (inherits(learner, "model_spec")) parsnip_function(learner) else learner
  model
}

#' @export
mean_update.learner_mean <- function(model, found, round, spec) {
  x <- model$x
  model$y <- model$shift + model$unit * (found$response - model$offset)
  model$noise <- found$noise
  fold <- learner_folds(model$y, x, model$cluster %||% seq_len(nrow(x)))
  mean <- model$y
  for (k in unique(fold)) {
    mean[fold == k] <- learner_at(train_learner(model, fold != k), x[fold == k, , drop = FALSE])
  }
  model$mean <- (mean - model$shift) / model$unit
  model$columns <- engine_columns(model$offset + model$mean)
  model$settled <- round == 3L
  model
}

# Five folds of whole clusters, dealt out by their responses so that row order does not matter.
learner_folds <- function(y, x, cluster) {
  cluster <- match(cluster, unique(cluster))
  means <- rowsum(cbind(y, rowSums(x)), cluster) / tabulate(cluster)
  order(order(means[, 1L], means[, 2L]))[cluster] %% 5L
}

# Some learners ignore their weights, so rows without a sound label are left out.
train_learner <- function(model, rows = TRUE) {
  show_progress()
  rows <- rows & informative(model$noise)
  x <- model$x[rows, slope_columns(model$x), drop = FALSE]
  weights <- median(model$noise) / model$noise[rows]
  predictor <- blame("learner", model$learner(x, model$y[rows], weights), "failed")
  if (!is.function(predictor)) {
    stop_arg("learner", "must return a function of `x`, not %s.", describe(predictor))
  }
  predictor
}

#' @export
mean_parts.learner_mean <- function(model, found) {
  list(
    learner = structure(list(predictor = train_learner(model)), class = "learner_curve"),
    held_out = held_out_parts(model, model$mean, 0 * model$mean), rank = 0L,
    df.residual = nrow(model$x), n_parameters = NA_real_
  )
}

#' @export
regression_at.learner_curve <- function(fit, x, se) {
  list(value = learner_at(fit$learner$predictor, x), se = if (se) rep(NA_real_, nrow(x)))
}
