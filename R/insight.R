# marginaleffects averages over the rows that insight gives it. An item counts once, however many
# labels it has.

#' @exportS3Method insight::get_data
get_data.oracle_fit <- function(x, ...) { # nolint: object_name_linter.
  fit <- current_fit(x)
  rows <- fit$table[["item_rows"]] %||% fit$rows[fit$table$first]
  data <- fit_data(fit) %||% fit$source$data
  if (is.data.frame(data)) {
    return(data[rows, , drop = FALSE])
  }
  if (is.null(fit$terms)) {
    return(as.data.frame(fit$x[, slope_columns(fit$x), drop = FALSE]))
  }
  get_all_vars(delete.response(fit$terms), data)[rows, , drop = FALSE]
}
