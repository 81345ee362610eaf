#' Run a labelling campaign
#'
#' @description
#' Gives a campaign: a record of which oracle is asked to label which row, what has come back, and
#' what has been spent. Use it when people give the labels, over days or weeks.
#'
#' Most calls need only `formula`, `pool`, the `oracles` with their costs, a `budget` and an `id`.
#' For a marking job, in which every item needs a mark of its own, add `labels_per_item`, and
#' perhaps `range` and `cut`.
#'
#' @details
#' The cycle is [request_labels()], then [open_requests()] or [write_label_sheets()], then
#' [record_labels()]. A function that changes a campaign returns a new one, which you assign.
#' [oracle_fit()] gives the model at any time, and [`summary()`][summary.label_campaign] says
#' whether to go on.
#'
#' @section Changing a campaign:
#' `update()` changes the arguments that you name, and keeps the spending and the labels.
#' * `oracles` is the new list in full. Those left out get no more requests or sheets. Their open
#'   requests stay until you cancel them.
#' * `pool` is the whole pool again, with late items last. A `truth` that names columns is reread.
#' * `withdraw` takes items out for good. Their open requests are cancelled, and they get no mark
#'   and no place in a quota. Their labels still say something of their oracles.
#' * `labels` adds labels that the campaign does not have and has not replaced. One for an open
#'   request answers it, at that request's cost. The log of another copy of the campaign also brings
#'   that copy's corrections and withdrawals.
#'
#' @section Storage:
#' Save a campaign with [saveRDS()] whenever it changes, and read it with
#' [readRDS()]. It holds the pool, plain data and a format version, and later
#' releases will open it. It keeps nothing of your workspace, so every variable
#' of the formula must be a column of the pool or a constant.
#'
#' @param formula A formula for the predictors, in which `.` leaves out the `id`
#'   column. It may be left out when `pool` holds only predictors. A marking job
#'   may use `~ 1`.
#' @param oracles Each oracle's cost per label, as in `c(expert = 10, crowd = 1)`;
#'   or their names, for a cost of 1 each. At most 2,000.
#' @param budget The most that may be spent, in the units of those costs. Open
#'   requests count against it.
#' @param ... Must be empty.
#' @param labels_per_item For a marking job: every row gets this many labels,
#'   each from a different oracle. By default, rows are chosen for the model.
#' @param capacity The most requests an oracle may get in all: one number, which
#'   also holds for those who join later, or numbers named by oracle.
#' @param id The name of the pool's column that identifies its rows.
#' @param range The lowest and highest label to accept.
#' @param labels Labels already held, which cost nothing: a data frame with
#'   columns `row` (or the `id` column), `label` and, with several oracles,
#'   `oracle`. That may name an oracle who is not in `oracles`.
#' @param truth True values that are known exactly: the name of a column of the pool, or a vector,
#'   with `NA` elsewhere. Those rows need no labels, and [oracle_fit()] uses them as its `truth`.
#'   With `criteria`, it may be several, named by them; a row needs labels unless all are known.
#'   It warns if oracles will see too few known rows to be calibrated; see `checks`.
#' @param checks How many known rows each oracle gets among its first requests, at the usual cost.
#'   Its sheet does not show which they are. They calibrate the marks, and grade the oracle in the
#'   summary. Oracles get different rows where there are enough.
#' @param learner The regression of [oracle_fit()]. For any but `"linear"`, rows are chosen and
#'   oracles assessed by a Gaussian process. A function is saved with the campaign, with its
#'   environment.
#' @param goal `"predict"`, or `"highest"` or `"lowest"` to seek the pool's best rows as
#'   [active_fit()] does. The learner is then `"gp"` by default, and `summary()` has the `best`
#'   rows.
#' @param barred Pairs that are never requested: a data frame of `row` (or the `id` column) and
#'   `oracle`, who may be one that joins later. `update()` adds more, and cancels their requests.
#' @param cut A marking job's pass mark. Once every row has its labels, what is left of a finite
#'   `budget` goes to the rows whose side of it is most in doubt, a twentieth of the rows at a time.
#'   With `grades`, it is the lowest grade that passes. With `criteria`, it may be several,
#'   named by them or `"total"`.
#' @param top A quota in place of `cut`: a number of items, or a share; see [consensus_labels()].
#' @param grades For labels that are grades, their names from lowest to highest, such as
#'   `c("fail", "pass")`. Sheets list them, and they are read in any letter case.
#' @param weights For a marking job with `criteria`, weights named by them. The job's mark is then
#'   fitted to each marker's weighted sums, which allows for correlated errors.
#' @param withdraw Items to take out: their ids or, without an `id`, their rows.
#' @param criteria Several marks for each item: their names, or a list of their ranges, named by
#'   them. A sheet has a column for each, and `oracle_fit(campaign, criterion = )` fits one. The
#'   summary, `top` and an unnamed `cut` refer to the total or, without `weights`, to the first. An
#'   unnamed `truth` is that of the first.
#' @param name A name to print. It also tells apart the sheets of two campaigns
#'   that are otherwise the same.
#' @param object,x A campaign.
#' @param row.names,optional Unused.
#' @inheritParams active_lm
#' @return A campaign. `as.data.frame()` gives its log, one row per label
#'   recorded: `request`, `row`, the `id` column, `oracle`, `label`, `cost`,
#'   `round`, `current`, which is `FALSE` for a label that was replaced or withdrawn, the `time`,
#'   and any columns that were recorded with it. With `grades`, labels are ordered factors.
#' @seealso `vignette("campaigns")`, `vignette("marking")`
#' @examples
#' set.seed(1)
#' noise <- c(expert = 1, crowd = 6)
#' campaign <- label_campaign(~ rm + lstat, housing, c(expert = 5, crowd = 1), budget = 150)
#' for (day in 1:3) {
#'   campaign <- request_labels(campaign, n = 25)
#'   batch <- open_requests(campaign)
#'   batch$label <- rnorm(nrow(batch), housing$medv[batch$row], noise[batch$oracle])
#'   campaign <- record_labels(campaign, batch)
#' }
#' campaign
#' campaign <- update(campaign, budget = 300, oracles = c(expert = 5, agent = 2))
#' head(as.data.frame(campaign))
#' @export
label_campaign <- function(formula, pool, oracles = "oracle", budget = Inf, ...,
                           labels_per_item = NULL, capacity = Inf, id = NULL,
                           range = c(-Inf, Inf), labels = NULL, components = NULL,
                           name = NULL, intercept = TRUE, truth = NULL, checks = 0L,
                           learner = "linear", barred = NULL, cut = NULL, criteria = NULL,
                           top = NULL, grades = NULL, weights = NULL, goal = "predict") {
  check_dots(...)
  goal <- check_goal(goal)
  if (goal != "predict" && !is.null(labels_per_item)) {
    stop_arg("goal", "chooses rows, but `labels_per_item` labels them all. For a quota, use `top`.")
  }
  if (goal != "predict" && missing(learner)) learner <- "gp"
  inputs <- pool_inputs(formula, pool, intercept)
  pool <- inputs$data %||% inputs$x
  if (!is.null(id) || !is.matrix(pool)) pool <- as.data.frame(pool)
  if (!is.null(name)) check_string(name)
  if (!is.null(id)) check_id(id, pool)
  reserved <- c(id, unlist(Filter(is.character, if (is.list(truth)) truth else list(truth))))
  if (length(reserved) > 0L) inputs <- without_columns(inputs, as.data.frame(pool), reserved)
  state <- new_state(inputs, components, NULL, Inf, is.null(labels_per_item))
  state$pool <- pool
  state$design$blueprint <- portable_blueprint(state$design$blueprint, nrow(pool))
  campaign <- structure(
    c(list(format = campaign_format, name = name, id = id, capacity = Inf), state),
    class = "label_campaign"
  )
  campaign <- update(
    campaign,
    oracles = oracles, budget = budget, labels_per_item = labels_per_item,
    capacity = capacity, range = range, learner = learner
  )
  if (goal != "predict") campaign$goal <- goal
  if (!is.null(criteria)) {
    campaign$criteria <- read_criteria(criteria, campaign)
    campaign$range <- campaign$criteria[[1L]]
  }
  if (!is.null(grades)) campaign$grades <- read_job_grades(grades, campaign)
  campaign <- update(
    campaign,
    truth = truth, checks = checks, barred = barred, cut = cut, top = top, weights = weights
  )
  campaign$code <- campaign_code(campaign)
  campaign$unnamed <- c(requests = 0L, oracles = nrow(campaign$oracles))
  if (!is.null(labels)) campaign <- bring_labels(campaign, labels)
  if (is.null(labels_per_item) && is_linear(campaign$learner)) {
    affordable <- floor(campaign$budget / min(campaign$oracles$cost[campaign$oracles$active]))
    affordable <- min(affordable + nrow(campaign$log), .Machine$integer.max)
    check_enough_labels(pool_space(campaign$design), affordable, arg = "budget")
  }
  warn_uncalibrated(campaign)
  campaign
}

check_id <- function(id, pool) {
  check_string(id)
  if (!id %in% names(pool)) stop_arg("id", "names `%s`, which is not a column of the pool.", id)
  if (id %in% c("request", "row", "oracle", "label", "cost", "round", "current")) {
    stop_arg("id", "cannot be `%s`, which the campaign's own tables use; rename that column.", id)
  }
  bad <- utils::head(which(is.na(pool[[id]]) | duplicated(pool[[id]])), 1L)
  refuse_any(bad, "id", "must identify each row, but is missing or repeated in row %s.")
}

without_columns <- function(inputs, pool, reserved) {
  others <- pool[!names(pool) %in% reserved]
  if (is.null(inputs$formula)) {
    inputs$x <- others
  } else {
    inputs$formula <- formula(pool_terms(inputs$formula, others))
  }
  inputs
}

#' @rdname label_campaign
#' @export
update.label_campaign <- function(object, ..., oracles, budget, labels_per_item, capacity, range,
                                  labels, truth, checks, learner, barred, cut, top, weights, pool,
                                  withdraw) {
  check_dots(...)
  campaign <- check_campaign(object, "object")
  if (!missing(pool)) campaign <- with_late_items(campaign, pool, parent.frame())
  if (!missing(withdraw)) campaign <- without_items(campaign, withdraw)
  if (!missing(oracles)) campaign$oracles <- new_roster(campaign, oracles)
  if (!missing(capacity)) {
    campaign$oracles$capacity <- read_capacity(capacity, campaign$oracles)
    if (is.null(names(capacity))) campaign$capacity <- campaign$oracles$capacity[1L]
  }
  if (!missing(budget)) campaign$budget <- read_budget(budget, campaign)
  if (!missing(range)) campaign <- with_label_range(campaign, range)
  if (!missing(labels_per_item)) {
    campaign["labels_per_item"] <- list(read_labels_per_item(labels_per_item, campaign))
  }
  if (!missing(learner)) {
    campaign$learner <- check_learner(learner)
    if (!is_linear(campaign$learner)) gp_selector(campaign$design, "pool")
  }
  if (!missing(truth)) campaign <- with_known_values(campaign, truth)
  if (!missing(checks)) campaign$checks <- check_count(checks, 0L)
  if (!missing(labels)) campaign <- bring_labels(campaign, labels)
  if (!missing(barred) && !is.null(barred)) campaign <- add_bars(campaign, barred)
  if (!missing(weights)) campaign$weights <- criteria_weights(weights, campaign, "weights")
  if (!missing(cut)) campaign$cut <- cut
  if (!missing(top)) campaign$top <- top
  if (!is.null(campaign$code) && !(missing(truth) && missing(checks))) warn_uncalibrated(campaign)
  with_decisions(campaign)
}

read_budget <- function(budget, campaign) {
  budget <- check_number(budget, 0, finite = FALSE)
  spent <- committed_cost(campaign)
  if (budget < spent) {
    stop_arg("budget", "is below the %s already spent or requested.", format(spent))
  }
  budget
}

with_label_range <- function(campaign, range) {
  if (!is.null(campaign$criteria)) stop_arg("range", "is set for each of the `criteria`.")
  if (!is.null(campaign$grades)) stop_arg("range", "does not go with `grades`.")
  campaign$range <- check_ends(range)
  held <- current_labels(campaign)
  check_range(campaign$range, held$label, sprintf("row %d of the pool", held$row), "range")
  campaign
}

# The settings that depend on each other are checked together, whichever of them changed.
with_decisions <- function(campaign) {
  if (isTRUE(campaign$checks > 0L) && is.null(campaign$truth)) stop_arg("checks", "needs `truth`.")
  for (arg in intersect(c("cut", "top", "weights"), names(campaign))) {
    if (is.null(campaign$labels_per_item)) {
      stop_arg(arg, "needs a marking job; give `labels_per_item`.")
    }
  }
  if (!is.null(campaign$weights) && "total" %in% names(campaign$criteria)) {
    stop_arg("weights", "make a \"total\", which is already the name of a criterion.")
  }
  if (!is.null(campaign$cut)) campaign$cut <- read_cut(campaign$cut, campaign)
  if (!is.null(campaign$top)) check_top(campaign$top, job_decisions(campaign)[[1L]]$cut)
  campaign
}

read_costs <- function(oracles) {
  if (is.factor(oracles)) oracles <- as.character(oracles)
  if (is.character(oracles)) oracles <- setNames(rep(1, length(oracles)), oracles)
  cost <- check_numbers(oracles, 0, open = TRUE)
  names <- names(oracles)
  if (length(names) == 0L || anyNA(names) || !all(nzchar(names)) || anyDuplicated(as_utf8(names))) {
    stop_arg("oracles", "must give each oracle its own name, as in `c(expert = 10, crowd = 1)`.")
  }
  setNames(cost, names)
}

# Every oracle that ever took part stays listed; those who left are not `active`.
with_oracles <- function(campaign, names, arg = "labels") {
  new <- names[is.na(match_text(names, campaign$oracles$oracle)) & !duplicated(as_utf8(names))]
  n <- length(new)
  total <- n + NROW(campaign$oracles)
  if (total > 2000L) stop_arg(arg, "brings the oracles to %d; the limit is 2,000.", total)
  rbind(campaign$oracles, data.frame(
    oracle = new, cost = rep(NA_real_, n), capacity = rep(campaign$capacity, n), active = logical(n)
  ))
}

new_roster <- function(campaign, oracles) {
  cost <- read_costs(oracles)
  roster <- with_oracles(campaign, names(cost), "oracles")
  at <- match_text(names(cost), roster$oracle)
  roster$active <- seq_len(nrow(roster)) %in% at
  roster$cost[at] <- cost
  roster
}

read_capacity <- function(capacity, roster) {
  values <- floor(check_numbers(capacity %||% Inf, 0, finite = FALSE, arg = "capacity"))
  if (is.null(names(capacity))) {
    if (length(values) != 1L) stop_arg("capacity", "must be one number, or be named by oracle.")
    return(rep(values, nrow(roster)))
  }
  replace(roster$capacity, oracle_positions(names(capacity), roster, "capacity"), values)
}

oracle_positions <- function(names, roster, arg) {
  at <- match_text(names, roster$oracle)
  known <- listing(roster$oracle, "\"")
  refuse_any(names[is.na(at)], arg, "names %s, but the oracles are %s.", known, quote = "\"")
  at
}

read_labels_per_item <- function(labels_per_item, campaign) {
  if (is.null(labels_per_item)) {
    return(NULL)
  }
  count <- check_count(labels_per_item)
  if (count > nrow(campaign$oracles)) {
    stop_arg(
      "labels_per_item", "is %d, but the campaign has only %s.",
      count, counted(nrow(campaign$oracles), "oracle")
    )
  }
  warn_of_any(
    setdiff(seq_len(nrow(campaign$pool)), c(campaign$design$usable, campaign$withdrawn)),
    "Rows with a missing predictor will get no label: %s. `~ 1` has all rows labelled."
  )
  count
}

# The pool's rows as users see them: the position, and the id if there is one.
row_columns <- function(campaign, rows) {
  columns <- list(row = rows)
  if (!is.null(campaign$id)) columns[[campaign$id]] <- campaign$pool[[campaign$id]][rows]
  columns
}

#' @rdname label_campaign
#' @export
as.data.frame.label_campaign <- function(x, row.names = NULL, optional = FALSE, ...) {
  x <- check_campaign(x, "x")
  log <- x$log
  marks <- intersect(c("label", names(x$criteria)), names(log))
  log[marks] <- lapply(log[marks], job_grades, campaign = x)
  asked <- x$requests[log$request, ]
  list2DF(c(list(request = request_ids(x, log$request)), row_columns(x, asked$row), list(
    oracle = asked$oracle, label = log$label, cost = asked$cost * !duplicated(log$request),
    round = asked$round, current = log$current
  ), log[setdiff(names(log), reserved_columns)]))
}
