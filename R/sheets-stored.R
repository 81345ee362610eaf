# What readxl does not tell of a worksheet: its size before it is read, and which of its cells
# show a percentage or an error. The parts of a workbook are those of ECMA-376.

most_workbook_cells <- 5e5
workbook_limit_note <- "a worksheet may not pass the limit of 500,000 cells, empty ones included."

# The bytes of the first part whose name ends thus; none if there is no such part.
workbook_part <- function(file, ending) {
  parts <- utils::unzip(file, list = TRUE)
  at <- which(endsWith(paste0("/", parts$Name), sub("^[./]*", "/", ending)))[1L]
  if (is.na(at)) {
    return(raw())
  }
  part <- unz(file, parts$Name[at], "rb")
  on.exit(close(part))
  readBin(part, "raw", parts$Length[at])
}

# The opening tags of these names, without their prefix. Each ends with the value that it holds,
# or at least with the start of its first child.
xml_tags <- function(bytes, names) {
  xml <- rawToChar(bytes)
  Encoding(xml) <- "bytes"
  pattern <- paste0(
    "<(?:\\w+:)?\\K(?:", names, ")(?=[\\s/>])(?:[^>\"]++|\"[^\"]*+\")*+>",
    "(?:(?<!/>)\\s*+(?:<(?:\\w+:)?f\\b[^>]*+>(?:[^<]*+</[\\w:]++>)?\\s*+)?",
    "<(?:\\w+:)?(?:v|is)\\b[^>]*+>[^<]*+)?"
  )
  at <- gregexpr(pattern, xml, perl = TRUE, useBytes = TRUE)[[1L]]
  substring(xml, at, at + attr(at, "match.length") - 1L)[at > 0L]
}

# The match of `pattern` in each text, or NA.
first_match <- function(x, pattern) {
  at <- regexpr(pattern, x, perl = TRUE, useBytes = TRUE)
  replace(substring(x, at, at + attr(at, "match.length") - 1L), at < 0L, NA)
}

xml_attribute <- function(tags, name) {
  first_match(tags, sprintf("\\s%s\\s*=\\s*([\"'])\\K.*?(?=\\1)", name))
}

# The numbers of the cell styles that show a value times 100. Formats 9 and 10 are built in.
percent_styles <- function(file) {
  tags <- xml_tags(workbook_part(file, "styles.xml"), "numFmt|cellXfs|xf")
  format <- xml_attribute(tags, "numFmtId")
  code <- gsub("&quot;.*?&quot;|[\\\\_*].", "", xml_attribute(tags, "formatCode"), useBytes = TRUE)
  styles <- startsWith(tags, "xf") & cumsum(startsWith(tags, "cellXfs")) > 0L
  which(format[styles] %in% c(9L, 10L, format[grepl("%", code, useBytes = TRUE)])) - 1L
}

# A row or cell that does not give its position follows the one before.
implied_positions <- function(given) {
  last <- cummax(seq_along(given) * !is.na(given))
  c(0L, given)[last + 1L] + seq_along(given) - last
}

# Of worksheet k: the `last` row and column with a value, and the places in a matrix of that many
# rows of the cells that show a `percent`, and of those that `failed` with an `error`.
# NULL if it is empty.
stored_cells <- function(file, k, place) {
  id <- xml_attribute(xml_tags(workbook_part(file, "workbook.xml"), "sheet")[k], "\\w+:id")
  links <- xml_tags(workbook_part(file, "workbook.xml.rels"), "Relationship")
  bytes <- workbook_part(file, xml_attribute(links, "Target")[xml_attribute(links, "Id") == id])
  check <- function(cells, remedy = "Copy the marked rows to a new workbook.") {
    if (cells > most_workbook_cells) {
      stop_arg("files", "has \"%s\", but %s %s", place, workbook_limit_note, remedy)
    }
  }
  # A cell with a formula has six tags.
  check(length(grepRaw("<", bytes, fixed = TRUE, all = TRUE)) / 6)
  tags <- xml_tags(bytes, "row|c")
  is_row <- startsWith(tags, "row")
  check(sum(!is_row))
  filled <- which(!is_row & grepl("<", tags, fixed = TRUE, useBytes = TRUE))
  if (length(filled) == 0L) {
    return(NULL)
  }
  position <- xml_attribute(tags, "r")
  row <- implied_positions(as.integer(position[is_row]))[cumsum(is_row)[filled]]
  names <- c(LETTERS, t(outer(c(LETTERS, t(outer(LETTERS, LETTERS, paste0))), LETTERS, paste0)))
  column <- match(first_match(position, "^[A-Z]+"), names)
  column <- implied_positions(replace(column, is_row, 0L))[filled]
  last <- c(max(row), max(column))
  check(prod(last), sprintf(
    "Its values reach row %d and column %s; delete any that are stray.", last[1L], names[last[2L]]
  ))
  tags <- tags[filled]
  at <- row + (column - 1L) * last[1L]
  failed <- xml_attribute(tags, "t") %in% "e"
  style <- as.integer(xml_attribute(tags, "s"))
  list(
    last = last, percent = at[replace(style, is.na(style), 0L) %in% percent_styles(file)],
    failed = at[failed], error = iconv(sub(".*>", "", tags[failed]), "UTF-8", "UTF-8", "?")
  )
}
