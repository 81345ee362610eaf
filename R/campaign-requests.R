#' Request labels, list the open requests, or cancel them
#'
#' @description
#' `request_labels()` chooses which oracle should label which row next, and gives the campaign with
#' those requests added. `open_requests()` lists the unanswered ones, and `cancel_requests()` drops
#' them.
#'
#' Most calls need only `campaign` and the number of requests, `n`.
#'
#' @details
#' No oracle is asked for a row twice, beyond its `capacity`, or past the budget, so you may get
#' fewer than `n`; if none, with a warning. No random numbers are used.
#'
#' @section Which row, and who labels it:
#' An oracle's value is the precision that its label adds to the regression, per
#' unit of cost. That is learnt from the labels so far, so small batches early on
#' spend the budget best. The regression is the oracles' average, in which each counts by its cost.
#' More labels from one oracle cannot remove its own bias, so its value falls as they grow in
#' number, and a dear oracle keeps a share even beside a cheap and precise one.
#' * Every oracle is tried five times, and has eight rows in common with others. With a
#'   `learner`, it shares a third of an equal share of the labels, if that is more.
#' * Spending then goes to the oracle of the best value. While it is not clear
#'   which that is, each gets a share that follows its chance of being the best.
#' * Each request takes the row on which that oracle's label lowers the expected
#'   prediction error most, as in [select_rows()]. Open requests count as
#'   answered, and gross errors as lost.
#' * A doubtful label gets a second opinion from another oracle. After the first,
#'   at most 2% of the spending goes on that.
#'
#' In a marking job, rows are taken in order. Workloads are as equal as `capacity`
#' allows, and pairs of oracles are mixed. If the budget cannot pay for equal workloads, the cheaper
#' oracles are filled first. `checks` come on top of the items' labels, as far as budget and
#' capacity allow.
#'
#' A cancelled request costs nothing. Its row goes to the same oracle again only
#' when nothing else is left to ask. If its answer comes after all, it can still
#' be recorded.
#'
#' @section Cost:
#' One pass over the pool, one robust fit, and for each label a pass over a
#' shortlist of about 3,000 rows.
#'
#' @param campaign A campaign from [label_campaign()].
#' @param n The most requests to add: by default 20, or all of a marking job or of `rows`. At most
#'   50,000 rows are chosen at once.
#' @param ... Must be empty.
#' @param oracles Names of oracles, to ask only these, or to cancel only theirs.
#' @param rows Positions in the pool that should each get one further label, from an oracle who has
#'   not seen them.
#' @param requests Request ids, or a data frame with a `request` column. By
#'   default, all that are open.
#' @return `request_labels()` and `cancel_requests()` return the new campaign.
#'   `open_requests()` returns a data frame of the `request` id, the `row` of the
#'   pool, the campaign's `id` column if it has one, and the `oracle`.
#' @examples
#' campaign <- label_campaign(~ rm + lstat, housing, c(expert = 5, crowd = 1), budget = 100)
#' campaign <- request_labels(campaign, n = 6)
#' open_requests(campaign)
#' open_requests(cancel_requests(campaign, oracles = "expert"))
#' @export
request_labels <- function(campaign, n = NULL, ..., oracles = NULL, rows = NULL) {
  check_dots(...)
  campaign <- check_campaign(campaign)
  local_threads()
  local_progress("Choosing requests")
  marking <- !is.null(campaign$labels_per_item)
  n <- n %||% if (marking || !is.null(rows)) Inf else 20L
  if (!identical(n, Inf)) n <- check_count(n, 0L)
  asked <- campaign$oracles$active
  if (!is.null(oracles)) {
    asked <- asked & seq_along(asked) %in% oracle_positions(oracles, campaign$oracles, "oracles")
  }
  if (!is.null(rows)) {
    return(request_rows(campaign, n, asked, rows))
  }
  check_bars(campaign)
  if (!marking) check_batch_size(campaign, n, asked)
  planner <- if (marking) plan_marking else plan_labels
  if (seeks_doubtful(campaign)) planner <- plan_doubtful
  plan <- function(campaign, ...) {
    new <- planner(without_known_rows(campaign), ...)
    new[!is_barred(campaign, new$row, new$oracle), ]
  }
  round <- max(campaign$requests$round, 0L) + 1L
  with_plan <- function(new) {
    add_requests(campaign, new$row, campaign$oracles$oracle[new$oracle], round)
  }
  if (marking) {
    # The items' labels have the first call on budget and capacity, and checks come on top.
    new <- plan(campaign, Inf, asked, avoid_cancelled = TRUE)
    checks <- plan_checks(with_plan(new), n, asked)
    new <- new[seq_len(nrow(new)) <= n - nrow(checks), ]
  } else {
    checks <- plan_checks(campaign, n, asked)
    new <- plan(with_plan(checks), n - nrow(checks), asked, avoid_cancelled = TRUE)
  }
  new <- interleave(new, checks)
  campaign <- with_plan(new)
  more <- nrow(new) < n && (nrow(new) == 0L || !identical(planner, plan_doubtful))
  if (more && any(campaign$requests$status %in% c("cancelled", "withdrawn"))) {
    new <- plan(campaign, n - nrow(new), asked, avoid_cancelled = FALSE)
    campaign <- with_plan(new)
  }
  warn_shortfall(without_known_rows(campaign), n, sum(campaign$requests$round == round), asked)
  campaign
}

# A further label on each of `rows`.
request_rows <- function(campaign, n, asked, rows) {
  rows <- unique(check_rows(rows, nrow(campaign$design$x)))
  gone <- item_names(campaign, intersect(rows, campaign$withdrawn))
  refuse_any(gone, "rows", "has items that were withdrawn: %s.")
  check_usable(rows, campaign$design, "rows")
  new <- plan_marking(campaign, n, asked, FALSE, rows)
  left <- if (nrow(new) < n) item_names(campaign, setdiff(rows, new$row))
  warn_of_any(left, "No oracle who has not seen them, with capacity and budget, is left for: %s.")
  add_requests(campaign, new$row, campaign$oracles$oracle[new$oracle])
}

most_requests <- 50000L

check_batch_size <- function(campaign, n, asked) {
  room <- sum(oracle_room(campaign, standing_requests(campaign, FALSE), asked))
  affordable <- budget_left(campaign) / min(campaign$oracles$cost[asked], Inf)
  if (min(n, room, affordable, na.rm = TRUE) > most_requests) {
    stop_arg(
      "n", "asks to choose over %s at once; ask for fewer, or use `labels_per_item`.",
      counted(most_requests, "row")
    )
  }
}

warn_shortfall <- function(campaign, n, added, asked) {
  lacking <- if (!is.null(campaign$labels_per_item)) sum(labels_lacking(campaign)) else 0
  if (added >= n || (added > 0L && lacking == 0)) {
    return(invisible())
  }
  cause <- if (!is.null(campaign$labels_per_item) && lacking == 0 && !seeks_doubtful(campaign)) {
    "every row has its labels or requests"
  } else if (any(asked) && min(campaign$oracles$cost[asked]) > budget_left(campaign)) {
    "the budget is used up"
  } else {
    "no oracle has both capacity and rows left"
  }
  warn(
    "%s: %s.",
    if (added == 0L) "No request was added" else paste("The job lacks", counted(lacking, "label")),
    cause
  )
}

# Costs such as 0.1 do not add up exactly.
budget_left <- function(campaign) campaign$budget * (1 + 1e-12) - committed_cost(campaign)

# The requests that bind a plan, with oracles by number. A bar stands as one that is not live.
standing_requests <- function(campaign, avoid_cancelled) {
  made <- campaign$requests
  made$request <- seq_len(nrow(made))
  made$oracle <- match(made$oracle, campaign$oracles$oracle)
  made$live <- made$status %in% c("open", "answered")
  made <- made[made$live | avoid_cancelled, ]
  bars <- standing_bars(campaign)
  if (nrow(bars) == 0L) {
    return(made)
  }
  rbind(made, data.frame(bars, cost = 0, round = 0L, status = "barred", request = NA, live = FALSE))
}

# Whether each request is the first for its row and oracle.
first_of_pair <- function(made) !duplicated(made$row * (max(made$oracle, 0) + 1) + made$oracle)

# How many more requests each oracle can take.
oracle_room <- function(campaign, made, asked) {
  seen <- first_of_pair(made) & made$row %in% campaign$design$usable
  seen <- tabulate(made$oracle[seen], length(asked))
  rows <- length(campaign$design$usable) - seen
  all <- campaign$requests
  given <- match(all$oracle[all$status != "cancelled" & all$round > 0L], campaign$oracles$oracle)
  asked * pmax(pmin(campaign$oracles$capacity - tabulate(given, length(asked)), rows), 0)
}

#' @rdname request_labels
#' @export
open_requests <- function(campaign) {
  campaign <- check_campaign(campaign)
  requests <- campaign$requests
  open <- which(requests$status == "open")
  list2DF(c(
    list(request = request_ids(campaign, open)), row_columns(campaign, requests$row[open]),
    list(oracle = requests$oracle[open])
  ))
}

#' @rdname request_labels
#' @export
cancel_requests <- function(campaign, requests, ..., oracles = NULL) {
  check_dots(...)
  campaign <- check_campaign(campaign)
  made <- campaign$requests
  number <- which(made$status == "open")
  if (!missing(requests)) {
    number <- given_requests(campaign, requests)
    done <- request_ids(campaign, number[made$status[number] %in% c("answered", "withdrawn")])
    refuse_any(done, "requests", "includes some that have their label: %s. See withdraw_labels().")
  }
  if (!is.null(oracles)) {
    oracles <- campaign$oracles$oracle[oracle_positions(oracles, campaign$oracles, "oracles")]
    number <- number[made$oracle[number] %in% oracles]
  }
  campaign$requests$status[number] <- "cancelled"
  campaign
}
