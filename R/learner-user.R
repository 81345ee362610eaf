# A user's learner, cross-fitted so that it cannot vouch for the labels it was trained on.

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
    parsnip_predictor(parsnip::fit_xy(spec, data.frame(x), y, case_weights = weights))
  }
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

# See gp_learner(). Its `model` is a function that trains on all the rows, to be called once.
user_learner <- function(learner) {
  if (inherits(learner, "model_spec")) learner <- parsnip_function(learner)
  function(x, y, known, relative, last = NULL) {
    kept <- is.finite(relative)
    relative <- relative / median(relative[kept])
    noise <- known + relative * (last$noise %||% positive_or(var(y[kept]) / 4, 1))
    weights <- median(noise[kept]) / noise
    train <- function(rows) {
      show_progress()
      own <- x[rows, slope_columns(x), drop = FALSE]
      predictor <- blame("learner", learner(own, y[rows], weights[rows]), "failed")
      if (!is.function(predictor)) {
        stop_arg("learner", "must return a function of `x`, not %s.", describe(predictor))
      }
      predictor
    }
    fold <- order(order(y, rowSums(x))) %% 5L
    mean <- y
    for (k in unique(fold)) {
      mean[fold == k] <- learner_at(train(kept & fold != k), x[fold == k, , drop = FALSE])
    }
    squares <- ((y - mean)^2 / relative)[kept]
    list(mean = mean, var = 0 * mean, model = list(
      train = function() train(kept),
      noise = positive_or(max(mean(squares - known[kept]), mean(squares) / 10), 1)
    ))
  }
}
