# Labels from elsewhere: those that the user holds, or the log of another copy.

# 1 for the first of each key, 2 for the second, and so on.
occurrence <- function(key) {
  group <- match(key, key)
  replace(group, order(group), sequence(rle(sort(group))$lengths))
}

# For each of `key`, how often it is in `table`.
count_in <- function(key, table) tabulate(match(table, key), length(key))[match(key, key)]

# Pairs off equal keys in order, so that each entry of `table` is used once.
match_once <- function(key, table) {
  match(paste(key, occurrence(key)), paste(table, occurrence(table)))
}

# Labels are told apart by row, oracle and value. Of the two histories of such a label,
# the one that has retired it more often is the later.
bring_labels <- function(campaign, labels) {
  labels <- read_label_table(campaign, labels)
  label <- labels[["label"]]
  where <- label_places(labels)
  rows <- named_rows(campaign, labels, where)
  if (is.null(rows)) stop_arg("labels", "needs a `row` column, or the campaign's `id` column.")
  oracle <- named_oracles(campaign, labels)
  current <- !is.na(label) & is_current(labels)

  log <- campaign$log
  pairs <- paste(campaign$requests$row, campaign$requests$oracle)
  ours <- paste(pairs[log$request], log$label, criteria_key(campaign, log))
  theirs <- paste(rows, oracle, label, criteria_key(campaign, labels))
  details <- function(at) label_details(campaign, labels, at)
  retired_by <- function(key) count_in(key, theirs[!current]) - count_in(key, ours[!log$current])
  outdated <- which(log$current)[
    retired_by(ours[log$current]) > 0L & is.na(match_once(ours[log$current], theirs[current]))
  ]
  new <- which(current)[occurrence(theirs[current]) > count_in(theirs[current], ours[log$current]) +
                          pmax(-retired_by(theirs[current]), 0L)]
  check_usable(setdiff(rows[new], campaign$withdrawn), campaign$design, "labels")
  campaign <- retire_labels(campaign, log$request[outdated])

  status <- campaign$requests$status
  waiting <- order(match(status, c("open", "withdrawn", "cancelled")), na.last = NA)
  number <- waiting[match_once(paste(rows, oracle)[new], pairs[waiting])]
  # Two copies may hold different answers to one request, with no sign of which is right.
  held <- current_labels(campaign)
  old <- held$label[match(match_requests(campaign, labels[["request"]][new]), held$request)]
  refuse_first(
    !is.na(old), "labels", "has %s in %s, but that request has the label %s here. %s",
    job_grades(campaign, label[new]), where[new], job_grades(campaign, old),
    "Settle it with record_labels(replace = TRUE), or leave that row out."
  )
  answers <- !is.na(number)
  campaign$requests$cost[number[answers & status[number] == "cancelled"]] <- 0
  campaign <- store_labels(campaign, number[answers], label[new[answers]], details(new[answers]))

  held <- new[!answers]
  campaign$oracles <- with_oracles(campaign, oracle[held])
  oracle <- campaign$oracles$oracle[match_text(oracle[held], campaign$oracles$oracle)]
  add_held_labels(campaign, rows[held], oracle, label[held], details(held))
}
