# The "prediction" rule, for select_rows(), active_lm() and campaigns alike.

# One oracle whose noise equals the model's; see src/select/greedy.h.
lone_oracle <- list(model_var = 0.5, bend = 0.5, precision = 2, to_share = 0)

# The same, where a row's repeats are separate runs: they share its bend, and none of their noise.
repeating_oracle <- list(model_var = 0, bend = 0.5, precision = 1, to_share = 0)

# The requests of that oracle, who has given the rows `labelled` and failed on the rows `lost`.
lone_requests <- function(labelled, lost = NULL, replace = FALSE) {
  if (replace) {
    precision <- rep(c(1, 0), c(length(labelled), length(lost)))
    rows <- c(labelled, lost)
    return(list(row = rows, oracle = rep(1L, length(rows)), precision = precision, replace = TRUE))
  }
  rows <- union(labelled, lost)
  list(row = rows, oracle = rep(1L, length(rows)), precision = 2 * (rows %in% labelled))
}

# What the greedy driver takes: the requests `made` that are `kept`, by their places among the
# candidate `rows`, and then one for each entry of `oracle`.
rule_requests <- function(made, kept, rows, oracle) {
  list(
    row = c(match(made$row[kept], rows), rep(1L, length(oracle))),
    oracle = c(made$oracle[kept], oracle), precision = made$precision[kept],
    replace = isTRUE(made[["replace"]])
  )
}

# The shortlist with the `asked` rows, and enough others for n picks.
candidate_rows <- function(shortlist, n, asked) {
  extra <- setdiff(asked, shortlist$rows)
  lacking <- 2 * n - sum(!shortlist$rows %in% asked)
  if (lacking > 0) {
    spare <- setdiff(shortlist$by_leverage, c(shortlist$rows, asked))
    extra <- c(extra, spare[evenly_spaced(length(spare), lacking)])
  }
  described <- shortlist$described
  if (length(extra) > 0L) {
    more <- describe_rows(shortlist$model, shortlist$x[extra, , drop = FALSE])
    described <- Map(function(a, b) if (is.matrix(a)) rbind(a, b) else c(a, b), described, more)
  }
  c(described, shortlist$model[c("bandwidth", "amplitude")], list(rows = c(shortlist$rows, extra)))
}

# A row for each entry of `oracle`, or NA where that oracle has had them all.
# `made` lists earlier requests: their `row`, `oracle` and label's `precision`.
select_prediction <- function(shortlist, oracle, made, noise = lone_oracle) {
  picks <- rep(NA_integer_, length(oracle))
  # Strays that are needed for full rank follow the other rows that are.
  needed <- setdiff(shortlist$needed, made$row)
  at <- max(ncol(shortlist$model$map) - sum(made$precision > 0), 0L) + seq_along(needed)
  picks[at[at <= length(picks)]] <- needed[at <= length(picks)]

  free <- which(is.na(picks))
  usable <- shortlist$usable[positions_in(shortlist$usable, made$row)]
  known <- made$row %in% setdiff(usable, shortlist$strays)
  distinct <- min(length(free), if (isTRUE(made[["replace"]])) shortlist_rows %/% 2L)
  candidates <- candidate_rows(shortlist, distinct, made$row[known])
  requests <- rule_requests(made, known, candidates$rows, oracle[free])
  chosen <- .Call(C_select_for_line, candidates, noise, requests)$picks
  picks[free] <- c(NA, candidates$rows)[chosen + 1L]

  for (k in unique(oracle[is.na(picks)])) {
    empty <- which(is.na(picks) & oracle == k)
    picks[empty] <- if (requests$replace) {
      rep_len(setdiff(shortlist$strays, made$row[made$precision == 0]), length(empty))
    } else {
      closed <- c(made$row[made$oracle == k], picks[oracle == k])
      setdiff(shortlist$strays, closed)[seq_along(empty)]
    }
  }
  picks
}

# A pick costs a pass over the candidates, of which there are twice the picks. So past `size`
# picks the rest come in batches, each from its own slice of the pool, and time grows in
# proportion. Each batch is a good design by itself.
select_in_batches <- function(shortlist, n, made, size = 2000L) {
  picks <- select_prediction(shortlist, rep(1L, min(n, size)), made)
  if (n <= size) {
    return(picks)
  }
  open <- setdiff(shortlist$by_leverage, c(made$row, picks))
  wanted <- min(n - size, length(open))
  slices <- split(open, seq_along(open) %% max(ceiling(wanted / size), 1))
  counts <- diff(c(0, round(cumsum(lengths(slices)) * wanted / length(open))))
  later <- Map(function(rows, count) {
    rows <- rows[evenly_spaced(length(rows), 2L * size)]
    slice <- replace(shortlist, c("rows", "by_leverage", "needed", "described"), list(
      rows, rows, integer(), describe_rows(shortlist$model, shortlist$x[rows, , drop = FALSE])
    ))
    select_prediction(slice, rep(1L, count), lone_requests(integer()))
  }, slices, counts)
  strays <- setdiff(shortlist$strays, c(made$row, picks))
  c(picks, unlist(later, use.names = FALSE), strays)[seq_len(n)]
}
