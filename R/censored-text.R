# Labels that state a limit, such as "<0.5" or ">200". Each is read as that limit and a `side`,
# which is -1 if the reading lay below it, 1 if above, and 0 for a plain number.

limit_sign <- "^(<=?|>=?|\u2264|\u2265)[ \u00a0]*"

text_sides <- function(text) {
  grepl("^[>\u2265]", text, perl = TRUE) - grepl("^[<\u2264]", text, perl = TRUE)
}

without_sign <- function(text) sub(limit_sign, "", text, perl = TRUE)

side_signs <- function(side) c("<", "", ">")[side + 2]

censored_text <- function(value, side) {
  ifelse(is.na(value), NA_character_, paste0(side_signs(side), value))
}

# Whether a column is text of which some states a limit. Factors such as "<5", "5-9", ">9" are
# grades, so a factor must also be unordered and hold a plain number.
states_limits <- function(x) {
  if (!is_named_label(x) || is.ordered(x)) {
    return(FALSE)
  }
  text <- trim_text(as_utf8(unique(x)))
  number <- grepl("^[-+\u2212]?[0-9.,]+([eE][-+]?[0-9]+)?$", without_sign(text), perl = TRUE)
  limit <- text_sides(text) != 0
  any(number & limit) && (is.character(x) || any(number & !limit) && mean(number) > 0.5)
}

# The `value` and `side` of each text. `where` names its place for a refusal.
read_censored <- function(x, arg, where = paste("row", seq_along(x))) {
  if (!is_named_label(x)) {
    return(list(value = x, side = numeric(length(x))))
  }
  text <- trim_text(as_utf8(x))
  text[is.na(x) | text %in% "NA"] <- ""
  point <- read_numbers(without_sign(text), ".")
  comma <- read_numbers(without_sign(text), ",")
  bad <- text != "" & is.na(point) & is.na(comma)
  refuse_first(
    bad, arg, "has \"%s\" in %s, which is neither a number nor a limit.%s",
    text_start(encodeString(text)), where, non_detect_note(text)
  )
  # "1,234" reads either way, and is a decimal only if other labels have a decimal comma.
  marks <- c(any(is.na(comma) & !is.na(point)), any(is.na(point) & !is.na(comma)))
  commas <- identical(marks, c(FALSE, TRUE))
  refuse_first(
    point != comma & grepl(",", text, fixed = TRUE) != commas, arg,
    "has \"%s\" in %s, which may be %s or %s. Write all its labels with a decimal point.",
    text, where, point, comma
  )
  value <- ifelse(is.na(point) | commas & !is.na(comma), comma, point)
  list(value = as.double(value), side = as.double(text_sides(text)))
}

# For each text: what to do, if it is a non-detect without its limit.
non_detect_note <- function(text) {
  words <- "^<? *(n[./]?d[.]?|bdl|bql|blq|l?lo[dq]|m?dl|not detected|non-?detect)$"
  ifelse(
    grepl(words, trimws(text), ignore.case = TRUE, useBytes = TRUE),
    " A non-detect needs its limit: write it as in \"<0.5\".", ""
  )
}

# As label_matrix(), for a list of columns. The sides are the attribute `side`.
censored_matrix <- function(columns, arg) {
  read <- lapply(columns, read_censored, arg)
  values <- label_matrix(lapply(read, `[[`, "value"), arg)
  side <- unlist(lapply(read, `[[`, "side"), use.names = FALSE)
  structure(values, side = matrix(side, nrow(values)))
}

# A campaign keeps a label's limit as a number, and its sign in the column `censored`.
with_censored_column <- function(lines, where) {
  if (states_limits(lines$label)) {
    read <- read_censored(lines$label, "labels", where)
    lines[c("label", "censored")] <- list(read$value, side_signs(read$side))
  }
  lines
}

line_sides <- function(lines) {
  sign <- lines[["censored"]] %||% character(nrow(lines))
  (sign %in% ">") - (sign %in% "<")
}

# Whether each of a table's labels states a limit.
is_censored <- function(table) (table[["side"]] %||% numeric(length(table$value))) != 0

censored_note <- function(side) {
  if (any(side != 0)) {
    sprintf("Known only to lie beyond a stated limit: %s.", counted(sum(side != 0), "label"))
  }
}
