# Choosing rows for a Gaussian process; src/select/select_variance.h has the rule.
most_gp_labels <- 5000L

# The pool's rows in an order that depends neither on their own nor on units, and the `reference`
# rows that stand for them.
gp_selector <- function(design, arg = "data") {
  space <- pool_space(design)
  rows <- space$rows[order(signif(pool_leverage(space), 10L))]
  reference <- design$x[rows[evenly_spaced(length(rows), 500L)], , drop = FALSE]
  sample <- design$x[rows[evenly_spaced(length(rows), 20000L)], , drop = FALSE]
  scaling <- kernel_scaling(sample, arg)
  logs <- matern_prior(length(scaling$columns))$mean
  list(
    x = design$x, rows = rows, strays = design$strays, reference = reference,
    prior = c(scaling, list(logs = logs, unit = 1, noise = 0.1)), method = "gp"
  )
}

# Up to n `rows` that are not `closed`, under a fitted `model` or the prior; and the `path` of the
# pool's mean variance after each of the `labelled` rows and then each pick.
select_for_gp <- function(selector, n, labelled, closed, model = NULL, cautious = TRUE) {
  if (n + length(labelled) > most_gp_labels) {
    stop_arg(
      "learner", "chooses at most %s, with those labelled; the linear rule has no limit.",
      counted(most_gp_labels, "row")
    )
  }
  if (length(model$columns) < length(selector$prior$columns)) model <- selector$prior
  # A kernel from few labels is too sure of which columns do not matter.
  trust <- length(labelled) / (length(labelled) + 20 * length(model$columns))
  logs <- if (cautious) trust * model$logs + (1 - trust) * selector$prior$logs else model$logs
  open <- selector$rows[!selector$rows %in% c(labelled, closed)]
  candidates <- open[evenly_spaced(length(open), max(1500L, 2L * n))]
  if (length(candidates) < n) {
    candidates <- c(candidates, setdiff(selector$strays, c(labelled, closed)))
  }
  rows <- c(labelled, candidates)
  found <- .Call(
    C_select_variance, kernel_points(selector$x[rows, , drop = FALSE], model),
    kernel_points(selector$reference, model), logs, rep(model$noise, length(labelled) + 1L),
    min(n, length(candidates))
  )
  list(rows = rows[found$picks], path = model$unit^2 * found$path)
}

# A row for each entry of `oracle`, as select_prediction() gives. An oracle first takes rows
# that one other has, until it shares enough; and again when no fresh row is left.
request_for_gp <- function(campaign, oracle, made, model, to_share) {
  labelled <- unique(made$row[made$precision > 0])
  fresh <- select_for_gp(
    gp_selector(campaign$design), length(oracle), labelled, made$row, model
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
