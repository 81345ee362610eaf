# The linear mean model. fit_labels() solves for its coefficients, so it settles in one round.
linear_mean <- function(design, labels, lambda = 0) {
  x <- take_rows(design$x, labels$rows)
  offset <- design$offset[labels$rows]
  ridge <- lambda * labels$unit^2 * (colnames(x) != "(Intercept)")
  basis <- regression_basis(x, labels$centre - median(offset), ridge = ridge)
  if (lambda == 0) check_enough_labels(basis, nrow(x), "labelled item", design$arg)
  columns <- engine_columns(
    (offset + basis$centre - labels$centre) / labels$unit, basis$q, basis$constant, basis$ridge, x
  )
  structure(list(
    basis = basis, names = colnames(x), unit = labels$unit, columns = columns, settled = TRUE,
    loglik_shift = 0
  ), class = "linear_mean")
}

#' @export
mean_start.linear_mean <- function(model, labels, spec) NULL

#' @export
mean_update.linear_mean <- function(model, found, round, spec) model

#' @export
mean_retrain.linear_mean <- function(model, y) NULL

#' @export
regression_columns.linear_mean <- function(model) model$columns

#' @export
mean_refit.linear_mean <- function(model, found, var) list(model = model, found = found)

#' @export
mean_parts.linear_mean <- function(model, found) {
  basis <- model$basis
  used <- basis$rank - sum(found$covariance * basis$ridge)
  c(
    linear_parts(basis, model$unit * found$coef, model$unit^2 * found$covariance, model$names),
    list(df.residual = nrow(basis$q) - used, n_parameters = used),
    lapply(found[intersect(c("with_flagged", "alternative"), names(found))], function(coef) {
      unmap(basis, model$unit * coef, model$names)
    })
  )
}

fit_linear_oracles <- function(design, options, call, class, lambda = 0, components = NULL) {
  table <- oracle_table(design)
  design <- with_components(design, components, table$first)
  mean_model <- function(labels) linear_mean(design, labels, lambda)
  fit_oracles(design, options, mean_model, call, c(class, "labelwise_linear"), table)
}
