`%||%` <- function(x, y) if (is.null(x)) y else x # nolint: object_name_linter.

positive_or <- function(x, otherwise) if (isTRUE(x > 0)) x else otherwise

clamp <- function(x, ends) pmin(pmax(x, ends[1L]), ends[2L])

# Its multiples, less their whole parts, fill the unit interval evenly.
golden_ratio <- 1.618033988749895

# `count` of the positions 1 to n, or all of them.
evenly_spaced <- function(n, count) ceiling((seq_len(min(count, n)) - 0.5) * n / min(count, n))

# Without a copy where `rows` are all of them.
take_rows <- function(x, rows) if (identical(rows, seq_len(nrow(x)))) x else x[rows, , drop = FALSE]

# The places in the ascending vector `rows` of those of `wanted` that are there.
positions_in <- function(rows, wanted) {
  wanted <- unique(wanted)
  at <- if (length(wanted) > 0L) findInterval(wanted, rows) else integer()
  at[at > 0L & rows[pmax(at, 1L)] == wanted]
}
