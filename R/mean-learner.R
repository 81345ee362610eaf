# The mean model of any learner (see gp_learner() and engine.R). It alternates: the learner
# predicts each item from the others, and the oracles are refitted about those predictions.
learner_mean <- function(design, learner) {
  function(labels) {
    x <- take_rows(design$x, labels$rows)
    if (nrow(x) < 5L) {
      stop_arg(design$arg, "has %s; a curve needs five.", counted(nrow(x), "labelled item"))
    }
    kernel_scaling(x, TRUE, design$arg)
    offset <- design$offset[labels$rows]
    learn <- function(found, last = NULL) {
      told <- learner_labels(found, labels)
      learner(x, told$y - offset, told$known, told$relative, last$model)
    }
    about <- function(learnt, settings) {
      mean <- (learnt$mean + offset - labels$centre) / labels$unit
      noise <- if (!is.null(learnt$model$logs)) learnt$model$noise * learnt$model$unit^2 else 1
      if (labels$overlap) {
        return(fit_about(labels, mean, learnt$var / labels$unit^2, settings))
      }
      # Without overlap a prediction's own variance can only be a weight.
      share <- noise / (noise + learnt$var)
      found <- fit_about(
        replace(labels, "weight", list(labels$weight * share)), mean, NULL, settings
      )
      replace(found, "label_var", list(found$label_var * share))
    }
    first <- learn(first_fit(design, labels))
    list(
      fit = function(settings) {
        learnt <- first
        for (round in seq_len(if (isTRUE(settings$rough)) 0L else 2L)) {
          learnt <- learn(about(learnt, settings), learnt)
        }
        c(about(learnt, settings), list(learnt = learnt))
      },
      parts = function(found) finish_learner(found$learnt, labels),
      retrain = function(y) {
        y <- y[labels$items] - offset
        finish_learner(learner(x, y, 0 * y, 1 + 0 * y), labels)
      }
    )
  }
}

# The oracles, fitted about out-of-sample means that have these variances.
fit_about <- function(labels, mean, var, settings) {
  columns <- engine_columns(mean, matrix(1, length(mean)), columns = cbind(mean), extra_var = var)
  found <- .Call(C_fit_linear, labels, columns, replace(settings, c("point", "share"), list(NULL)))
  if (labels$overlap) found else without_near_flags(found, labels)
}

# Lone labels that lie within three of the labels' own spreads of a curve, and are flagged one
# time in ten, show that the curve has settled on a part of them.
without_near_flags <- function(found, labels) {
  near <- found$clean < 0.5 & abs(found$response - found$mean) < 3
  if (mean(near) > 0.1) found$clean[near] <- 1
  found
}

# A robust line keeps gross errors from the learner's first fit.
first_fit <- function(design, labels) {
  if (3L * ncol(design$x) > labels$n_items) design$x <- cbind(`(Intercept)` = 1 + 0 * design$offset)
  robust <- !is.null(labels$habit) && all(labels$group == 1L)
  rough <- list(shrink = TRUE, tol = 0.5, max_iter = 40L, choosing = TRUE)
  found <- linear_mean(design)(labels)$fit(engine_settings(rough, labels$overlap, FALSE, robust))
  if (labels$overlap) found else without_near_flags(found, labels)
}

# Each item's response and noise, on the model's scale. Without overlap only the noises' ratios
# are known. An item with no sound label is left out, unless most are such.
learner_labels <- function(found, labels) {
  sound <- item_sums(found$clean >= 0.5, labels) > 0
  sound <- sound | mean(sound) < 0.25 | sum(sound) < 5L
  var <- labels$unit^2 * if (labels$overlap) found$response_var else found$label_var
  list(
    y = labels$centre + labels$unit * found$response, known = var * labels$overlap,
    relative = ifelse(sound, if (labels$overlap) 1 else var, Inf)
  )
}

finish_learner <- function(learnt, labels) {
  model <- learnt$model
  gp <- is.null(model$train)
  list(
    learner = if (gp) model else list(predictor = model$train()),
    held_out = learnt[c("mean", "var")], rank = 0L,
    df.residual = labels$n_items - model[["df"]] %||% 0, n_parameters = model[["df"]] %||% NA_real_,
    noise_bound = if (gp && !labels$overlap) model$unit * sqrt(model$noise)
  )
}

# oracle_fit() with any learner.
fit_with_learner <- function(design, options, call, learner, components = NULL) {
  if (is_linear(learner)) {
    return(fit_linear_oracles(design, options, call, "oracle_fit", components = components))
  }
  table <- oracle_table(design)
  design <- with_components(design, components, table$first)
  # Lone labels at their greatest value are better left to the learner.
  if (length(table$item) == table$n_items) options$range <- options$range %||% c(-Inf, Inf)
  learner <- if (identical(learner, "gp")) gp_learner else user_learner(learner)
  mean_model <- learner_mean(design, learner)
  fit_oracles(design, options, mean_model, call, c("oracle_curve", "oracle_fit"), table)
}

#' @export
vcov.oracle_curve <- function(object, ...) {
  stop_arg("object", "is a learner's fit, which has no coefficients; see predict().")
}
