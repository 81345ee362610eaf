#' Send and receive labels by spreadsheet
#'
#' `write_label_sheets()` writes each oracle a CSV file of its open requests: the
#' `request` id, the `columns` you name, and an empty `label`. Text that a
#' spreadsheet would run as a formula gets a leading apostrophe.
#' `read_label_sheets()` reads the filled sheets for [record_labels()].
#'
#' @section Sheets that come back:
#' Only the `request` and `label` columns are read. Rows may be sorted, removed
#' or blank, columns added or moved, the header in any case and below a title,
#' and the separator a comma, semicolon, tab or bar. Labels may have a decimal
#' comma. An empty label, or `NA`, leaves its request open.
#'
#' Anything ambiguous is an error that names the file and line: a label that is
#' not a number, a label without a request, or one such as `1,234` when the
#' sheet does not show whether that comma is a decimal mark. Save sheets as CSV;
#' workbooks and UTF-16 text are not read.
#'
#' @inheritParams request_labels
#' @param dir The folder for the sheets, which is created if needed. Each is
#'   named after its oracle.
#' @param columns The pool's columns that oracles see; `"row"` is the position.
#'   By default, only the campaign's `id`, or else the position.
#' @param overwrite Whether existing sheets may be replaced. Record their labels
#'   first.
#' @param files Paths of sheets, or of folders whose `.csv` files are sheets.
#' @param decimal The decimal mark, `"."` or `","`, for a sheet that leaves it
#'   open.
#' @return `write_label_sheets()` returns the paths, named by oracle, invisibly.
#'   `read_label_sheets()` returns a data frame of `request`, `label`, `file` and
#'   `line`.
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
write_label_sheets <- function(campaign, dir, columns = NULL, ..., overwrite = FALSE) {
  check_dots(...)
  open <- open_requests(campaign)
  check_string(dir)
  shown <- sheet_columns(campaign, columns %||% campaign$id %||% "row", open$row)
  sheet <- list2DF(c(list(request = open$request), shown, list(label = rep(NA, nrow(open)))))
  paths <- sheet_paths(campaign$oracles$oracle, dir)
  paths <- paths[names(paths) %in% open$oracle]
  if (!check_flag(overwrite) && any(file.exists(paths))) {
    stop_arg(
      "dir", "already has %s. Use another folder, or `overwrite = TRUE`.",
      listing(basename(paths[file.exists(paths)]))
    )
  }
  if (length(paths) == 0L) warn("No sheet was written: there are no open requests.")
  if (length(paths) > 0L) dir.create(dir, showWarnings = FALSE, recursive = TRUE)
  # Without a byte-order mark, spreadsheets misread anything beyond ASCII.
  text <- c(names(sheet), unlist(Filter(is.character, sheet)))
  bom <- any(grepl("[^\001-\177]", text, useBytes = TRUE))
  for (oracle in names(paths)) {
    blame(
      "dir",
      data.table::fwrite(
        sheet[open$oracle == oracle, ], paths[[oracle]], bom = bom, dec = ".", sep = ","
      ),
      "could not be written to"
    )
  }
  invisible(paths)
}

as_inert_text <- function(x) {
  x <- enc2utf8(as.character(x))
  active <- grepl("^[[:space:]]*[-=+@]|^[\t\r]", x, useBytes = TRUE)
  replace(x, active, paste0("'", x[active]))
}

sheet_columns <- function(campaign, columns, rows) {
  if (!is.character(columns)) stop_arg("columns", "must be names of the pool's columns.")
  pool <- as.data.frame(campaign$pool[rows, , drop = FALSE])
  if (!"row" %in% names(pool)) pool$row <- rows
  absent <- setdiff(columns, names(pool))
  if (length(absent) > 0L) {
    stop_arg("columns", "names %s, which the pool lacks.", listing(absent, "`"))
  }
  shown <- as.list(pool[unique(columns)])
  for (name in names(shown)) {
    if (tolower(trimws(name)) %in% c("request", "label")) {
      stop_arg("columns", "names `%s`, which the sheet needs for itself.", name)
    }
    if (!is.atomic(shown[[name]]) || NCOL(shown[[name]]) > 1L) {
      stop_arg("columns", "names `%s`, which has more than one value per row.", name)
    }
    if (!is.numeric(shown[[name]])) shown[[name]] <- as_inert_text(shown[[name]])
  }
  setNames(shown, as_inert_text(names(shown)))
}

# File names that are safe, and differ even where case is ignored.
sheet_paths <- function(oracles, dir) {
  stem <- substr(gsub("[^[:alnum:]_-]", "_", oracles), 1L, 100L)
  clash <- duplicated(tolower(stem))
  stem[clash] <- paste0(stem[clash], ".", which(clash))
  setNames(file.path(dir, paste0(stem, ".csv")), oracles)
}
