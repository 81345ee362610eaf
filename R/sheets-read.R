#' @rdname write_label_sheets
#' @export
read_label_sheets <- function(files, ..., decimal = NULL) {
  check_dots(...)
  check_given(files)
  if (!is.character(files) || anyNA(files)) {
    stop_arg("files", "must be paths, not %s.", describe(files))
  }
  if (!is.null(decimal)) decimal <- check_choice(decimal, c(".", ","))
  files <- unlist(lapply(unname(files), function(path) {
    if (!dir.exists(path)) {
      return(path)
    }
    list.files(path, "[.]csv$", full.names = TRUE, ignore.case = TRUE)
  }))
  if (length(files) == 0L) stop_arg("files", "holds no sheet.")
  if (!all(file.exists(files))) {
    stop_arg("files", "names %s, which does not exist.", listing(files[!file.exists(files)], "\""))
  }
  do.call(rbind, lapply(unique(files), read_sheet, decimal))
}

sheet_place <- function(file, line) sprintf("\"%s\", line %d", file, line)

stop_sheet <- function(file, line, cause, ...) {
  stop_arg(
    "files", "cannot be used: in %s, %s", sheet_place(file, line), sprintf(cause, ...),
    fields = list(file = file, line = line)
  )
}

# The header's line, and the separator that it uses.
find_header <- function(lines, file) {
  for (sep in c(",", ";", "\t", "|")) {
    has <- function(name) {
      pattern <- sprintf("(^|[%s])[ \"']*%s[ \"']*([%s]|$)", sep, name, sep)
      grepl(pattern, lines, ignore.case = TRUE)
    }
    line <- which(has("request") & has("label"))[1L]
    if (!is.na(line)) {
      return(list(line = line, sep = sep))
    }
  }
  stop_sheet(file, 1L, paste(
    "no header follows with the columns `request` and `label`.",
    "Keep those names, and save the sheet as CSV (UTF-8)."
  ))
}

# All cells from the header down, as text, with the `line` on which each row
# starts. Ids and numbers are ASCII, so the file's encoding does not matter.
sheet_cells <- function(file) {
  lines <- blame("files", readLines(file, warn = FALSE, skipNul = TRUE), "could not be read")
  lines <- gsub("\ufeff|\u00a0|\u202f|\u200b", "", lines, useBytes = TRUE)
  lines <- gsub("\u2212", "-", lines, useBytes = TRUE)
  lines <- iconv(lines, "latin1", "ASCII", "?")
  header <- find_header(lines, file)
  lines <- lines[header$line:length(lines)]
  # Spare columns, so that a row with more cells than the header is still read.
  lines[1L] <- paste0(lines[1L], strrep(header$sep, 20L))
  refuse <- function(e) {
    stop_sheet(file, header$line, "the table below is malformed: %s", conditionMessage(e))
  }
  problem <- NULL
  cells <- withCallingHandlers(
    as.matrix(data.table::fread(
      text = c(lines, ""), sep = header$sep, header = FALSE, colClasses = "character", fill = TRUE,
      na.strings = NULL, skip = 0L, showProgress = FALSE, data.table = FALSE
    )),
    warning = function(w) {
      problem <<- w
      invokeRestart("muffleWarning")
    }, error = refuse
  )
  if (!is.null(problem)) refuse(problem)
  cells[is.na(cells)] <- ""
  spans <- 1L + rowSums(matrix(nchar(gsub("[^\n]", "", cells)), nrow(cells)))
  list(
    cells = trimws(cells, whitespace = "[[:space:]\"']"), sep = header$sep,
    line = as.integer(header$line + cumsum(spans) - spans), lines = lines, first = header$line
  )
}

read_sheet <- function(file, decimal) {
  sheet <- sheet_cells(file)
  names <- tolower(sheet$cells[1L, ])
  column <- function(name) {
    if (sum(names == name) != 1L) {
      stop_sheet(file, sheet$first, "there must be one `%s` column.", name)
    }
    sheet$cells[, names == name]
  }
  request <- tolower(column("request"))
  text <- column("label")
  text[text == "NA" | (request == "request" & tolower(text) == "label")] <- ""
  request[!grepl(sprintf("^%s$", request_pattern), request)] <- ""
  check_sheet_rows(sheet, request, text, match("label", names), file)
  used <- request != ""
  data.frame(
    request = request[used],
    label = parse_labels(text[used], sheet$sep, decimal, file, sheet$line[used]),
    file = rep(file, sum(used)), line = sheet$line[used], row.names = NULL
  )
}

# Faults that would lose a label, or cut it short, without a trace.
check_sheet_rows <- function(sheet, request, text, label_at, file) {
  refuse <- function(bad, cause) {
    if (any(bad)) stop_sheet(file, sheet$line[bad][1L], cause)
  }
  refuse(request == "" & text != "", "a label has no request id beside it.")
  if (sheet$cells[1L, label_at + 1L] == "") {
    refuse(
      request != "" & grepl("^[-+]?[0-9.]+$", sheet$cells[, label_at + 1L]),
      "a number stands to the right of the label. Is it misplaced, or cut off at a decimal comma?"
    )
  }
  opening <- sprintf("^\"?%s\"?[%s]", request_pattern, sheet$sep)
  starts <- grep(opening, sheet$lines, ignore.case = TRUE)
  missed <- setdiff(starts + sheet$first - 1L, sheet$line)
  if (length(missed) > 0L) {
    stop_sheet(file, missed[1L], "a request lies inside a quote that opens above it.")
  }
}

# `mark` is the decimal mark; the other may group thousands.
number_pattern <- function(mark) {
  sprintf(
    "^[-+]?(([0-9]+|[1-9][0-9]{0,2}([%s ][0-9]{3})+)([%s][0-9]*)?|[%s][0-9]+)([eE][-+]?[0-9]+)?$",
    setdiff(c(".", ","), mark), mark, mark
  )
}

parse_labels <- function(text, sep, decimal, file, line) {
  read_as <- function(mark) {
    plain <- chartr(mark, ".", gsub(sprintf("[%s ]", setdiff(c(".", ","), mark)), "", text))
    as.numeric(replace(plain, !grepl(number_pattern(mark), text), NA))
  }
  point <- read_as(".")
  comma <- read_as(",")
  label <- ifelse(is.na(point), comma, point)
  bad <- which(text != "" & !(abs(label) <= largest_value) %in% TRUE)[1L]
  if (!is.na(bad)) {
    stop_sheet(
      file, line[bad], "the label \"%s\" is not a number. Correct it, or leave it empty.", text[bad]
    )
  }
  # "1,234" and "1.234" read either way. The sheet's other labels may settle it,
  # or else the usual mark for its separator.
  shown <- c(".", ",")[c(any(is.na(comma) & !is.na(point)), any(is.na(point) & !is.na(comma)))]
  usual <- if (sep == ";") "," else "."
  for (i in which(point != comma)) {
    mark <- decimal %||% if (length(shown) < 2L) c(shown, usual)[1L]
    if (is.null(mark) || (is.null(decimal) && !grepl(mark, text[i], fixed = TRUE))) {
      stop_sheet(
        file, line[i], "the label \"%s\" may be %s or %s. Say which mark is `decimal`.",
        text[i], format(point[i]), format(comma[i])
      )
    }
    label[i] <- if (mark == ".") point[i] else comma[i]
  }
  as.double(label)
}
