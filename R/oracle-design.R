# model_design() for the fits of several oracles, with the matrix `z` of the `noise` terms.
oracle_design <- function(inputs, call, env, na_action, item, oracle, noise = NULL) {
  z <- noise_matrix(noise, inputs)
  keys <- Filter(Negate(is.null), list(
    item = blame("item", item, "must be a column name in quotes"),
    oracle = blame("oracle", oracle, "must be a column name in quotes"),
    noise = if (!is.null(z)) rowSums(z)
  ))
  design <- model_design(inputs, call, env, na_action, keys)
  c(design, list(z = z[design$rows, , drop = FALSE]))
}

noise_matrix <- function(noise, inputs) {
  if (is.null(noise)) {
    return(NULL)
  }
  if (!inherits(noise, "formula") || length(noise) != 2L || "." %in% all.vars(noise)) {
    stop_arg("noise", "must be a one-sided formula that names its terms, such as `~ z`.")
  }
  if (length(all.vars(noise)) == 0L) {
    return(NULL)
  }
  data <- inputs$data %||% if (!is.null(inputs$x)) as.data.frame(inputs$x)
  z <- frame_matrix(whole_frame(update(noise, ~ . + 1), data, "noise"), "noise")$x
  incomplete_rows(z, "noise")
  z[, -1L, drop = FALSE]
}
