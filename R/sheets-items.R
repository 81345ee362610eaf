# Does each line of a sheet still show the item of its request? Sorting some columns
# without the others puts labels beside the wrong requests.

# A cell as it is compared: on one line, without quotes, and only the ends of a long one.
comparable_text <- function(x) {
  x <- replace(x, is.na(x), "")
  x <- trim_text(gsub("[\\x01-\\x20]++", " ", gsub("[\"']", "", x, perl = TRUE), perl = TRUE))
  long <- which(nchar(x) > 200L)
  replace(x, long, paste(substr(x[long], 1L, 100L), substring(x[long], nchar(x[long]) - 98L)))
}

packed_name <- function(name) gsub(": ", ":", comparable_text(name), fixed = TRUE)

# Each row of `cells` as one string of "name: value", parted by tabs.
pack_cells <- function(names, cells) {
  parts <- lapply(seq_along(names), function(j) {
    sprintf("%s: %s", packed_name(names[j]), comparable_text(cells[, j]))
  })
  if (length(parts) == 0L) character(nrow(cells)) else do.call(paste, c(parts, sep = "\t"))
}

# Returns a function that gives the cells under a name; "" on lines that have none.
unpack_cells <- function(packed) {
  cells <- strsplit(as_utf8(packed), "\t", fixed = TRUE)
  line <- rep(seq_along(cells), lengths(cells))
  cells <- as.character(unlist(cells))
  end <- regexpr(": ", cells, fixed = TRUE)
  names <- tolower(substr(cells, 1L, end - 1L))
  function(name) {
    at <- rev(which(names == tolower(packed_name(name))))
    replace(character(length(packed)), line[at], substring(cells[at], end[at] + 2L))
  }
}

# A spreadsheet keeps 15 digits, and fewer where it shows an exponent.
same_number <- function(cell, value) {
  mantissa <- nchar(gsub("[eE].*|[^0-9]", "", cell))
  exponent <- grepl("[0-9][eE][-+]", cell)
  kept <- ifelse(exponent, pmin(mantissa, 15L), 15L)
  unit <- 10^(floor(log10(abs(value))) + 1 - kept)
  close <- function(number) {
    number == value | abs(number - value) < unit * ifelse(kept < 15L, 0.5001, 1) &
      (exponent | abs(value) < 1e15 | number == read_numbers(sprintf("%.15g", number), "."))
  }
  (close(read_numbers(cell, ".")) | close(read_numbers(cell, ","))) %in% TRUE
}

without_unit <- function(x) gsub(" ?[$%\u00a3\u00a5\u20ac] ?", "", x, perl = TRUE)

# "$5" comes back as "$5.00" or 5, and "50%" as "50.00%" or 0.5.
same_amount <- function(cell, own) {
  unit <- function(x) gsub("[-+0-9.,eE ]", "", x, perl = TRUE)
  per <- ifelse(unit(own) == "%" & unit(cell) == "", 100, 1)
  shown <- without_unit(cell)
  same <- function(mark) same_number(shown, read_numbers(without_unit(own), mark) / per)
  (unit(cell) == "" | unit(cell) == unit(own)) & (same(".") | same(","))
}

# What a spreadsheet shows for text that was written to a workbook without escaped_text().
unescaped_text <- function(x) {
  at <- gregexpr("_x[0-9A-Fa-f]{4}_", x)
  regmatches(x, at) <- lapply(regmatches(x, at), function(code) {
    intToUtf8(strtoi(substr(code, 3L, 6L), 16L) %% 0xD800, multiple = TRUE)
  })
  x
}

# Ids such as "2024-01-05", "1-2" and "MARCH1" come back in the user's own form of a date,
# or as its serial number.
same_date <- function(cell, own) {
  months <- sprintf("(?<![a-z])%s[a-z]*", tolower(month.abb))
  parts <- function(x) {
    for (k in 1:12) x <- gsub(months[k], sprintf("-%d-", k), tolower(x), perl = TRUE)
    dated <- grepl("^[-/.: ]*[0-9]{1,4}([-/.: ,t]+[0-9]{1,4})+[-. ]*([ap]m)?$", x)
    numbers <- regmatches(x, gregexpr("[0-9]+", replace(x, !dated, "")))
    lapply(numbers, function(n) as.integer(n) %% 100L)
  }
  found <- Map(function(shown, given) {
    length(given) > 1L && all(tabulate(given, 99L) <= tabulate(shown, 99L))
  }, parts(cell), parts(own))
  serial <- as.Date(own, "%Y-%m-%d") - as.Date("1899-12-30")
  as.logical(unlist(found)) | (cell == as.integer(serial)) %in% TRUE
}

# What is left of text after any change of case or encoding. An accent may follow its letter.
ascii_core <- function(x) {
  tolower(gsub("<[0-9a-f]{2}>|<U[+][0-9A-F]+>|.\\p{Mn}|[^A-Za-z0-9]", "", x, perl = TRUE))
}

# Whether each cell is its `own` id, at most reformatted, and not another of `all`.
same_id <- function(cell, own, all) {
  same <- cell == own | cell == ""
  at <- which(!same)
  if (length(at) == 0L) {
    return(same)
  }
  cell <- cell[at]
  own <- own[at]
  another <- cell %in% all
  text <- is.na(read_numbers(without_unit(own), "."))
  core <- ascii_core(cell)
  retyped <- text & (core == ascii_core(own) | core == ascii_core(unescaped_text(own)))
  # An id may turn into another only by losing characters or its last digits.
  shortened <- nchar(cell) < nchar(own) + endsWith(cell, "0")
  same[at] <- (same_amount(cell, own) & (!another | shortened)) |
    (!another & (retyped | same_date(cell, own)))
  same
}

# `rows` are those of the labels' requests. An id must be the request's. Any other column
# may have been edited or rounded, and is at fault only if lines have exchanged its values.
check_shown_items <- function(campaign, labels, rows, where) {
  on_sheet <- unpack_cells(labels[["shown"]] %||% character(nrow(labels)))
  id <- as_utf8(campaign$id %||% "row")
  pool <- Filter(is_one_column, pool_columns(campaign, rows))
  for (name in union(id, names(pool))) {
    given <- if (name == id && !is.null(campaign$id)) labels[[campaign$id]]
    cell <- if (is.null(given)) on_sheet(name) else comparable_text(value_text(given))
    if (all(cell == "")) next
    own <- comparable_text(value_text(pool[[name]], exact = name == id))
    if (name == id) {
      ids <- pool_columns(campaign, seq_len(nrow(campaign$pool)))[[id]]
      wrong <- !same_id(cell, own, comparable_text(value_text(ids)))
    } else {
      moved <- cell != own & cell != ""
      wrong <- moved & cell %in% own[moved] & own %in% cell[moved]
    }
    refuse_first(
      wrong & !is.na(labels[["label"]]), "labels", paste(
        "cannot be used: %s has %s \"%s\", but its request is for \"%s\", not as stated there.",
        "Were some columns sorted without the others? Put each request beside its item."
      ),
      where, name, text_start(cell), text_start(own)
    )
  }
}
