# The rounds of active_lm() and active_fit(). The loop lives in an environment, so that what it
# holds survives an error or an interrupt.

# Gives the labels to any warning or error that leaves `code`. Under options(warn = 2),
# R makes a bare error of a warning, so that is given them again.
carrying_labels <- function(loop, code) {
  held <- function() {
    list(labels = current_labels(loop$state)[c("row", "label")], unrecorded = loop$unrecorded)
  }
  withCallingHandlers(
    withCallingHandlers(code, labelwise_warning = function(w) {
      warning(utils::modifyList(w, held()))
      invokeRestart("muffleWarning")
    }),
    error = function(e) {
      if (nrow(loop$state$log) == 0L) {
        return()
      }
      file <- normalizePath(tempfile("labels", fileext = ".rds"), "/", mustWork = FALSE)
      try(saveRDS(held()$labels, file), silent = TRUE)
      stop_arg(
        "ask", "gave %s, kept in this error's `labels` and in readRDS(\"%s\"). %s",
        counted(nrow(loop$state$log), "label"), file, conditionMessage(e), fields = held()
      )
    }
  )
}

run_loop <- function(loop, plan) {
  local_progress("Labelling", loop$state$budget, plan$progress)
  tryCatch(
    while (is.null(loop$stopped)) {
      run_round(loop, plan)
      show_progress(committed_cost(loop$state))
    },
    error = function(e) {
      loop$stopped <- "error"
      loop$cause <- conditionMessage(e)
    },
    interrupt = function(e) {
      loop$stopped <- "interrupt"
      loop$cause <- "it was interrupted."
    }
  )
  n <- nrow(loop$state$log)
  if (!is.null(loop$cause)) {
    if (n == 0L) {
      stop_arg(
        "ask", "gave no label before the loop stopped: %s", loop$cause,
        fields = list(unrecorded = loop$unrecorded)
      )
    }
    warn("The loop stopped early, and returns the %s so far: %s", counted(n, "label"), loop$cause)
  }
  as.list(loop)
}

# The fit with its loop's record, and the further field `own` of a loop of this class.
with_loop <- function(fit, loop, own, class) {
  kept <- c("state", "history", "stopped", "unrecorded", own)
  fit[kept] <- loop[kept]
  fit$skipped <- loop$state$requests$row[loop$state$requests$status == "cancelled"]
  structure(fit, class = c(class, class(fit)))
}

run_round <- function(loop, plan) {
  state <- loop$state
  asked <- state$requests$row
  open <- length(state$design$usable) - length(unique(asked))
  n <- as.integer(min(plan$batch_size, state$budget - committed_cost(state), open))
  reason <- plan$round(loop, plan, n)
  answered <- committed_cost(loop$state) > committed_cost(state)
  if (committed_cost(loop$state) >= state$budget) {
    loop$stopped <- "budget"
  } else if (answered && !is.null(reason)) {
    loop$stopped <- reason
  } else if (n == open) {
    loop$stopped <- "pool"
    loop$cause <- "no row of the pool is left to ask for."
  } else if (sum(loop$state$requests$status == "cancelled") >= state$budget) {
    loop$stopped <- "skips"
    loop$cause <- "the oracle skipped as many rows as the budget."
  }
}

# Asks for n labels, refits, and returns a reason to stop, if it has one.
linear_round <- function(loop, plan, n) {
  state <- loop$state
  asked <- state$requests$row
  loop$fit <- loop$fit %||% quietly(fit_active(labelled_design(state), plan$options))
  labelled <- current_labels(state)$row
  if (plan$selector$method == "prediction" && !is.null(loop$fit)) {
    labelled <- labelled[!loop$fit$labels$flagged]
  }
  ask_oracle(loop, plan$ask, choose_rows(plan$selector, n, labelled, asked))

  previous <- loop$fit
  loop$fit <- quietly(fit_active(labelled_design(loop$state), plan$options, NULL, previous))
  loop$history <- with_round(
    loop$history, loop$state, nrow(loop$state$log), loop$fit, previous, plan$selector$root
  )
  if (isTRUE(utils::tail(loop$history$change, 1L) < plan$stop_change)) "change"
}

ask_oracle <- function(loop, ask, rows) {
  rows <- as.vector(rows)
  state <- add_requests(loop$state, rows, "label")
  request <- latest_requests(state, length(rows))
  answer <- ask(rows)
  suspendInterrupts({
    loop$unrecorded <- list(rows = rows, answer = answer)
    answer <- in_asked_order(answer, rows, rownames(state$pool)[rows])
    if (length(answer) != length(rows)) {
      stop_arg(
        "ask", "returned %s for %s.",
        counted(length(answer), "label"), counted(length(rows), "row")
      )
    }
    infinite <- is.numeric(answer) & answer %in% c(-Inf, Inf)
    label <- check_labels(replace(answer, infinite, NA), "ask")
    state$requests$status[request] <- "cancelled"
    given <- !is.na(label)
    loop$state <- store_labels(state, request[given], label[given])
    loop$unrecorded <- NULL
  })
  refuse_first(infinite, "ask", "returned an infinite label for row %d.", rows)
}

# An answer's labels, with the names it gives them.
named_answer <- function(answer) {
  if (is.data.frame(answer) && all(c("row", "label") %in% names(answer))) {
    return(list(label = answer$label, names = value_text(answer$row), by_number = TRUE))
  }
  if (is.data.frame(answer) && ncol(answer) == 1L) {
    return(list(label = answer[[1L]], names = if (.row_names_info(answer) > 0L) rownames(answer)))
  }
  list(label = answer, names = if (NCOL(answer) == 1L) names(answer) %||% rownames(answer))
}

# Names may be the rows' numbers or the pool's `row_names`. Any others, such as the 1, 2,
# ... that predict() may give, say nothing about the order.
in_asked_order <- function(answer, rows, row_names) {
  answer <- named_answer(answer)
  names <- as_utf8(answer$names)
  numbers <- value_text(suppressWarnings(as.numeric(names)))
  readings <- list(match(numbers, value_text(rows)))
  if (is.null(answer$by_number)) {
    readings[[2L]] <- match_text(names, row_names)
    in_order <- vapply(readings, identical, NA, seq_along(rows))
    counting <- identical(names, as.character(seq_along(names))) && anyNA(readings[[1L]])
    foreign <- vapply(readings, function(at) sum(is.na(at)) >= length(at) / 2, NA)
    if (any(in_order) || counting || all(foreign)) {
      return(answer$label)
    }
  }
  readings <- unique(Filter(function(at) !anyNA(at) && !anyDuplicated(at), readings))
  if (length(readings) != 1L) {
    stop_arg("ask", "named its labels %s, which do not tell the rows apart.", listing(names))
  }
  answer$label[match(seq_along(rows), readings[[1L]])]
}

with_round <- function(history, state, n_labels, fit, previous, pool_root) {
  names <- colnames(state$design$x)
  coef <- fit$coefficients %||% rep(NA_real_, length(names))
  round <- data.frame(
    round = NROW(history) + 1L, labels = n_labels, flagged = NA_integer_, sigma = NA_real_,
    change = NA_real_, expected_error = NA_real_
  )
  if (isTRUE(fit$df.residual > 0)) {
    round$flagged <- sum(fit$labels$flagged)
    round$sigma <- fit$sigma
    round$expected_error <- expected_error(fit, pool_root)
    if (identical(previous$rank, fit$rank)) {
      shift <- linear_values(pool_root, coef - previous$coefficients)
      round$change <- sqrt(sum(shift^2)) / fit$sigma
    }
  }
  round$coefficients <- matrix(coef, 1L, dimnames = list(NULL, names))
  rbind(history, round)
}

# The history that other settings would have given with the same labels.
replay_history <- function(state, options) {
  labels <- current_labels(state)
  root <- pool_space(state$design)$root
  history <- fit <- NULL
  for (round in seq_len(max(state$requests$round))) {
    known <- labels[labels$round <= round, ]
    previous <- fit
    fit <- quietly(fit_active(labelled_design(state, known), options, NULL, previous))
    history <- with_round(history, state, nrow(known), fit, previous, root)
  }
  history
}
