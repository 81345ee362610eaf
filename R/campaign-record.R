#' Record the labels that came back, or take one back
#'
#' @description
#' `record_labels()` gives the campaign with the answers to its requests added and paid for. Most
#' calls need only `campaign` and `labels`. Add `replace = TRUE` to correct a label.
#'
#' @details
#' Answers may come late, in part and in any order. A missing label leaves its
#' request open, and recording an answer again adds and charges nothing. If any
#' answer is at fault, none is recorded. So it is with a line whose id is not that of
#' its request, as when a sheet was sorted in part. An id that a spreadsheet only
#' reformatted, such as `7` for `007`, is accepted.
#'
#' `withdraw_labels()` takes labels out of every fit. They stay in the log, and stay
#' paid for. Their rows can be requested again, and go to another oracle if there is one.
#' A new answer to the same request is recorded at no charge; the withdrawn value itself
#' comes back only with `replace = TRUE`, so that reading an old sheet does no harm.
#'
#' @inheritParams request_labels
#' @param labels A data frame with columns `request` and `label`, such as
#'   [open_requests()] with a `label` added, or the result of
#'   [read_label_sheets()]. In place of `request`, it may have `row` (or the
#'   campaign's `id` column) and `oracle`. Rows whose `current` is `FALSE` are left out.
#'   Further columns are kept in the log, as is the `time`, which is now unless given. With
#'   `criteria`, a column for each takes the place of `label`, and a line has all its marks or none.
#'   With `grades`, a label is a grade's name, in any letter case. A campaign with neither
#'   takes text such as `"<0.5"`. The log then has that limit as its `label`, and `"<"` or `">"` in
#'   the column `censored`.
#' @param requests Request ids, or a data frame with a `request` column, such as rows of
#'   the log.
#' @param replace Whether an answer may change a label already recorded. The old
#'   one stays in the log.
#' @return The new campaign.
#' @examples
#' campaign <- request_labels(label_campaign(~alcohol, redwine, range = c(0, 10)), n = 4)
#' batch <- open_requests(campaign)
#' campaign <- record_labels(campaign, transform(batch, label = c(5, 6, NA, 7)))
#' campaign <- record_labels(campaign, transform(batch[1, ], label = 4), replace = TRUE)
#' campaign <- withdraw_labels(campaign, batch$request[2])
#' as.data.frame(campaign)
#' @export
record_labels <- function(campaign, labels, ..., replace = FALSE) {
  check_dots(...)
  campaign <- check_campaign(campaign)
  check_flag(replace)
  labels <- read_label_table(campaign, labels)
  label <- labels[["label"]]
  where <- label_places(labels)
  number <- answered_requests(campaign, labels, where)
  given <- !is.na(label) & is_current(labels)
  emptied <- which(is.na(label) & campaign$requests$status[number] == "answered" &
                     !number %in% number[given])
  if (replace && length(emptied) > 0L) {
    warn(
      "An empty label, as in %s, leaves the recorded one in place. Use withdraw_labels().",
      where[emptied[1L]]
    )
  }
  number <- number[given]
  label <- label[given]
  where <- where[given]
  details <- label_details(campaign, labels, given)
  marks <- criteria_key(campaign, details)

  shown <- function(label, marks) {
    if (is.null(campaign$criteria)) paste0(marks, job_grades(campaign, label)) else trimws(marks)
  }
  first <- match(number, number)
  refuse_first(
    differs(label, label[first]) | marks != marks[first],
    "labels", "answers one request twice: %s in %s, and %s in %s.",
    shown(label, marks)[first], where[first], shown(label, marks), where
  )
  past <- campaign$log[campaign$log$request %in% number, ]
  held <- past[past$current, ]
  at <- match(number, held$request)
  old <- held$label[at]
  old_marks <- criteria_key(campaign, held)[at]
  changed <- (differs(label, old) | marks != old_marks) %in% TRUE
  refuse_first(
    changed & !replace,
    "labels", "changes %s already recorded: %s has %s in place of %s. Use `replace = TRUE`.",
    counted(sum(changed), "label"), where, shown(label, marks), shown(old, old_marks)
  )
  new <- !duplicated(number) & (is.na(old) | changed)
  known <- paste(past$request, past$label, criteria_key(campaign, past))
  withdrawn <- which(new & is.na(old) & paste(number, label, marks) %in% known)
  if (length(withdrawn) > 0L && !replace) {
    new[withdrawn] <- FALSE
    warn(
      "Left out: %s that you withdrew, as in %s. `replace = TRUE` restores such labels.",
      counted(length(withdrawn), "label"), where[withdrawn[1L]]
    )
  }
  if (!any(new)) {
    return(campaign)
  }
  late <- any(campaign$requests$status[number] == "cancelled")
  campaign <- store_labels(campaign, number[new], label[new], details[new, , drop = FALSE])
  if (late && budget_left(campaign) < 0) {
    warn("Answers to cancelled requests were recorded, and take the campaign past its budget.")
  }
  campaign
}

#' @rdname record_labels
#' @export
withdraw_labels <- function(campaign, requests) {
  campaign <- check_campaign(campaign)
  number <- given_requests(campaign, requests)
  refuse_any(
    request_ids(campaign, number[campaign$requests$status[number] %in% c("open", "cancelled")]),
    "requests", "includes some that have no label: %s. See cancel_requests()."
  )
  retire_labels(campaign, number)
}

# A campaign's log also lists the labels that were replaced or withdrawn.
is_current <- function(labels) !(labels[["current"]] %||% rep(TRUE, nrow(labels))) %in% FALSE

# A sheet keeps 15 digits.
differs <- function(a, b) abs(a - b) > 1e-13 * abs(a)

# The user's table, with its labels as checked numbers. Each criterion's column comes under its own
# name, and `label` is the first of them.
read_label_table <- function(campaign, labels, where = label_places(labels)) {
  check_given(labels)
  if (is.data.frame(labels)) labels <- with_column_names(campaign, labels)
  criteria <- names(campaign$criteria)
  columns <- criteria %||% "label"
  if (!is.data.frame(labels) || !all(columns %in% names(labels))) {
    stop_arg("labels", "must be a data frame with a `label` column.")
  }
  if (is.null(c(criteria, campaign$grades))) labels <- with_censored_column(labels, where)
  labels[columns] <- lapply(columns, function(name) {
    check_labels(job_grade_values(campaign, labels[[name]], "labels", where), "labels", name)
  })
  filled <- rowSums(!is.na(labels[criteria])) > 0
  for (name in criteria) {
    refuse_first(
      is.na(labels[[name]]) & filled,
      "labels", "cannot be used: %s has marks, but none for %s.", where, name
    )
    check_range(campaign$criteria[[name]], replace(labels[[name]], !is_current(labels), NA), where)
  }
  labels$label <- labels[[columns[1L]]]
  check_range(campaign$range, replace(labels$label, !is_current(labels), NA), where)
  labels
}

# A sheet that the user has read has headers such as `label: style`, or `label..style`.
with_column_names <- function(campaign, labels) {
  criteria <- names(campaign$criteria)
  key <- function(x) make.names(tolower(as_utf8(x)))
  headers <- c(sprintf("label: %s", criteria), setdiff(label_headers(campaign), "label"))
  at <- match(key(headers), key(names(labels)))
  names(labels)[at[!is.na(at)]] <- rep_len(criteria %||% "label", length(at))[!is.na(at)]
  at <- match(key(criteria), key(names(labels)))
  refuse_any(criteria[is.na(at)], "labels", "lacks the column %s.", quote = "`")
  names(labels)[at] <- as.character(criteria)
  labels
}

label_places <- function(labels) {
  if (all(c("file", "line") %in% names(labels))) {
    return(sheet_place(labels$file, labels$line))
  }
  sprintf("row %d of the table", seq_len(nrow(labels)))
}

check_range <- function(range, label, where, arg = "labels") {
  refuse_first(
    label < range[1L] | label > range[2L], arg,
    "cannot be used: %s has the label %s, outside the range from %s to %s.",
    where, label, range[1L], range[2L]
  )
}

# The pool rows that a table names by id or position; NULL if it does neither.
named_rows <- function(campaign, labels, where, arg = "labels") {
  id <- campaign$id
  if (is.null(id) || !id %in% names(labels)) {
    rows <- labels[["row"]]
    return(if (!is.null(rows)) check_rows(rows, nrow(campaign$design$x), paste0(arg, "$row")))
  }
  rows <- match(value_text(labels[[id]]), value_text(campaign$pool[[id]]))
  rows[is.na(rows)] <- match(labels[[id]][is.na(rows)], campaign$pool[[id]])
  refuse_first(
    is.na(rows), arg, "has in %s the id \"%s\", which is not in the pool.",
    where, text_start(value_text(labels[[id]]))
  )
  rows
}

# Oracles whom the campaign knows come back in its own spelling.
named_oracles <- function(campaign, labels, arg = "labels") {
  if (!"oracle" %in% names(labels) && nrow(campaign$oracles) == 1L) {
    return(rep(campaign$oracles$oracle, nrow(labels)))
  }
  oracle <- as.character(labels[["oracle"]])
  if (length(oracle) != nrow(labels) || anyNA(oracle)) {
    stop_arg(arg, "needs an `oracle` column, with a name on every line.")
  }
  at <- match_text(oracle, campaign$oracles$oracle)
  replace(oracle, !is.na(at), campaign$oracles$oracle[at[!is.na(at)]])
}

answered_requests <- function(campaign, labels, where) {
  made <- campaign$requests
  if ("request" %in% names(labels)) {
    number <- request_numbers(campaign, labels[["request"]], where, "labels", labels[["file"]])
    check_shown_items(campaign, labels, made$row[number], where)
    oracle <- as_utf8(labels[["oracle"]] %||% made$oracle[number])
    by_id <- isTRUE(campaign$id %in% names(labels))
    rows <- (if (!by_id) named_rows(campaign, labels, where)) %||% made$row[number]
    refuse_first(
      rows != made$row[number] | oracle != as_utf8(made$oracle[number]),
      "labels", "has in %s a request that went to \"%s\" for row %d, not as stated there.",
      where, made$oracle[number], made$row[number]
    )
    return(number)
  }
  rows <- named_rows(campaign, labels, where)
  if (is.null(rows)) stop_arg("labels", "needs a `request` column, as from open_requests().")
  live_first <- order(!made$status %in% c("open", "answered"))
  pairs <- paste(made$row, made$oracle)[live_first]
  number <- live_first[match(paste(rows, named_oracles(campaign, labels)), pairs)]
  refuse_first(
    is.na(number), "labels",
    "has in %s a label that was not requested; bring such labels in with update().", where
  )
  number
}
