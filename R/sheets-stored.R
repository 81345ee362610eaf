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

workbook_xml <- function(bytes) {
  xml2::read_xml(if (length(bytes) > 0L) bytes else "<empty/>", options = c("NOBLANKS", "NONET"))
}

# The nodes along a path from the root, whatever their namespace. `%s` stands for a tag's name.
xml_nodes <- function(xml, path, ...) {
  tags <- as.list(sprintf("*[local-name() = '%s']", c(...)))
  xml2::xml_find_all(xml, do.call(sprintf, c(paste0("/*/", path), tags)), ns = character())
}

# The numbers of the cell styles that show a value times 100. Formats 9 and 10 are built in.
percent_styles <- function(file) {
  xml <- workbook_xml(workbook_part(file, "styles.xml"))
  own <- xml_nodes(xml, "%s/*", "numFmts")
  code <- gsub("\".*?\"|[\\\\_*].", "", xml2::xml_attr(own, "formatCode"))
  percent <- c(9L, 10L, xml2::xml_attr(own, "numFmtId")[grepl("%", code, fixed = TRUE)])
  which(xml2::xml_attr(xml_nodes(xml, "%s/*", "cellXfs"), "numFmtId") %in% percent) - 1L
}

worksheet_bytes <- function(file, k) {
  part <- function(name) workbook_xml(workbook_part(file, name))
  id <- xml2::xml_attr(xml_nodes(part("workbook.xml"), "%s/*", "sheets")[[k]], "id")
  links <- xml_nodes(part("workbook.xml.rels"), "%s", "Relationship")
  workbook_part(file, xml2::xml_attr(links, "Target")[xml2::xml_attr(links, "Id") == id])
}

# A row or cell that does not give its position follows the one before.
implied_positions <- function(given) {
  last <- cummax(seq_along(given) * !is.na(given))
  c(0L, given)[last + 1L] + seq_along(given) - last
}

# Of worksheet k: the `last` row and column with a value, and the places in a matrix of that many
# rows of the cells that show a `percent`, and of those that `failed` with an `error` or are a
# formula without its value. NULL if it is empty.
stored_cells <- function(file, k, place) {
  bytes <- worksheet_bytes(file, k)
  check <- function(cells, remedy = "Copy the marked rows to a new workbook.") {
    if (cells > most_workbook_cells) {
      stop_arg("files", "has \"%s\", but %s %s", place, workbook_limit_note, remedy)
    }
  }
  # A cell with a formula has six tags.
  check(length(grepRaw("<", bytes, fixed = TRUE, all = TRUE)) / 6)
  xml <- workbook_xml(bytes)
  cells <- function(test = "", ...) {
    xml_nodes(xml, paste0("%s/*/%s", test), "sheetData", "c", ...)
  }
  check(xml2::xml_find_num(xml, "count(/*/*[local-name() = 'sheetData']/*/*)", character()))
  # A formula that gave no text has an empty value, and any other must have one.
  unsolved <- cells("[%s and not(%s[. != '' or ../@t = 'str'])]", "f", "v")
  if (length(unsolved) > 0L) xml2::xml_set_attr(unsolved, "t", "e")
  all <- cells()
  filled <- which(xml2::xml_length(all) > 0L)
  if (length(filled) == 0L) {
    return(NULL)
  }
  rows <- xml_nodes(xml, "%s/*", "sheetData")
  count <- xml2::xml_length(rows)
  row <- rep(implied_positions(as.integer(xml2::xml_attr(rows, "r"))), count)[filled]
  names <- c(LETTERS, t(outer(c(LETTERS, t(outer(LETTERS, LETTERS, paste0))), LETTERS, paste0)))
  column <- match(sub("[0-9]+$", "", xml2::xml_attr(all, "r")), names)
  column <- implied_positions(replace(column, is.na(column) & sequence(count) == 1L, 1L))[filled]
  last <- c(max(row), max(column))
  check(prod(last), sprintf(
    "Its values reach row %d and column %s; delete any that are stray.", last[1L], names[last[2L]]
  ))
  all <- all[filled]
  at <- row + (column - 1L) * last[1L]
  failed <- which(xml2::xml_attr(all, "t") %in% "e")
  error <- vapply(all[failed], function(cell) {
    text <- xml2::xml_text(xml2::xml_children(cell))
    text <- setNames(text, xml2::xml_name(xml2::xml_children(cell)))
    if (isTRUE(nzchar(text["v"], TRUE))) text[["v"]] else paste0("=", text["f"])
  }, "")
  style <- as.integer(xml2::xml_attr(all, "s", default = "0"))
  percent <- at[style %in% percent_styles(file)]
  list(last = last, percent = percent, failed = at[failed], error = error)
}
