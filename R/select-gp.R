# Choosing rows for a Gaussian process; src/select/select_variance.h has the rule.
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
    prior = prior, method = "gp"
  )
}

# Up to n `rows` that are not `closed`, under a fitted `model` or the prior; and the `path` of the
# pool's mean variance after each of the `labelled` rows and then each pick. With a `promise` from
# row_promise(), the picks seek its highest values.
select_for_gp <- function(selector, n, labelled, closed, model = NULL, cautious = TRUE,
                          promise = NULL) {
  if (n + length(labelled) > most_gp_labels) {
    stop_arg(
      "learner", "chooses at most %s, with those labelled; the linear rule has no limit.",
      counted(most_gp_labels, "row")
    )
  }
  prior <- selector$prior
  usable <- identical(model$columns, prior$columns) && length(model$logs) == length(prior$logs)
  if (!usable) model <- replace(prior, "unit", promise$unit %||% 1)
  # A kernel from few labels is too sure of which columns do not matter.
  trust <- length(labelled) / (length(labelled) + 20 * length(model$logs) / 3)
  logs <- if (cautious && is.null(promise)) trust * model$logs + (1 - trust) * prior$logs
  open <- selector$rows[!selector$rows %in% c(labelled, closed)]
  most <- max(1500L, 2L * n)
  candidates <- if (is.null(promise)) {
    open[evenly_spaced(length(open), most)]
  } else {
    utils::head(open[order(-promise$value[open])], most)
  }
  if (length(candidates) < n) {
    candidates <- c(candidates, setdiff(selector$strays, c(labelled, closed)))
  }
  rows <- c(labelled, candidates)
  mean <- if (!is.null(promise)) promise$value[rows] / model$unit
  found <- .Call(
    C_select_variance, curve_points(model, selector$x[rows, , drop = FALSE]),
    curve_points(model, selector$reference[if (is.null(promise)) TRUE else 1L, , drop = FALSE]),
    kernel_law(model, logs %||% model$logs, mean), rep(model$noise, length(labelled) + 1L),
    min(n, length(candidates))
  )
  list(rows = rows[found$picks], path = model$unit^2 * found$path)
}

# A row for each entry of `oracle`, as select_prediction() gives. An oracle first takes rows
# that one other has, until it shares enough; and again when no fresh row is left.
request_for_gp <- function(campaign, oracle, made, fit, to_share) {
  labelled <- unique(made$row[made$precision > 0])
  fresh <- select_for_gp(
    gp_selector(campaign$design), length(oracle), labelled, made$row, fit$learner,
    promise = row_promise(fit, campaign$design, campaign[["goal"]])
  )$rows
  first <- nrow(made)
  made <- as.list(made[c("row", "oracle")])
  for (k in oracle) {
    repeated <- made$row %in% made$row[duplicated(made$row)]
    own <- made$oracle == k
    others <- setdiff(intersect(made$row[order(repeated)], campaign$design$usable), made$row[own])
    sharing <- sum(own & repeated) < to_share && any(!others %in% made$row[repeated])
    row <- if (sharing || length(fresh) == 0L) others[1L] else fresh[1L]
    fresh <- setdiff(fresh, row)
    made <- list(row = c(made$row, row), oracle = c(made$oracle, k))
  }
  made$row[first + seq_along(oracle)]
}
