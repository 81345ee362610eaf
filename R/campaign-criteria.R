# What the log keeps beside a label: its time, the user's own columns and, where items are marked
# on several criteria, a column for each. The first criterion is also the `label`.

reserved_columns <- c(
  "request", "row", "oracle", "label", "cost", "round", "current", "file", "line", "shown"
)

# A range for each criterion, by name; NULL for a campaign without criteria.
read_criteria <- function(criteria, campaign) {
  if (is.character(criteria)) criteria <- sapply(criteria, function(name) NULL, simplify = FALSE)
  names <- tolower(trimws(names(criteria)))
  taken <- tolower(c(reserved_columns, "time", "", NA, campaign$id))
  if (!is.list(criteria) || length(names) == 0L || anyDuplicated(names) || any(names %in% taken)) {
    stop_arg(
      "criteria", "must be distinct names, or ranges in a list named by them, such as \"style\"."
    )
  }
  lapply(criteria, function(range) check_ends(range %||% campaign$range, "criteria"))
}

label_details <- function(campaign, labels, rows) {
  kept <- !names(labels) %in% c(reserved_columns, campaign$id) & vapply(labels, is_one_column, NA)
  as.data.frame(labels)[rows, kept, drop = FALSE]
}

# Tells apart lines whose `label` is the same, but not their other criteria or their censoring.
criteria_key <- function(campaign, lines) {
  if (is.null(campaign$criteria)) {
    return(side_signs(line_sides(lines)))
  }
  marks <- as.list(lines)[intersect(names(campaign$criteria), names(lines))]
  marks <- lapply(marks, function(x) job_grades(campaign, signif(x, 13L)))
  do.call(paste, c(list(character(nrow(lines))), unname(marks)))
}

# What a job's marks are of: its total, or else its first criterion.
main_criterion <- function(campaign) campaign$weights %||% names(campaign$criteria)[1L]

check_criteria_named <- function(x, criteria, arg) {
  if (is.null(criteria)) stop_arg(arg, "needs a campaign with `criteria`.")
  if (length(names(x)) == 0L || !all(names(x) %in% criteria) || anyDuplicated(names(x))) {
    stop_arg(arg, "must be named by %s, each at most once.", listing(criteria, "\"", 12L))
  }
  x
}

criteria_weights <- function(weights, campaign, arg) {
  if (is.null(weights)) {
    return(NULL)
  }
  check_criteria_named(weights, names(campaign$criteria), arg)
  setNames(check_numbers(weights, 0, open = TRUE, arg = arg), names(weights))
}

# The campaign with one criterion as its label, or a weighted total. A marker's errors on one item
# go together, so the total is fitted as a label of its own, not summed from the criteria's fits.
for_criterion <- function(campaign, criterion) {
  criteria <- names(campaign$criteria)
  if (is.null(criteria)) {
    if (!is.null(criterion)) stop_arg("criterion", "needs a campaign with `criteria`.")
    return(campaign)
  }
  criterion <- criterion %||% campaign$weights
  if (is.numeric(criterion)) {
    weights <- criteria_weights(criterion, campaign, "criterion")
    if (!is.null(campaign$grades)) {
      campaign$criteria[] <- list(range(job_grade_values(campaign, campaign$grades)))
    }
    campaign$grades <- NULL
  } else {
    weights <- setNames(1, check_choice(criterion, criteria))
  }
  total <- function(parts) Reduce(`+`, Map(`*`, as.list(parts)[names(weights)], weights))
  campaign$log$label <- total(campaign$log)
  campaign$range <- total(campaign$criteria)
  truth <- if (!is.null(campaign$truth)) total(setNames(as.data.frame(campaign$truth), criteria))
  campaign$truth <- if (!all(is.na(truth))) cbind(truth)
  campaign
}
