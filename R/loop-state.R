# The state of a labelling loop, shared by active_lm() and campaigns: the pool,
# the requests made and the log of labels. It is plain data.
#
# A request's number is its position. Its `status` is "open", "answered", "withdrawn"
# or "cancelled"; all but the last count against the budget. The log only grows: a
# label that was replaced or withdrawn stays, with `current` FALSE.

new_state <- function(inputs, components, oracles, budget, screen = TRUE, count = NULL) {
  list(
    pool = as_formula_inputs(inputs)$data %||% inputs$x,
    design = pool_design(inputs, components, "pool", screen, count),
    oracles = oracles, budget = budget,
    requests = data.frame(
      row = integer(), oracle = character(), cost = numeric(),
      round = integer(), status = character()
    ),
    log = data.frame(request = integer(), label = numeric(), current = logical())
  )
}

# Sorts out f(formula, pool) and f(pool).
pool_inputs <- function(formula, pool, intercept) {
  if (missing(formula)) {
    check_given(pool)
    return(list(x = pool, intercept = check_flag(intercept)))
  }
  if (inherits(formula, "formula")) {
    return(read_inputs(formula, check_pool(pool), intercept = intercept))
  }
  if (!missing(pool)) stop_arg("formula", "must be a formula, such as `~ .`, or be left out.")
  list(x = formula, intercept = check_flag(intercept))
}

check_pool <- function(pool) {
  check_given(pool)
  if (!is.data.frame(pool) && !is.matrix(pool)) {
    stop_arg("pool", "must be a data frame, not %s.", describe(pool))
  }
  pool
}

# Labels brought in from elsewhere cost nothing, and belong to round 0.
add_requests <- function(state, row, oracle, round = max(state$requests$round, 0L) + 1L) {
  cost <- state$oracles$cost[match(oracle, state$oracles$oracle)]
  n <- length(row)
  state$requests <- rbind(state$requests, data.frame(
    row = as.vector(row), oracle = rep_len(oracle, n),
    cost = rep_len(if (round == 0L) 0 else cost, n), round = rep(round, n),
    status = rep("open", n)
  ))
  state
}

latest_requests <- function(state, n) nrow(state$requests) - n + seq_len(n)

# `details` are further columns for the log. Either table gets NA in those that it lacks.
store_labels <- function(state, request, label, details = NULL) {
  if (length(request) == 0L) {
    return(state)
  }
  state <- retire_labels(state, request)
  new <- data.frame(request = request, label = label, current = TRUE)
  if (!is.null(details)) {
    new$time <- Sys.time()
    new[names(details)] <- lapply(details, function(x) if (is.factor(x)) as.character(x) else x)
  }
  filled <- function(to, from) {
    lacking <- setdiff(names(from), names(to))
    to[lacking] <- lapply(from[lacking], `[`, rep(NA_integer_, nrow(to)))
    to
  }
  state$log <- blame(
    "labels", rbind(filled(state$log, new), filled(new, state$log)),
    "has a column that the log cannot take"
  )
  state$requests$status[request] <- "answered"
  state
}

retire_labels <- function(state, request) {
  state$log$current[state$log$request %in% request] <- FALSE
  state$requests$status[request] <- "withdrawn"
  state
}

add_held_labels <- function(state, row, oracle, label, details = NULL) {
  state <- add_requests(state, row, oracle, round = 0L)
  store_labels(state, latest_requests(state, length(row)), label, details)
}

# In the order of the requests, so the order of the answers does not matter.
current_labels <- function(state) {
  log <- state$log[state$log$current, ]
  log <- log[order(log$request), ]
  asked <- state$requests[log$request, ]
  data.frame(
    request = log$request, row = asked$row, oracle = asked$oracle,
    label = log$label, round = asked$round
  )
}

# Whether a rule chose some of the labelled rows by their predictors, and left others without.
rows_were_chosen <- function(state) {
  if (!is.null(state[["labels_per_item"]])) {
    return(FALSE)
  }
  labels <- current_labels(state)
  chosen <- setdiff(labels$row, labels$row[labels$round == 0L])
  length(slope_columns(state$design$x)) > 0L && length(chosen) > 0L &&
    !all(state$design$usable %in% labels$row)
}

committed_cost <- function(state) {
  sum(state$requests$cost[state$requests$status != "cancelled"])
}

# The labelled rows, in the form model_design() gives them.
labelled_design <- function(state, labels = current_labels(state)) {
  pool <- state$design
  rows <- labels$row
  list(
    x = pool$x[rows, , drop = FALSE], y = cbind(label = labels$label),
    rows = rows, names = rownames(pool$x)[rows] %||% rows, round = labels$round,
    offset = pool$offset[rows] %||% numeric(length(rows)),
    blueprint = pool$blueprint, nested = pool[["nested"]], arg = "budget"
  )
}

# The model frame of a fit to a pool's labels, from the `data` and `rows` of its
# `source`. Its terms have no left side, so the labels come last.
source_frame <- function(fit) {
  frame <- whole_frame(fit$terms, fit$source$data, "object")[fit$source$rows, , drop = FALSE]
  frame$`(label)` <- unname(fit$y[, 1L])
  frame
}

# Root mean square over the pool of the standard error of a fitted value. A
# method without a covariance gets that of least squares on the labels it kept.
expected_error <- function(fit, pool_root) {
  root <- fit$vcov_root
  if (is.null(root)) {
    kept <- fit$x[!fit$labels$flagged, , drop = FALSE]
    root <- fit$sigma * column_basis(kept)$map
  }
  sqrt(sum((pool_root[, seq_len(nrow(root)), drop = FALSE] %*% root)^2))
}
