#' @rdname write_label_sheets
#' @export
read_label_sheets <- function(files, ..., decimal = NULL) {
  check_dots(...)
  check_given(files)
  if (!is.character(files) || anyNA(files)) {
    stop_arg("files", "must be paths, not %s.", describe(files))
  }
  if (!is.null(decimal)) decimal <- check_choice(decimal, c(".", ","))
  refuse_any(files[!file.exists(files)], "files", "names %s, which does not exist.", quote = "\"")
  found <- unique(as.character(unlist(lapply(files, function(path) {
    if (dir.exists(path)) list.files(path, full.names = TRUE) else path
  }))))
  # Excel keeps a lock file, ~$name, beside each workbook that is open.
  likely <- grepl("^(?!~[$]).*[.](csv|xlsx)$", basename(found), ignore.case = TRUE, perl = TRUE)
  sheets <- found[found %in% files | (likely & !dir.exists(found))]
  large <- vapply(sheets, too_large, NA)
  refuse_first(large, "files", "has \"%s\", but %s", sheets, size_limit_note)
  local_progress("Reading sheets", length(sheets))
  labels <- with_all_faults(seq_along(sheets), function(k) {
    show_progress(k - 1L)
    read_sheet(sheets[k], decimal)
  })
  unread <- setdiff(found, sheets[lengths(labels) > 0L])
  for (file in intersect(unread, files)) stop_sheet(file, 1L, no_header_note)
  if (length(unread) > 0L) {
    note <- paste(
      "Not read, as they are not .csv or .xlsx sheets with the columns `request` and `label`:",
      listing(basename(unread), "\"", 50L)
    )
    if (length(unread) == length(found)) stop_arg("files", "holds no sheet. %s.", note)
    warn("%s.", note)
  }
  if (length(found) == 0L) stop_arg("files", "holds no sheet.")
  blame("files", do.call(rbind, labels), "holds sheets with different criteria")
}

most_title_lines <- 200L
spare_columns <- 5L
most_sheet_bytes <- 50e6
size_limit_note <- "a sheet may not pass the limit of 50 MB, or 100 MB when unpacked."
no_header_note <- paste(
  "no header follows with the columns `request` and `label`.",
  "Keep those names, and save the sheet as CSV (UTF-8) or .xlsx."
)

too_large <- function(file) {
  unpacked <- function() tryCatch(sum(utils::unzip(file, list = TRUE)$Length), error = \(e) 0)
  file.size(file) > most_sheet_bytes || (is_workbook(file) && unpacked() > 2 * most_sheet_bytes)
}

sheet_place <- function(file, line) sprintf("\"%s\", line %d", file, line)

stop_sheet <- function(file, line, cause, ...) {
  stop_arg(
    "files", "cannot be used: in %s, %s", sheet_place(file, line), sprintf(cause, ...),
    fields = list(file = file, line = line)
  )
}

# As lapply(), but goes on after a refusal, and then raises the first with the messages of all.
with_all_faults <- function(x, f, ...) {
  found <- lapply(x, function(each) tryCatch(f(each, ...), labelwise_error = identity))
  faults <- Filter(function(each) inherits(each, "labelwise_error"), found)
  if (length(faults) > 0L) {
    faults[[1L]]$message <- paste(unique(vapply(faults, conditionMessage, "")), collapse = "\n")
    stop(faults[[1L]])
  }
  found
}

# A spreadsheet that expects semicolons puts each line of a comma sheet into one cell.
check_split_columns <- function(lines, file) {
  joined <- "^\\W*+request,[^;\t]*label(:[^;,\t]*)?\"?[;\t]"
  for (line in grep(joined, lines, ignore.case = TRUE, perl = TRUE)) {
    stop_sheet(file, line, paste(
      "all the sheet's columns are in one, as when a spreadsheet expects semicolons and finds",
      "commas. Split column A at its commas (Text to Columns), with the labels under `label`,",
      "or send sheets with `format = \"xlsx\"`."
    ))
  }
}

# NULL for a workbook that is no sheet.
read_sheet <- function(file, decimal) {
  tables <- if (is_workbook(file)) workbook_tables(file) else list(c(csv_table(file), place = file))
  do.call(rbind, with_all_faults(tables, read_table_labels, decimal))
}

# A table has the `cells` from the header down, as text; the `line` on which each row
# starts; its `place`; its `usual_mark` for decimals; and perhaps the cells' `number`.
read_table_labels <- function(table, decimal) {
  cells <- table$cells
  filled <- nzchar(cells)
  cells[filled] <- trim_text(cells[filled])
  names <- tolower(cells[1L, ])
  request_at <- which(names == "request")
  label_at <- which(is_label_name(names))
  graded <- any(grepl(grades_pattern, names[label_at]))
  label_at <- filled_columns(cells, names, label_at)
  criteria <- criterion_names(names[label_at])
  if (length(request_at) != 1L || length(label_at) == 0L || anyDuplicated(criteria)) {
    name <- if (length(request_at) != 1L) "request" else "label"
    stop_sheet(table$place, table$line[1L], "there must be one `%s` column.", name)
  }
  request <- tolower(cells[, request_at])
  used <- is_request_id(request)
  labels <- with_all_faults(label_at, function(at) {
    text <- cells[, at]
    text[text == "NA" | (request == "request" & tolower(text) == names[at])] <- ""
    check_sheet_rows(table, cells, used, text, at)
    if (graded) return(replace(text, text == "", NA)[used])
    label <- table$number[used, at] %||% rep(NA_real_, sum(used))
    typed <- is.na(label) | abs(label) > largest_value
    label[typed] <- parse_labels(
      text[used][typed], table$usual_mark, decimal, table$place, table$line[used][typed]
    )
    side <- text_sides(text[used])
    if (any(side != 0)) censored_text(label, side) else label
  })
  names(labels) <- criteria
  others <- setdiff(which(names != "" & !is_label_name(names)), request_at)
  list2DF(c(list(
    request = request[used], label = labels[[which.min(nzchar(names(labels)))]],
    file = rep(table$place, sum(used)), line = table$line[used],
    shown = pack_cells(cells[1L, others], cells[used, others, drop = FALSE])
  ), labels[nzchar(names(labels))]))
}

# A sheet in grades lists them in its header, as in "label: [one of F/D/C]". The reader then leaves
# that column as text, for record_labels() to check.
# read.csv() makes a dot of each space and sign.
grades_pattern <- " *\\[one of .*\\]$|[.][.]one[.]of[.].*[.]$"

# "label", or that of a criterion, in lower case.
is_label_name <- function(name) grepl("^label($|:|[.][.])", name)

criterion_names <- function(name) sub("^label[:.]?[ .]?", "", sub(grades_pattern, "", name))

# Those of the columns `at` that hold the labels. An empty one gives way to another for its
# criterion, as `sheet$label <- grades` adds one.
filled_columns <- function(cells, names, at) {
  empty <- colSums(cells[-1L, at, drop = FALSE] != "" & cells[-1L, at, drop = FALSE] != "NA") == 0L
  criteria <- criterion_names(names[at])
  at[!(empty & (criteria %in% criteria[!empty] | duplicated(criteria)))]
}

# Faults that would lose a label, or cut it short, without a trace.
check_sheet_rows <- function(table, cells, used, text, label_at) {
  refuse <- function(bad, cause) {
    if (any(bad)) stop_sheet(table$place, table$line[bad][1L], cause)
  }
  refuse(!used & text != "", "a label has no request id beside it.")
  stray <- grepl(request_pattern, cells[!used, ], ignore.case = TRUE, perl = TRUE)
  refuse(
    replace(logical(length(used)), !used, rowSums(matrix(stray, sum(!used))) > 0L),
    "a request id is not alone in its column. Has the line shifted, or another separator?"
  )
  beyond <- cells[, seq_len(ncol(cells)) > label_at & cells[1L, ] == "", drop = FALSE]
  number <- matrix(grepl("^[-+]?[0-9.,]+$", beyond, perl = TRUE), nrow(beyond))
  next_door <- cells[1L, label_at + 1L] == "" & number[, 1L]
  refuse(
    used & (next_door | (text == "" & rowSums(number) > 0L)),
    "a number stands to the right of the label. Is it misplaced, or cut off at a decimal comma?"
  )
}
