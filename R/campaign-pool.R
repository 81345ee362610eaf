# Items that come late or are withdrawn, and oracles who have left.

# Request ids rest on rows, so the earlier items keep theirs. The formula's functions are in `env`.
with_late_items <- function(campaign, pool, env) {
  check_pool(pool)
  if (!is.matrix(campaign$pool)) pool <- as.data.frame(pool)
  old <- seq_len(nrow(campaign$pool))
  id <- campaign$id
  if (is.null(id)) {
    cells <- function(x) c(as.matrix(x[old, colnames(campaign$pool) %||% TRUE, drop = FALSE]))
    kept <- nrow(pool) >= length(old) && all(colnames(campaign$pool) %in% colnames(pool))
    if (!kept || !isTRUE(all.equal(cells(pool), cells(campaign$pool)))) {
      stop_arg("pool", "must start with the earlier rows, unchanged, as the campaign has no `id`.")
    }
  } else {
    check_id(id, pool)
    at <- match(value_text(campaign$pool[[id]]), value_text(pool[[id]]))
    refuse_any(
      item_names(campaign, old[is.na(at)]),
      "pool", "lacks the earlier items %s. Give the whole pool; `withdraw` takes items out."
    )
    if (any(at != old)) warn("Earlier items keep their rows, so marks will not be in this order.")
    pool <- pool[c(at, setdiff(seq_len(nrow(pool)), at)), , drop = FALSE]
  }
  blueprint <- campaign$design$blueprint
  if (!is.null(blueprint$terms)) environment(blueprint$terms) <- env
  new <- new_matrix(blueprint, pool, "pool")
  lost <- c(new$incomplete, which(!is.finite(new$offset)))
  campaign$pool <- pool
  campaign$design[c("x", "offset")] <- new[c("x", "offset")]
  campaign$design$usable <- setdiff(seq_len(nrow(pool)), lost)
  check_usable(campaign$requests$row, campaign$design, "pool")
  campaign$design$usable <- setdiff(campaign$design$usable, campaign$withdrawn)
  read_labels_per_item(campaign$labels_per_item, campaign)
  if (!is.null(campaign$known_from)) {
    return(with_known_values(campaign, campaign$known_from))
  }
  campaign$truth <- campaign$truth[match(seq_len(nrow(pool)), old), , drop = FALSE]
  campaign
}

without_items <- function(campaign, items) {
  if (!is.atomic(items)) stop_arg("withdraw", "must be ids or rows, not %s.", describe(items))
  rows <- if (is.null(campaign$id)) {
    check_rows(items, nrow(campaign$pool), "withdraw")
  } else {
    where <- paste("entry", seq_along(items))
    named_rows(campaign, setNames(list(items), campaign$id), where, "withdraw")
  }
  campaign$withdrawn <- sort(union(campaign$withdrawn, rows))
  campaign$design$usable <- setdiff(campaign$design$usable, rows)
  if (length(campaign$design$usable) == 0L) stop_arg("withdraw", "would leave no item.")
  made <- campaign$requests
  campaign$requests$status[made$status == "open" & made$row %in% rows] <- "cancelled"
  campaign
}

# The open requests that go out on sheets.
sheet_requests <- function(campaign) {
  open <- open_requests(campaign)
  left <- !open$oracle %in% campaign$oracles$oracle[campaign$oracles$active]
  warn_of_any(
    unique(open$oracle[left]),
    "Oracles who have left get no sheet: %s. cancel_requests(oracles = ) frees their %s.",
    counted(sum(left), "open request"), quote = "\""
  )
  open[!left, ]
}
