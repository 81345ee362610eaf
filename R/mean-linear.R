# The linear mean model; see engine.R.
linear_mean <- function(design, lambda = 0) {
  function(labels) {
    x <- take_rows(design$x, labels$rows)
    offset <- design$offset[labels$rows]
    ridge <- lambda * labels$unit^2 * (colnames(x) != "(Intercept)")
    basis <- regression_basis(x, labels$centre - median(offset), ridge = ridge)
    if (lambda == 0) check_enough_labels(basis, nrow(x), "labelled item", design$arg)
    columns <- engine_columns(
      (offset + basis$centre - labels$centre) / labels$unit, basis$q, basis$constant, basis$ridge, x
    )
    list(
      fit = function(settings) .Call(C_fit_linear, labels, columns, settings),
      parts = function(found) {
        used <- basis$rank - sum(found$covariance * basis$ridge)
        c(
          linear_parts(
            basis, labels$unit * found$coef, labels$unit^2 * found$covariance, colnames(x)
          ),
          list(df.residual = nrow(x) - used, n_parameters = used)
        )
      }
    )
  }
}

fit_linear_oracles <- function(design, options, call, class, lambda = 0, components = NULL) {
  table <- oracle_table(design)
  design <- with_components(design, components, table$first)
  mean_model <- linear_mean(design, lambda)
  fit_oracles(design, options, mean_model, call, c(class, "labelwise_linear"), table)
}
