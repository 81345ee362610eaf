# Numbers as people type them.

# `mark` is the decimal mark; the other may group thousands.
number_pattern <- function(mark) {
  sprintf(
    "^[-+]?(([0-9]++|[1-9][0-9]{0,2}([%s ][0-9]{3})+)([%s][0-9]*)?|[%s][0-9]+)([eE][-+]?[0-9]+)?$",
    setdiff(c(".", ","), mark), mark, mark
  )
}

# NA for text that is no number with this mark.
read_numbers <- function(text, mark) {
  text <- gsub("\u2212", "-", gsub("[\u00a0\u202f]", " ", text, perl = TRUE), fixed = TRUE)
  text[!grepl(number_pattern(mark), text, perl = TRUE)] <- NA
  grouping <- sprintf("[%s ]", setdiff(c(".", ","), mark))
  as.numeric(chartr(mark, ".", gsub(grouping, "", text, perl = TRUE)))
}

# A label such as "<0.5" gives its limit.
parse_labels <- function(text, usual, decimal, file, line) {
  point <- read_numbers(without_sign(text), ".")
  comma <- read_numbers(without_sign(text), ",")
  label <- ifelse(is.na(point), comma, point)
  bad <- which(text != "" & !(abs(label) <= largest_value) %in% TRUE)
  if (length(bad) > 0L) {
    others <- sprintf("\"%s\" on line %d", text_start(text[bad[-1L]]), line[bad[-1L]])
    stop_sheet(
      file, line[bad[1L]], "the label \"%s\" is not a number. Correct it, or leave it empty.%s%s",
      text_start(text[bad[1L]]), non_detect_note(text[bad[1L]]),
      if (length(others) > 0L) sprintf(" The same goes for %s.", listing(others, "", 100L)) else ""
    )
  }
  # "1,234" and "1.234" read either way. The sheet's other labels may settle it,
  # or else the usual mark for its separator.
  shown <- c(".", ",")[c(any(is.na(comma) & !is.na(point)), any(is.na(point) & !is.na(comma)))]
  for (i in which(point != comma)) {
    mark <- decimal %||% if (length(shown) < 2L) c(shown, usual)[1L]
    if (is.null(mark) || (is.null(decimal) && !grepl(mark, text[i], fixed = TRUE))) {
      stop_sheet(
        file, line[i], "the label \"%s\" may be %s or %s. Say which mark is `decimal`.",
        text_start(text[i]), format(point[i]), format(comma[i])
      )
    }
    label[i] <- if (mark == ".") point[i] else comma[i]
  }
  as.double(label)
}
