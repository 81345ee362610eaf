#' Record the labels that came back
#'
#' Answers may come late, in part and in any order. A missing label leaves its
#' request open, and recording an answer again adds and charges nothing. If any
#' answer is at fault, none is recorded.
#'
#' @inheritParams request_labels
#' @param labels A data frame with columns `request` and `label`, such as
#'   [open_requests()] with a `label` added, or the result of
#'   [read_label_sheets()]. In place of `request`, it may have `row` (or the
#'   campaign's `id` column) and `oracle`.
#' @param replace Whether an answer may change a label already recorded. The old
#'   one stays in the log.
#' @return The new campaign.
#' @examples
#' campaign <- request_labels(label_campaign(~alcohol, redwine, range = c(0, 10)), n = 4)
#' batch <- open_requests(campaign)
#' campaign <- record_labels(campaign, transform(batch, label = c(5, 6, NA, 7)))
#' campaign <- record_labels(campaign, transform(batch[1, ], label = 4), replace = TRUE)
#' as.data.frame(campaign)
#' @export
record_labels <- function(campaign, labels, ..., replace = FALSE) {
  check_dots(...)
  campaign <- check_campaign(campaign)
  check_flag(replace)
  label <- label_column(labels)
  where <- label_places(labels)
  number <- answered_requests(campaign, labels, where)
  check_range(campaign, label, where, "labels")
  given <- !is.na(label)
  number <- number[given]
  label <- label[given]
  where <- where[given]

  first <- match(number, number)
  bad <- which(differs(label, label[first]))[1L]
  if (!is.na(bad)) {
    stop_arg(
      "labels", "answers one request twice: %s in %s, and %s in %s.",
      format(label[first[bad]]), where[first[bad]], format(label[bad]), where[bad]
    )
  }
  held <- current_labels(campaign)
  old <- held$label[match(number, held$request)]
  changed <- which(differs(label, old))
  if (length(changed) > 0L && !replace) {
    stop_arg(
      "labels", "changes %s already recorded: %s has %s in place of %s. Use `replace = TRUE`.",
      counted(length(changed), "label"), where[changed[1L]], format(label[changed[1L]]),
      format(old[changed[1L]])
    )
  }
  new <- !duplicated(number) & (is.na(old) | seq_along(old) %in% changed)
  if (!any(new)) {
    return(campaign)
  }
  late <- any(campaign$requests$status[number] == "cancelled")
  campaign <- store_labels(campaign, number[new], label[new])
  if (late && budget_left(campaign) < 0) {
    warn("Answers to cancelled requests were recorded, and take the campaign past its budget.")
  }
  campaign
}

# A sheet keeps 15 digits.
differs <- function(a, b) abs(a - b) > 1e-13 * abs(a)

label_column <- function(labels) {
  check_given(labels)
  if (!is.data.frame(labels) || !"label" %in% names(labels)) {
    stop_arg("labels", "must be a data frame with a `label` column.")
  }
  check_labels(labels[["label"]], "labels", "label")
}

label_places <- function(labels) {
  if (all(c("file", "line") %in% names(labels))) {
    return(sheet_place(labels$file, labels$line))
  }
  sprintf("row %d of the table", seq_len(nrow(labels)))
}

check_range <- function(campaign, label, where, arg) {
  bad <- which(label < campaign$range[1L] | label > campaign$range[2L])[1L]
  if (!is.na(bad)) {
    stop_arg(
      arg, "cannot be used: %s has the label %s, outside the range from %s to %s.",
      where[bad], format(label[bad]), campaign$range[1L], campaign$range[2L]
    )
  }
}

# The pool rows that a table names by id or position; NULL if it does neither.
named_rows <- function(campaign, labels, where) {
  id <- campaign$id
  if (is.null(id) || !id %in% names(labels)) {
    rows <- labels[["row"]]
    return(if (!is.null(rows)) check_rows(rows, nrow(campaign$design$x), "labels$row"))
  }
  rows <- match(labels[[id]], campaign$pool[[id]])
  bad <- which(is.na(rows))[1L]
  if (!is.na(bad)) {
    stop_arg(
      "labels", "has in %s the id \"%s\", which is not in the pool.",
      where[bad], format(labels[[id]][bad])
    )
  }
  rows
}

named_oracles <- function(campaign, labels) {
  if (!"oracle" %in% names(labels) && nrow(campaign$oracles) == 1L) {
    return(rep(campaign$oracles$oracle, nrow(labels)))
  }
  oracle <- as.character(labels[["oracle"]])
  if (length(oracle) != nrow(labels) || anyNA(oracle)) {
    stop_arg("labels", "needs an `oracle` column that says who gave each label.")
  }
  oracle
}

answered_requests <- function(campaign, labels, where) {
  made <- campaign$requests
  rows <- named_rows(campaign, labels, where)
  if ("request" %in% names(labels)) {
    number <- request_numbers(campaign, labels[["request"]], where, "labels")
    oracle <- as.character(labels[["oracle"]] %||% made$oracle[number])
    rows <- rows %||% made$row[number]
    bad <- which(rows != made$row[number] | oracle != made$oracle[number])[1L]
    if (!is.na(bad)) {
      stop_arg(
        "labels", "has in %s a request that went to \"%s\" for row %d, not as stated there.",
        where[bad], made$oracle[number[bad]], made$row[number[bad]]
      )
    }
    return(number)
  }
  if (is.null(rows)) stop_arg("labels", "needs a `request` column, as from open_requests().")
  live_first <- order(made$status == "cancelled")
  pairs <- paste(made$row, made$oracle)[live_first]
  number <- live_first[match(paste(rows, named_oracles(campaign, labels)), pairs)]
  if (anyNA(number)) {
    stop_arg(
      "labels", "has in %s a label that was not requested; bring such labels in with update().",
      where[is.na(number)][1L]
    )
  }
  number
}

bring_labels <- function(campaign, labels) {
  label <- label_column(labels)
  where <- label_places(labels)
  rows <- named_rows(campaign, labels, where)
  if (is.null(rows)) stop_arg("labels", "needs a `row` column, or the campaign's `id` column.")
  oracle <- named_oracles(campaign, labels)
  check_range(campaign, label, where, "labels")
  known <- campaign$requests[campaign$log$request, ]
  # The log of another campaign also lists the labels that were replaced.
  new <- !is.na(label) & !(labels[["current"]] %||% TRUE) %in% FALSE &
    !paste(rows, oracle, label) %in% paste(known$row, known$oracle, campaign$log$label)
  check_usable(rows[new], campaign$design, "labels")
  campaign$oracles <- with_oracles(campaign$oracles, unique(oracle[new]))
  add_held_labels(campaign, rows[new], oracle[new], label[new])
}
