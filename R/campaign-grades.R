# A job in grades keeps its labels as the values of family-grades.R.

read_job_grades <- function(grades, campaign) {
  names <- if (is.atomic(grades)) trimws(as_utf8(grades))
  if (length(names) < 2L || anyDuplicated(tolower(names)) || any(names %in% c(NA, "", "NA"))) {
    stop_arg("grades", "must be two or more names that differ by more than case, lowest first.")
  }
  if (any(grepl("[,;|\"'[:cntrl:]]", names))) {
    stop_arg("grades", "cannot hold a comma, semicolon, bar or quote, which a sheet would misread.")
  }
  if (any(is.finite(c(campaign$range, unlist(campaign$criteria))))) {
    stop_arg("grades", "does not go with a range.")
  }
  names
}

# From names to values, and back. Without `grades`, both leave the labels as they are.
job_grade_values <- function(campaign, x, arg, where = NULL) {
  grades <- campaign$grades
  if (is.null(grades)) {
    return(x)
  }
  text <- trim_text(as_utf8(x))
  at <- match(tolower(text), tolower(grades))
  retyped <- retyped_grades(grades)
  at[is.na(at)] <- match(
    retyped_grades(text[is.na(at)]), retyped, incomparables = c(NA, retyped[duplicated(retyped)])
  )
  refuse_first(
    is.na(at) & !text %in% c(NA, ""), arg, "has \"%s\"%s, which is none of the grades: %s.",
    text_start(text), if (is.null(where)) "" else paste(" in", where), listing(grades, "\"", 12L)
  )
  at - (length(grades) == 2L) + 0
}

# What is left of a grade that a spreadsheet has taken for a number or a time; NA for any other.
retyped_grades <- function(text) {
  number <- read_numbers(chartr(",", ".", text), ".")
  time <- "^(?:1899-12-3[01] )?0?([0-9]+):0?([0-9]+)(?::00)?(?: AM)?$"
  clock <- ifelse(grepl(time, text, perl = TRUE), sub(time, "\\1:\\2", text, perl = TRUE), NA)
  ifelse(is.na(number), clock, as.character(number))
}

job_grades <- function(campaign, values) {
  grades <- campaign$grades
  if (is.null(grades)) values else ordered(grades[values + (length(grades) == 2L)], grades)
}
