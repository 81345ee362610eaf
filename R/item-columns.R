# The columns `by` of the fit's data, with a row for each item.
item_columns <- function(fit, by) {
  if (inherits(by, "formula")) by <- all.vars(by)
  table <- fit$table
  if (is.null(by)) {
    return(data.frame(row.names = seq_len(table$n_items)))
  }
  if (!is.character(by) || anyDuplicated(by)) {
    stop_arg("by", "must name columns of the fit's data, each once; not %s.", describe(by))
  }
  compared <- !labels_items(fit$scale)
  lapply(setNames(by, by), function(name) {
    column <- fit$model[[name]]
    if (is.null(column)) {
      data <- blame("by", fit_data(fit), "needs the fit's data")
      rows <- if (compared) table$item_rows else fit$rows
      column <- if (name %in% colnames(data) && NROW(data) >= max(rows)) {
        data.frame(data)[rows, name]
      }
    }
    if (!is_one_column(column) || is.null(column)) {
      stop_arg("by", "names `%s`, which is not a column of the fit's data.", name)
    }
    own <- column[table$first]
    if (anyNA(own)) stop_arg("by", "has `%s`, which is missing for some items.", name)
    if (!compared && any(column[table$source] != own[table$item], na.rm = TRUE)) {
      stop_arg("by", "has `%s`, which differs between the labels of one item.", name)
    }
    own
  }) |> list2DF()
}

# Each row's group, numbered in the order of the columns' values.
slice_numbers <- function(columns) {
  if (ncol(columns) == 0L) {
    return(rep(1L, nrow(columns)))
  }
  sorted <- do.call(order, c(unname(columns), method = "radix"))
  replace(sorted, sorted, cumsum(!duplicated(columns[sorted, , drop = FALSE])))
}
