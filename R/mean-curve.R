# What the Gaussian process and a user's learner share. Each predicts every item from the others,
# so that no label predicts itself, and the oracles are refitted about those predictions.

# A curve is trained on the responses less `offset`, on the engine's scale. `shift` and `unit`
# take its values to the labels' units.
curve_mean <- function(design, labels, least, class) {
  x <- take_rows(design$x, labels$rows)
  if (nrow(x) < least) {
    stop_arg(
      design$arg, "has %s; a curve needs %s.", counted(nrow(x), "labelled item"), names(least)
    )
  }
  offset <- design$offset[labels$rows]
  structure(list(
    x = x, scaling = kernel_scaling(x, design$arg), given_offset = offset,
    offset = (offset - median(offset)) / labels$unit, shift = labels$centre - median(offset),
    unit = labels$unit, items = labels$items, cluster = labels$cluster, overlap = labels$overlap,
    loglik_shift = 0
  ), class = c(class, "curve_mean"))
}

# The columns that vary, with their means and standard deviations.
kernel_scaling <- function(x, arg) {
  means <- colMeans(x)
  spreads <- apply(x, 2L, sd)
  columns <- which(spreads > 1e-12 * abs(means))
  if (length(columns) == 0L) {
    stop_arg(arg, "has no predictor that varies; for a consensus use oracle_lm().")
  }
  list(columns = columns, means = means[columns], spreads = spreads[columns])
}

# A robust line keeps the worst errors from the curve's first fit. Its ridge, a prior sd of one
# spread of the labels for each standardised column, allows any number of columns.
#' @export
mean_start.curve_mean <- function(model, labels, spec) {
  kernel <- model[["kernel"]] %||% learner_kernels(model$x, "x")[[1L]]
  x <- cbind(1, leading_scores(kernel, model$x) %||% kernel_points(model$x, model$scaling))
  colnames(x) <- c("(Intercept)", seq_len(ncol(x) - 1L))
  line <- linear_mean(
    list(x = x, offset = model$given_offset), replace(labels, "rows", list(seq_len(nrow(x)))),
    lambda = 1 / labels$unit^2
  )
  fit_labels(labels, line$columns, spec)
}

#' @export
mean_retrain.curve_mean <- function(model, y) {
  target <- (y[model$items] - model$given_offset - model$shift) / model$unit
  known <- list(response = target + model$offset, noise = rep(1, length(target)))
  mean_parts(train_once(model, known), known)
}

train_once <- function(model, found) mean_update(model, found, 1L, list(tol = 0, max_iter = 1L))

# A line along the held-out predictions gives the items their weights.
#' @export
regression_columns.curve_mean <- function(model) {
  basis <- regression_basis(cbind(1, model$columns$offset - model$offset), 0)
  engine_columns(model$offset, basis$q, basis$constant)
}

#' @export
mean_refit.curve_mean <- function(model, found, var) {
  model <- train_once(model, found)
  found$mean <- model$columns$offset
  left <- (found$response - found$mean)^2 - model$columns$extra_var - var
  found$model_var <- max(weighted.mean(left, 1 / found$noise), 0)
  list(model = model, found = found)
}

# Each item's prediction from the others, in the labels' units.
held_out_parts <- function(model, mean, var) {
  list(mean = model$shift + model$unit * mean, var = model$unit^2 * var)
}

# A response this much noisier than the median one says nothing: its labels are gross errors.
informative <- function(noise) noise < 100 * median(noise)

# oracle_fit() with any learner.
fit_with_learner <- function(design, options, call, learner, components = NULL) {
  if (is_linear(learner)) {
    return(fit_linear_oracles(design, options, call, "oracle_fit", components = components))
  }
  table <- oracle_table(design)
  design <- with_components(design, components, table$first)
  # Lone labels at their greatest value are better left to the learner.
  lone <- length(table$item) == table$n_items && is.null(design[["kind"]])
  if (lone) options$range <- options$range %||% c(-Inf, Inf)
  gp <- identical(learner, "gp")
  mean_model <- function(labels) {
    if (gp) stacked_mean(design, labels) else learner_mean(design, labels, learner)
  }
  fit <- fit_oracles(design, options, mean_model, call, c("oracle_curve", "oracle_fit"), table)
  # Prediction intervals must also cover the tail of the held-out errors.
  if (gp && fit$overlap && is.null(fit$known)) {
    left_out <- left_out_means(fit)
    squares <- true_squares(fit, fit$latent$estimate - left_out$mean, fit$latent$se)[1L]
    expected <- fit$sigma^2 + mean(left_out$var[error_weights(fit) > 0], na.rm = TRUE)
    factor <- fit$learner$optimism * squares / expected
    fit$learner$widening <- max(fit$learner$widening, factor, na.rm = TRUE)
  }
  fit
}
