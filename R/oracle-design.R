# model_design() for the fits of several oracles, with the matrices `z` of the `noise` terms and
# `w` of the `bias` terms. `known` holds `truth` and `truth_weights`, and `more` any further keys.
# `key_names` says where new data have the same.
oracle_design <- function(inputs, call, env, na_action, item, oracle, noise = NULL, bias = NULL,
                          known = list(), more = list()) {
  z <- term_matrix(noise, inputs, "noise")
  w <- if (inherits(bias, "formula")) term_matrix(bias, inputs, "bias")
  keys <- Filter(Negate(is.null), list(
    item = blame("item", item, "must be a column name in quotes"),
    oracle = blame("oracle", oracle, "must be a column name in quotes"),
    noise = if (!is.null(z)) rowSums(z), bias = if (!is.null(w)) rowSums(w)
  ))
  design <- model_design(c(inputs, all_columns = TRUE), call, env, na_action, c(keys, more), known)
  named <- function(key) if (is.character(key) && length(key) == 1L) key
  design$key_names <- c(
    lapply(c(keys[intersect(c("item", "oracle"), names(keys))], more, known), named),
    list(noise = if (!is.null(z)) noise, bias = if (!is.null(w)) bias),
    if (is_per_label(inputs$noise_sd)) list(noise_sd = named(inputs$noise_sd))
  )
  c(design, list(z = z[design$rows, , drop = FALSE], w = w[design$rows, , drop = FALSE]))
}

# The columns of a one-sided formula, without the intercept; NULL if it has none.
term_matrix <- function(terms, inputs, arg) {
  if (is.null(terms)) {
    return(NULL)
  }
  if (!inherits(terms, "formula") || length(terms) != 2L || "." %in% all.vars(terms)) {
    stop_arg(arg, "must be a one-sided formula that names its terms, such as `~ z`.")
  }
  if (length(all.vars(terms)) == 0L) {
    return(NULL)
  }
  data <- inputs$data %||% if (!is.null(inputs$x)) as.data.frame(inputs$x)
  z <- frame_matrix(whole_frame(update(terms, ~ . + 1), data, arg), arg)$x
  incomplete_rows(z, arg)
  z[, -1L, drop = FALSE]
}
