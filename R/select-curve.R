# Choosing rows for a Gaussian process; src/select/curve_rule.h has the rule.
most_gp_labels <- 5000L

# The pool's rows in an order that depends neither on their own nor on units, the `reference` rows
# that stand for them, and the `kernels` that those suggest.
gp_selector <- function(design, arg = "data") {
  rows <- ordinary_rows(design)
  x <- take_rows(design$x, rows)
  scaling <- kernel_scaling(x, arg)
  map <- diag(ncol(x))[, scaling$columns, drop = FALSE] / rep(scaling$spreads, each = ncol(x))
  # The squared distance from the centre, but for a constant.
  far <- mapped_norms(x, map) - 2 * linear_values(x, map %*% (scaling$means / scaling$spreads))
  rows <- rows[order(signif(far - min(far) + 1, 8L))]
  reference <- design$x[rows[evenly_spaced(length(rows), 500L)], , drop = FALSE]
  # A column that varies in few rows must vary in those that scale it.
  still <- setdiff(scaling$columns, which(apply(reference, 2L, function(x) any(x != x[1L]))))
  odd <- vapply(still, function(j) which.max(abs(x[, j] - reference[1L, j])), 1L)
  kernels <- learner_kernels(rbind(reference, x[unique(odd), , drop = FALSE]), arg)
  prior <- replace(kernels[[1L]], c("unit", "noise"), list(1, 0.1))
  list(
    x = design$x, rows = rows, strays = design$strays, reference = reference, kernels = kernels,
    usable = design$usable, prior = prior, method = "gp"
  )
}

# The `rows` for each entry of `oracle`, as select_prediction() gives them, under a fitted `model`
# or the prior; and the `path` of the pool's mean variance after each labelled row and then each
# pick. With a `promise` from row_promise(), the picks seek its highest values. The main oracle's
# noise is the model's, times any `noise$relative`.
select_for_gp <- function(selector, oracle, made, noise, model = NULL, promise = NULL,
                          cautious = is.null(promise)) {
  usable <- made$row %in% selector$usable[positions_in(selector$usable, made$row)]
  labelled <- unique(made$row[usable & made$precision > 0])
  n <- length(oracle)
  if (n + length(labelled) > most_gp_labels) {
    stop_arg(
      "learner", "chooses at most %s, with those labelled; the linear rule has no limit.",
      counted(most_gp_labels, "row")
    )
  }
  prior <- selector$prior
  fitted <- identical(model$columns, prior$columns) && length(model$logs) == length(prior$logs)
  if (!fitted) model <- replace(prior, "unit", promise$unit %||% 1)
  # A kernel from few labels is too sure of which columns do not matter.
  doubt <- cautious / (1 + 3 * length(labelled) / (20 * length(model$logs)))
  # A row that one oracle has lost is still open to the others.
  lost <- if (length(noise$precision) > 1L) setdiff(made$row[usable], labelled)
  # Where rows may be repeated, one that is open is enough.
  least <- if (isTRUE(made[["replace"]])) all(labelled %in% made$row[made$precision == 0]) else n
  open <- gp_candidates(selector, least, made$row, promise)
  rows <- c(labelled, open, utils::head(lost, 1500L + n))
  pool <- c(kernel_law(model, model$logs + doubt * (prior$logs - model$logs)), list(
    candidates = curve_points(model, selector$x[rows, , drop = FALSE]),
    reference = curve_points(
      model, selector$reference[if (is.null(promise)) TRUE else 1L, , drop = FALSE]
    ),
    mean = if (!is.null(promise)) promise$value[rows] / model$unit,
    noise = model$noise * noise[["relative"]] %||% 1
  ))
  requests <- rule_requests(made, made$row %in% rows, rows, oracle)
  found <- .Call(C_select_for_curve, pool, noise, requests)
  list(rows = c(NA, rows)[found$picks + 1L], path = model$unit^2 * found$path)
}

# Enough rows for n picks, of those that are not `closed`.
gp_candidates <- function(selector, n, closed, promise) {
  open <- selector$rows[replace(rep(TRUE, nrow(selector$x)), closed, FALSE)[selector$rows]]
  most <- max(1500L, 2L * n)
  rows <- if (is.null(promise)) {
    open[evenly_spaced(length(open), most)]
  } else {
    utils::head(open[order(-promise$value[open])], most)
  }
  c(rows, if (length(rows) < n) setdiff(selector$strays, closed))
}
