# Pairs of a row and an oracle that may never be requested.

add_bars <- function(campaign, barred) {
  if (!is.data.frame(barred)) stop_arg("barred", "must be a data frame, not %s.", describe(barred))
  rows <- named_rows(campaign, barred, label_places(barred), "barred")
  if (is.null(rows)) stop_arg("barred", "needs a `row` column, or the campaign's `id` column.")
  oracle <- named_oracles(campaign, barred, "barred")
  new <- setdiff(oracle, campaign$oracles$oracle)
  warn_of_any(new, "Barred, but not yet among the oracles: %s. Check the spelling.", quote = "\"")
  campaign$barred <- unique(rbind(campaign$barred, data.frame(row = rows, oracle = oracle)))
  made <- campaign$requests
  hit <- is_barred(campaign, made$row, match(made$oracle, campaign$oracles$oracle))
  campaign$requests$status[hit & made$status == "open"] <- "cancelled"
  barred_ids <- function(status) request_ids(campaign, which(hit & made$status == status))
  warn_of_any(barred_ids("open"), "Barred pairs had requests, now cancelled: %s.")
  warn_of_any(barred_ids("answered"), "Barred pairs have labels; see withdraw_labels(): %s.")
  check_bars(campaign)
  campaign
}

# The bars of the oracles whom the campaign has, by their number.
standing_bars <- function(campaign) {
  bars <- campaign$barred %||% data.frame(row = integer(), oracle = character())
  bars$oracle <- match_text(bars$oracle, campaign$oracles$oracle)
  bars[!is.na(bars$oracle), ]
}

is_barred <- function(campaign, row, oracle) {
  key <- function(row, oracle) row * (nrow(campaign$oracles) + 1) + oracle
  bars <- standing_bars(campaign)
  key(row, oracle) %in% key(bars$row, bars$oracle)
}

item_names <- function(campaign, rows) {
  id <- campaign$id
  if (is.null(id)) sprintf("row %d", rows) else value_text(campaign$pool[[id]][rows])
}

# Every row of a marking job must have enough oracles that may mark it.
check_bars <- function(campaign) {
  if (is.null(campaign$barred) || is.null(campaign$labels_per_item)) {
    return(invisible())
  }
  campaign <- without_known_rows(campaign)
  active <- campaign$oracles$active
  rows <- campaign$design$usable
  per_row <- function(pairs) {
    tabulate(pairs$row[active[pairs$oracle] & first_of_pair(pairs)], nrow(campaign$design$x))[rows]
  }
  made <- standing_requests(campaign, FALSE)
  lacking <- labels_lacking(campaign)
  impossible <- lacking > sum(active) - per_row(made) & lacking <= sum(active) -
    per_row(made[made$live, ])
  if (any(impossible)) {
    stop_arg(
      "barred", "leaves too few oracles for %s each on: %s.",
      counted(campaign$labels_per_item, "label"),
      listing(item_names(campaign, rows[impossible]), most = 20L)
    )
  }
}
