# A sheet in grades lists them in its header, as in "label: [one of F/D/C]". The reader then leaves
# that column as text, for record_labels() to check.

grades_pattern <- " *\\[one of .*\\]$"

offer_grades <- function(ranges, grades) {
  if (is.null(grades)) {
    return(ranges)
  }
  names <- sub("^label$", "label:", names(ranges))
  names <- sprintf("%s [one of %s]", names, paste(grades, collapse = "/"))
  setNames(rep(list(grades), length(ranges)), names)
}

grade_validation <- function(column, grades, n) {
  writexl::xl_validation(
    list(rows = seq_len(n), cols = column), "list",
    list = grades, error_message = "Choose a grade from the list, or leave the cell empty."
  )
}
