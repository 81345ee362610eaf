# Sheets as Excel workbooks.

need_package <- function(package, arg, version = "0.0") {
  if (!requireNamespace(package, quietly = TRUE) ||
        package_version(getNamespaceVersion(package)) < version) {
    stop_arg(
      arg, "involves a workbook, which needs the current %s: run install.packages(\"%s\"), %s",
      package, package, "and then restart R."
    )
  }
}

most_cell_characters <- 32767L
widest_column <- 80L
line_height <- 15

# In points, up to Excel's limit. Not every spreadsheet fits a row to its wrapped text.
row_heights <- function(texts) {
  lines <- lapply(texts, function(x) {
    breaks <- nchar(x) - nchar(gsub("\n", "", x, fixed = TRUE))
    breaks + ceiling(nchar(x, "width") / (widest_column - 3L))
  })
  pmin(line_height * do.call(pmax, c(unname(lines), 1, na.rm = TRUE)), 409)
}

# In a workbook, "_x0042_" stands for "B" unless its first underscore is itself escaped.
escaped_text <- function(x) {
  if (is.character(x)) gsub("_(?=x[0-9A-Fa-f]{4}_)", "_x005F_", x, perl = TRUE) else x
}

# Returns a function that writes some of the sheet's rows to a path.
workbook_writer <- function(sheet, ranges) {
  need_package("writexl", "format", "2.0.0")
  need_package("readxl", "format")
  longest <- vapply(sheet, function(x) {
    max(nchar(if (is.character(x)) x else signif(x, 10L), "width"), 0L, na.rm = TRUE)
  }, 0L)
  refuse_first(
    longest > most_cell_characters, "columns",
    "names `%s`, whose text is past the 32,767 characters of a workbook's cell.", names(sheet)
  )
  width <- pmin(pmax(longest, nchar(names(sheet), "width"), 8L) + 3L, widest_column)
  label <- length(sheet) - length(ranges) + seq_along(ranges)
  columns <- lapply(seq_along(sheet), function(j) {
    writexl::xl_col_spec(j, width = width[[j]], format = writexl::xl_format(
      writexl::xl_align(vertical = "top", wrap = TRUE),
      writexl::xl_num_format(if (is.character(sheet[[j]])) "@" else "General"),
      writexl::xl_protection(locked = !j %in% label)
    ))
  })
  validation <- function(column, range, n) {
    cells <- list(rows = seq_len(n), cols = column)
    if (is.character(range)) {
      rule <- "Choose a grade from the list, or leave the cell empty."
      listed <- sprintf("=grades!$A$2:$A$%d", length(range) + 1L)
      return(writexl::xl_validation(cells, "list", list = listed, error_message = rule))
    }
    ends <- pmin(pmax(range, -largest_value), largest_value)
    rule <- paste0(
      "Enter a number", if (is.finite(range[1L])) paste(" from", value_text(range[1L])),
      if (is.finite(range[2L])) paste(" up to", value_text(range[2L])), ", or leave the cell empty."
    )
    writexl::xl_validation(cells, "decimal", min = ends[1L], max = ends[2L], error_message = rule)
  }
  height <- row_heights(Filter(is.character, sheet))
  sheet <- setNames(lapply(sheet, escaped_text), escaped_text(names(sheet)))
  # A list within the validation itself could hold 255 characters, and would not stay text.
  grades <- lapply(utils::head(Filter(is.character, unname(ranges)), 1L), function(grade) {
    writexl::xl_sheet(
      data.frame(grade = escaped_text(grade)), view = writexl::xl_sheet_view(visible = FALSE),
      cols = writexl::xl_col_spec(1L, format = writexl::xl_num_format("@")), protect = TRUE
    )
  })
  names(grades) <- rep("grades", length(grades))
  function(rows, path) {
    if ((length(rows) + 1) * length(sheet) > most_workbook_cells) stop(workbook_limit_note)
    tall <- split(seq_along(rows), replace(height[rows], height[rows] == line_height, NA))
    writexl::write_xlsx(c(list(labels = writexl::xl_sheet(
      list2DF(lapply(sheet, `[`, rows)), cols = columns, freeze = "A2",
      rows = if (length(tall) > 0L) unname(Map(writexl::xl_row_spec, tall, as.double(names(tall)))),
      protect = list(format_columns = TRUE, format_rows = TRUE),
      validation = unname(Map(validation, label, ranges, length(rows)))
    )), grades), path)
    # The library does not report every failure to write.
    written <- tryCatch(readxl::read_xlsx(path, progress = FALSE)$request, error = identity)
    if (!identical(written, sheet$request[rows])) stop("it was cut short. Is the disk full?")
  }
}

is_workbook <- function(file) grepl("[.]xlsx$", file, ignore.case = TRUE)

# The cells as `text`, and the `number` of those that hold one. A date, a percentage or an error
# is text, and so cannot pass for a label. `stored` is the result of stored_cells().
worksheet_cells <- function(file, worksheet, stored) {
  cells <- readxl::read_xlsx(
    file, worksheet, readxl::cell_limits(c(1L, 1L), stored$last + 0:1),
    col_names = FALSE, col_types = "list", progress = FALSE, .name_repair = "minimal"
  )
  values <- unlist(cells, recursive = FALSE, use.names = FALSE)
  numeric <- vapply(values, is.numeric, NA)
  dated <- vapply(values, is.object, NA)
  number <- replace(rep(NA_real_, length(values)), numeric, unlist(values[numeric]))
  text <- value_text(number, exact = FALSE)
  text[dated] <- format(.POSIXct(as.double(unlist(values[dated])), "UTC"))
  text[!numeric & !dated] <- vapply(values[!numeric & !dated], as.character, "")
  percent <- intersect(stored$percent, which(numeric))
  text[percent] <- sprintf("%.15g%%", 100 * number[percent])
  number[percent] <- NA
  text[stored$failed] <- stored$error
  lapply(list(text = replace(text, is.na(text), ""), number = number), matrix, nrow(cells))
}

# A table for each worksheet that has the header, as read_table_labels() takes it.
workbook_tables <- function(file) {
  need_package("readxl", "files")
  need_package("xml2", "files")
  unreadable <- sprintf("has \"%s\", which could not be read as a workbook", file)
  worksheets <- blame("files", readxl::excel_sheets(file), unreadable)
  tables <- lapply(seq_along(worksheets), function(k) {
    place <- if (length(worksheets) > 1L) sprintf("%s [%s]", file, worksheets[k]) else file
    stored <- blame("files", stored_cells(file, k, place), unreadable)
    if (is.null(stored)) {
      return(NULL)
    }
    whole <- blame("files", worksheet_cells(file, k, stored), unreadable)
    top <- utils::head(whole$text, most_title_lines)
    top[nzchar(top)] <- tolower(trim_text(top[nzchar(top)]))
    first <- which(
      rowSums(top == "request") > 0L & rowSums(array(is_label_name(top), dim(top))) > 0L
    )[1L]
    if (is.na(first)) {
      check_split_columns(paste0(top[, 1L], ";"), place)
      if (any(is_request_id(top))) stop_sheet(place, 1L, no_header_note)
      return(NULL)
    }
    line <- first:nrow(whole$text)
    kept <- seq_len(min(max(which(top[first, ] != "")) + spare_columns, ncol(top)))
    list(
      cells = whole$text[line, kept, drop = FALSE], number = whole$number[line, kept, drop = FALSE],
      line = line, usual_mark = ".", place = place
    )
  })
  Filter(Negate(is.null), tables)
}
