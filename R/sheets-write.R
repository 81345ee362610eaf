#' Send and receive labels by spreadsheet
#'
#' @description
#' `write_label_sheets()` writes each oracle a file of its open requests: the `request` id, the
#' `columns` you name, and an empty `label`. It writes all the sheets or none. `read_label_sheets()`
#' gives the labels of the filled sheets, of either format, for [record_labels()].
#'
#' Most calls need only `campaign`, `dir` and `columns` to write, and `files` to read.
#'
#' @details
#' With `criteria` there is a column for each, such as `label: style`, and `read_label_sheets()`
#' returns each under its name.
#'
#' @section Formats:
#' In a workbook, ids and text are text cells, and only the labels can be edited.
#' Those must be numbers in the campaign's `range`, or grades from a list on a hidden worksheet.
#' There is no password. Workbooks need the packages writexl, readxl and xml2.
#'
#' A CSV file is UTF-8. Where a spreadsheet could start a formula, whichever
#' separator it assumes, the text gets an apostrophe.
#'
#' @section Sheets that come back:
#' Rows may be sorted, removed or blank, columns added or moved, and the header in
#' any case and below a title. In a CSV file the separator may be a comma,
#' semicolon, tab or bar. Labels may have a decimal comma. An empty label, or `NA`,
#' leaves its request open.
#'
#' Anything ambiguous is an error that names the file and line: a label that is
#' not a number, a label without a request, or one such as `1,234` when the
#' sheet does not show whether that comma is a decimal mark. [record_labels()] also
#' refuses a line that shows another item than its request's. A cell that shows a percentage, a
#' date or an error such as `#N/A` is not a number, and nor is a formula that was saved without its
#' value. The error lists all such labels. A grade such as `1.0` or `2:1` is still recognised when a
#' spreadsheet has made a number or a time of it.
#'
#' Of a folder, the `.csv` and `.xlsx` files are read, and a warning names all else.
#' UTF-16 text is not read. The header must lie in the first 200 lines. A file may
#' hold 50 MB, and a workbook may unpack to 100 MB. A worksheet may store 500,000 cells, and
#' its values must lie within a rectangle of that many.
#'
#' @inheritParams request_labels
#' @param dir The folder for the sheets, which is created if needed. Each is
#'   named after its oracle.
#' @param columns The pool's columns that oracles see; `"row"` is the position.
#'   By default, only the campaign's `id`, or else the position.
#' @param format `"csv"` or `"xlsx"`.
#' @param overwrite Whether existing sheets may be replaced. Record their labels
#'   first.
#' @param files Paths of sheets, or of folders that hold them.
#' @param decimal The decimal mark, `"."` or `","`, for a sheet that leaves it
#'   open.
#' @return `write_label_sheets()` returns the paths, named by oracle, invisibly.
#'   `read_label_sheets()` returns a data frame of `request`, `label`, `file`,
#'   `line`, and what else was `shown` on that line. If a label states a limit, such as `<0.5`,
#'   `label` is text, which [record_labels()] and [oracle_fit()] take. A workbook's cells accept
#'   only numbers, so send CSV sheets where limits are expected.
#' @examples
#' campaign <- label_campaign(~ rm + lstat, housing, c("ann", "bob"))
#' campaign <- request_labels(campaign, n = 6)
#' files <- write_label_sheets(campaign, tempfile(), columns = c("row", "rm"))
#'
#' sheet <- read.csv(files[["ann"]])
#' sheet$label <- c(21.5, NA, 30)
#' write.csv2(sheet, files[["ann"]], row.names = FALSE, na = "")
#' record_labels(campaign, read_label_sheets(files))
#' @export
write_label_sheets <- function(campaign, dir, columns = NULL, ..., format = "csv",
                               overwrite = FALSE) {
  check_dots(...)
  campaign <- check_campaign(campaign)
  open <- sheet_requests(campaign)
  check_string(dir)
  format <- check_choice(format, c("csv", "xlsx"))
  shown <- sheet_columns(campaign, columns %||% campaign$id %||% "row", open$row)
  ranges <- lapply(campaign$criteria %||% list(campaign$range), function(x) campaign$grades %||% x)
  names(ranges) <- label_headers(campaign)
  # The empty cells of grades are text, or a spreadsheet would make a time of "2:1".
  empty <- lapply(ranges, function(x) x[rep(NA_integer_, nrow(open))])
  sheet <- c(list(request = open$request), shown, empty)
  oracles <- campaign$oracles$oracle
  lines <- split(seq_len(nrow(open)), factor(match(open$oracle, oracles), seq_along(oracles)))
  paths <- setNames(file.path(dir, paste0(sheet_stems(oracles), ".", format)), oracles)
  paths <- paths[lengths(lines) > 0L]
  lines <- lines[lengths(lines) > 0L]
  existing <- basename(paths[!check_flag(overwrite) & file.exists(paths)])
  refuse_any(existing, "dir", "already has %s. Use another folder, or `overwrite = TRUE`.")
  if (length(paths) == 0L) {
    warn("No sheet was written: there are no open requests.")
    return(invisible(paths))
  }
  write <- if (format == "csv") csv_writer(sheet) else workbook_writer(sheet, ranges)
  local_progress("Writing sheets", length(paths))
  write_all_or_none(paths, function(k, path) {
    show_progress(k - 1L)
    write(lines[[k]], path)
    if (too_large(path)) stop(size_limit_note, " Show fewer `columns`.")
  })
  invisible(paths)
}

# The headers of a sheet's columns of labels, which list any grades.
label_headers <- function(campaign) {
  criteria <- names(campaign$criteria)
  headers <- if (is.null(criteria)) "label" else paste("label:", criteria)
  if (is.null(campaign$grades)) {
    return(headers)
  }
  grades <- paste(campaign$grades, collapse = "/")
  sprintf("%s [one of %s]", sub("^label$", "label:", headers), grades)
}

# The pool's columns at these rows, with their position as `row`.
pool_columns <- function(campaign, rows) {
  pool <- as.list(as.data.frame(campaign$pool[rows, , drop = FALSE]))
  if (!"row" %in% names(pool)) pool$row <- rows
  setNames(pool, as_utf8(names(pool)))
}

is_one_column <- function(x) is.atomic(x) && NCOL(x) == 1L

# Each column is text, or numbers that a spreadsheet can hold.
sheet_columns <- function(campaign, columns, rows) {
  if (!is.character(columns)) stop_arg("columns", "must be names of the pool's columns.")
  columns <- unique(as_utf8(columns))
  pool <- pool_columns(campaign, rows)
  absent <- setdiff(columns, names(pool))
  refuse_any(absent, "columns", "names %s, which the pool lacks.", quote = "`")
  Map(function(name, x) {
    if (tolower(trimws(name)) == "request" || is_label_name(tolower(trimws(name)))) {
      stop_arg("columns", "names `%s`, which the sheet needs for itself.", name)
    }
    if (!is_one_column(x)) {
      stop_arg("columns", "names `%s`, which has more than one value per row.", name)
    }
    measured <- is_plain_number(x) && !name %in% as_utf8(campaign$id) &&
      all(abs(x) < 1e15, na.rm = TRUE)
    if (measured) as.double(unclass(x)) else value_text(x)
  }, columns, pool[columns])
}

# File names that every system allows, and that differ even where case is ignored.
sheet_stems <- function(oracles) {
  stem <- substr(gsub("[^\\p{L}\\p{M}\\p{N}_-]", "_", as_utf8(oracles), perl = TRUE), 1L, 100L)
  long <- nchar(stem, "bytes") > 240L
  stem[long] <- substr(stem[long], 1L, 60L)
  stem <- iconv(stem, "UTF-8", "", sub = "_")
  stem <- sub("^(con|prn|aux|nul|com[0-9]|lpt[0-9])$", "\\1_", stem, ignore.case = TRUE)
  clash <- duplicated(tolower(stem))
  replace(stem, clash, paste0(stem[clash], ".", which(clash)))
}

# `write(k, path)` makes file k. The files are made aside and then moved into place;
# if a step fails, the files that they replaced move back.
write_all_or_none <- function(paths, write) {
  aside <- tempfile(".labelwise", dirname(paths[1L]))
  new <- file.path(aside, basename(paths))
  old <- paste0(new, ".old")
  moved <- integer()
  on.exit({
    unlink(paths[moved], expand = FALSE)
    file.rename(old[file.exists(old)], paths[file.exists(old)])
    unlink(aside, recursive = TRUE, expand = FALSE)
  })
  attempt <- function(k, code) {
    problem <- tryCatch(is.null(code), error = identity, warning = identity)
    if (inherits(problem, "condition")) {
      stop_arg(
        "dir", "could not be written to, so no sheet was written. For \"%s\": %s",
        basename(paths[k]), conditionMessage(problem)
      )
    }
  }
  attempt(1L, dir.create(aside, recursive = TRUE))
  for (k in seq_along(paths)) attempt(k, write(k, new[k]))
  for (k in seq_along(paths)) {
    attempt(k, {
      if (dir.exists(paths[k])) stop("a folder has that name.")
      if (file.exists(paths[k])) file.rename(paths[k], old[k])
      file.rename(new[k], paths[k])
      moved[k] <- k
    })
  }
  on.exit(unlink(aside, recursive = TRUE, expand = FALSE))
}
