# Users' values as text, the same in every locale.

# Outside a UTF-8 locale R does not know that typed or read text is UTF-8.
as_utf8 <- function(x) {
  x <- as.character(x)
  unmarked <- Encoding(x) == "unknown" & validUTF8(x)
  if (any(unmarked)) Encoding(x[unmarked]) <- "UTF-8"
  enc2utf8(x)
}

match_text <- function(x, table) match(as_utf8(x), as_utf8(table))

is_plain_number <- function(x) is.numeric(x) && !inherits(x, "integer64")

# Whole numbers keep every digit. Others keep 15, or with `exact` all that they need.
value_text <- function(x, exact = TRUE) {
  if (!is_plain_number(x)) {
    return(as_utf8(x))
  }
  x <- as.double(unclass(x))
  text <- rep(NA_character_, length(x))
  whole <- which(x == round(x) & abs(x) < 1e21)
  text[whole] <- sprintf("%.0f", x[whole] + 0)
  rest <- which(is.na(text) & !is.na(x))
  text[rest] <- sprintf("%.15g", x[rest])
  rounded <- rest[exact & as.double(text[rest]) != x[rest]]
  replace(text, rounded, sprintf("%.17g", x[rounded]))
}

# For messages.
text_start <- function(x, most = 40L) {
  ifelse(nchar(x) > most, paste0(substr(x, 1L, most), "..."), x)
}

# Invisible characters count as space. The look-behind keeps the time linear.
trim_text <- function(x) {
  blank <- "[\\s\u00a0\u202f\u200b\ufeff\"']"
  gsub(sprintf("^%s++|(?<!%s)%s++$", blank, blank, blank), "", x, perl = TRUE)
}

# Ids as text, so that they match however they were given: 100000 is not written as "1e+05".
id_text <- function(x) {
  text <- as.character(x)
  if (is.double(x) && !is.object(x)) {
    whole <- which(x == round(x) & abs(x) < 1e15)
    text[whole] <- sprintf("%.0f", x[whole] + 0)
  }
  text
}
