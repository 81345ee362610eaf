# Labels that the user has checked, and found right.

# Whether each of the data's `n` rows is one of them.
read_verified <- function(verified, data, n) {
  if (is.numeric(verified)) {
    refuse_first(
      !verified %in% seq_len(n), "verified",
      "must number rows of the data, from 1 to %d; it has %s.", n, as.character(verified)
    )
    return(seq_len(n) %in% verified)
  }
  checked <- read_key(verified, "verified", data, n)
  if (!is.logical(checked) && !(is.numeric(checked) && all(checked %in% c(0, 1, NA)))) {
    stop_arg("verified", "must be row numbers, a logical vector, or the name of a logical column.")
  }
  if (!is.null(dim(checked))) stop_arg("verified", "must have one value per row.")
  checked %in% TRUE
}
