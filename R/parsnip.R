#' Use robust_lm() in tidymodels
#'
#' With labelwise loaded, `parsnip::linear_reg()` has the engine `"labelwise"`,
#' which fits by [robust_lm()]. Its settings, such as `method`, go in
#' `parsnip::set_engine()`. Case weights are allowed, and the prediction types are
#' `"numeric"`, `"conf_int"`, `"pred_int"` and `"raw"`.
#'
#' When labels may be grossly wrong, so may the held-out ones: compare models by a
#' measure such as the mean absolute error.
#'
#' @examplesIf requireNamespace("parsnip", quietly = TRUE)
#' model <- parsnip::set_engine(parsnip::linear_reg(), "labelwise")
#' fit <- parsnip::fit(model, quality ~ alcohol + sulphates, redwine)
#' predict(fit, head(redwine), type = "pred_int")
#' @name labelwise_parsnip
NULL

# Either package may be loaded first.
.onLoad <- function(libname, pkgname) {
  if (isNamespaceLoaded("parsnip")) register_engine()
  setHook(packageEvent("parsnip", "onLoad"), register_engine)
}

register_engine <- function(...) {
  if ("labelwise" %in% parsnip::get_from_env("linear_reg")$engine) {
    return(invisible())
  }
  set <- function(setter, ...) setter("linear_reg", mode = "regression", eng = "labelwise", ...)
  set(parsnip::set_model_engine)
  set(parsnip::set_dependency, pkg = "labelwise")
  set(parsnip::set_fit, value = list(
    interface = "formula", protect = c("formula", "data", "weights"),
    func = c(pkg = "labelwise", fun = "robust_lm"), defaults = list()
  ))
  set(parsnip::set_encoding, options = list(
    predictor_indicators = "traditional", compute_intercept = TRUE, remove_intercept = TRUE,
    allow_sparse_x = FALSE
  ))
  predicts <- function(type, post = NULL, ...) {
    args <- list(object = quote(object$fit), newdata = quote(new_data), ...)
    value <- list(pre = NULL, post = post, func = c(fun = "predict"), args = args)
    set(parsnip::set_pred, type = type, value = value)
  }
  limits <- function(results, object) {
    data.frame(.pred_lower = results[, "lwr"], .pred_upper = results[, "upr"], row.names = NULL)
  }
  predicts("numeric")
  predicts("raw")
  predicts("conf_int", limits, interval = "confidence", level = quote(level))
  predicts("pred_int", limits, interval = "prediction", level = quote(level))
}
