# Sheets as CSV files.

# A spreadsheet that assumes another separator starts a cell after it, quoted or not.
as_inert_text <- function(x) {
  active <- "(^|[;|\t\r\n])(?=[ \"]*+[-=+@])|^(?=[\t\r])"
  text <- !grepl("^-[0-9.]+$", x, perl = TRUE)
  replace(x, text, gsub(active, "\\1'", x[text], perl = TRUE))
}

csv_cells <- function(x) {
  text <- if (is.character(x)) as_inert_text(x) else value_text(x, exact = FALSE)
  quoted <- grepl("[,;|\t\r\n\"]", text, perl = TRUE)
  text[quoted] <- paste0("\"", gsub("\"", "\"\"", text[quoted], fixed = TRUE), "\"")
  replace(text, is.na(text), "")
}

# Returns a function that writes some of the sheet's rows to a path.
csv_writer <- function(sheet) {
  header <- paste(csv_cells(names(sheet)), collapse = ",")
  lines <- do.call(paste, c(unname(lapply(sheet, csv_cells)), sep = ","))
  # Without a byte-order mark, spreadsheets misread anything beyond ASCII.
  if (any(grepl("[^\001-\177]", c(header, lines), useBytes = TRUE))) {
    header <- paste0("\ufeff", header)
  }
  function(rows, path) {
    bytes <- charToRaw(paste0(c(header, lines[rows]), "\n", collapse = ""))
    writeBin(bytes, path)
    if (file.size(path) != length(bytes)) stop("it was cut short. Is the disk full?")
  }
}

# The header's line, and the separator that it uses.
find_header <- function(lines, file) {
  lines <- utils::head(lines, most_title_lines)
  check_split_columns(lines, file)
  for (sep in c(",", ";", "\t", "|")) {
    has <- function(name) {
      blank <- "[ \"'\u00a0\u202f\u200b\ufeff]*+"
      pattern <- sprintf("(^|[%s])%s%s%s([%s]|$)", sep, blank, name, blank, sep)
      grepl(pattern, lines, ignore.case = TRUE, perl = TRUE)
    }
    line <- which(has("request") & has(sprintf("label((:|[.][.])[^%s]*)?", sep)))[1L]
    if (!is.na(line)) {
      return(list(line = line, sep = sep))
    }
  }
  stop_sheet(file, 1L, no_header_note)
}

# scan() opens a quote anywhere, but one that does not enclose its cell is text, as in
# `5" nail`. It becomes an apostrophe.
without_stray_quotes <- function(text, sep) {
  enclosed <- sprintf("(?<![^%s\n]) *+\"(?:[^\"]++|\"\")*+\"", sep)
  gsub(paste0(enclosed, "(*SKIP)(*FAIL)|\""), "'", text, perl = TRUE, useBytes = TRUE)
}

# A table, as read_table_labels() takes it. Request ids and numbers are ASCII, so a
# file in another encoding loses nothing that matters.
csv_table <- function(file) {
  lines <- blame("files", readLines(file, warn = FALSE, skipNul = TRUE), "could not be read")
  lines <- iconv(lines, "UTF-8", "UTF-8", sub = "byte")
  header <- find_header(lines, file)
  sep <- header$sep
  lines <- lines[header$line:length(lines)]
  width <- max(which(nzchar(strsplit(lines[1L], sep, fixed = TRUE)[[1L]]))) + spare_columns
  if (as.double(length(lines)) * width > 2e7) {
    stop_arg("files", "has \"%s\", which is past the limit of 20 million cells.", file)
  }
  bytes <- charToRaw(without_stray_quotes(paste0(lines, "\n", collapse = ""), sep))
  text <- rawConnection(bytes)
  on.exit(close(text))
  columns <- scan(
    text, rep(list(""), width), sep = sep, quote = "\"", na.strings = character(), fill = TRUE,
    flush = TRUE, blank.lines.skip = FALSE, quiet = TRUE, encoding = "UTF-8"
  )
  cells <- do.call(cbind, columns)
  breaks <- nchar(cells, "bytes") - nchar(gsub("\n", "", cells, fixed = TRUE), "bytes")
  spans <- 1L + rowSums(matrix(breaks, nrow(cells)))
  line <- as.integer(header$line + cumsum(spans) - spans)
  check_open_quotes(lines, line, sep, file)
  list(cells = cells, line = line, usual_mark = if (sep == ";") "," else ".")
}

# A quote that is left open takes in the lines below, up to the next quote.
check_open_quotes <- function(lines, starts, sep, file) {
  cell <- sprintf("(^|[%s])[ \"]*+%s[ \"]*+([%s]|$)", sep, request_pattern, sep)
  holding <- grep(cell, lines, ignore.case = TRUE, perl = TRUE) + starts[1L] - 1L
  row <- findInterval(holding, starts)
  hidden <- which(duplicated(row))[1L]
  if (!is.na(hidden)) {
    stop_sheet(
      file, starts[row[hidden]],
      "a cell is not closed, so the request on line %d lies in its quote.", holding[hidden]
    )
  }
}
