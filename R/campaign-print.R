print_campaign <- function(x, digits) {
  number <- function(value) format(value, digits = digits, big.mark = ",", scientific = 6L)
  oracles <- x$oracles
  each <- counted(x$labels_per_item %||% 0L, "label")
  print_notes(c(
    sprintf(
      "Labelling campaign%s on %s%s.", if (is.null(x$name)) "" else sprintf(" \"%s\"", x$name),
      counted(x$rows, "row"),
      if (is.null(x$labels_per_item)) "" else paste0(", ", each, " each")
    ),
    sprintf(
      "Spent %s%s on %s; %s reserved for %s.", number(x$spent),
      if (is.finite(x$budget)) paste(" of", number(x$budget)) else "",
      counted(sum(oracles$labels), "label"), number(x$reserved),
      counted(sum(oracles$open), "open request")
    )
  ))
  cat("\n")
  oracles$oracle[!oracles$active] <- paste(oracles$oracle[!oracles$active], "(left)")
  oracles$active <- NULL
  rounded <- intersect(c("error_rate", "value", "slope"), names(oracles))
  oracles[rounded] <- round(oracles[rounded], 2L)
  oracles$bias <- if (!is.null(oracles$bias)) round(oracles$bias, 12L)
  oracles <- Filter(function(column) !all(is.na(column)), oracles)
  print(utils::head(oracles, 20L), digits = digits, row.names = FALSE)
  if (nrow(oracles) > 20L) cat(sprintf("and %d more in summary()$oracles\n", nrow(oracles) - 20L))
  cat("\n")
  print_best(x[["best"]], x[["goal"]], digits)
  print_notes(c(
    if (!is.null(x$labels_per_item)) {
      others <- Filter(Negate(is.null), x$criteria)
      c(marking_notes(x$marking, number), sprintf(
        "On %s: %s", names(others), vapply(others, function(x) marking_notes(x, number)[2L], "")
      ))
    } else if (is.na(x$expected_error)) {
      "The labels are still too few to estimate the error."
    } else {
      sprintf(
        "Expected error of a fitted value: %s%s.", number(x$expected_error),
        if (is.na(x$sigma)) "" else sprintf(", beside the model's noise of %s", number(x$sigma))
      )
    },
    if (length(x$withdrawn) > 0L) sprintf("Withdrawn: %s.", counted(length(x$withdrawn), "item")),
    if (NROW(x$left_open) > 0L) {
      sprintf(
        "Oracles who have left hold %s; cancel_requests(oracles = ) frees them for others.",
        counted(nrow(x$left_open), "open request")
      )
    },
    if (NROW(x$doubtful) > 0L) {
      sprintf("%s, which oracle_fit() allows for.", counted(nrow(x$doubtful), "doubtful label"))
    }
  ))
}

marking_notes <- function(marking, number) {
  if (is.null(marking)) {
    return("The labels are still too few to assess the marks: that takes items with two.")
  }
  c(
    sprintf(
      "A mark has a standard error of about %s, and the marks a reliability of %.2f.",
      number(marking$se), marking$reliability
    ),
    if (is.null(marking$misplaced)) {
      sprintf("In doubt, as twice as uncertain: %s.", counted(nrow(marking$in_doubt), "item"))
    } else {
      sprintf(
        "In doubt about %s: %s; about %.0f are expected on the wrong side.",
        if (is.null(marking$cut)) "the quota" else paste("the cut of", number(marking$cut)),
        counted(nrow(marking$in_doubt), "item"), marking$misplaced
      )
    }
  )
}

#' @rdname summary.label_campaign
#' @export
print.label_campaign <- function(x, digits = 3L, ...) {
  print_campaign(campaign_summary(check_campaign(x, "x"), FALSE), digits)
  invisible(x)
}

#' @export
print.summary.label_campaign <- function(x, digits = 3L, ...) {
  print_campaign(x, digits)
  cat("\n")
  print_table("Doubtful labels", x$doubtful, digits)
  print_table("Items in doubt", x$marking$in_doubt, digits)
  print_table("Left open by oracles who have left", x$left_open, digits)
  if (is.null(x$labels_per_item)) print_table("Forecast", x$forecast, digits)
  invisible(x)
}
