# The rounds of active_lm() and active_fit(). The loop lives in an environment, so that what it
# holds survives an error or an interrupt.

# Gives the labels to any warning or error that leaves `code`. Under options(warn = 2),
# R makes a bare error of a warning, so that is given them again.
carrying_labels <- function(loop, code) {
  held <- function() {
    labels <- current_labels(loop$state)[c("row", "label")]
    labels$label <- job_grades(loop$state, labels$label)
    list(labels = labels, unrecorded = loop$unrecorded)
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
  shown <- plan$progress && getOption("labelwise.progress", TRUE)
  local_progress("Labelling", loop$state$budget, shown)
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
  if (!is.null(loop$state[["response"]])) fit$labels$answer <- current_labels(loop$state)$label
  fit$easier <- loop$easier %||% pool_ease(fit, pool_sample(loop$state$design))
  fit$chosen <- rows_were_chosen(loop$state)
  fit$skipped <- loop$state$requests$row[loop$state$requests$status == "cancelled"]
  structure(fit, class = c(class, class(fit)))
}

run_round <- function(loop, plan) {
  state <- loop$state
  asked <- state$requests$row
  open <- length(state$design$usable) - length(unique(asked))
  most <- min(state$budget - committed_cost(state), open)
  n <- as.integer(min(plan$batch_size, most))
  reason <- ask_round(loop, plan, n, most)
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

# Asks for n labels, refits, and returns a reason to stop, if it has one. The plan's `fit` gives
# NULL while the labels are too few, and its `record` adds the round to the history. Until it has to
# choose again, a plan lets the labels grow by the share `lag` before it refits.
ask_round <- function(loop, plan, n, most = n) {
  loop$fit <- previous <- loop$fit %||% quietly(plan$fit(loop$state, NULL))
  if (length(loop$queue) < n) loop$queue <- next_rows(loop$state, plan, previous, n, most)
  held <- nrow(loop$state$log)
  ask_oracle(loop, plan$ask, loop$queue[seq_len(n)])
  # A skip may show that the rows in the queue would be skipped too.
  loop$queue <- if (nrow(loop$state$log) == held + n) loop$queue[-seq_len(n)]
  if (length(loop$queue) == 0L || held + n > (1 + plan$lag) * nrow(previous$labels)) {
    loop$fit <- quietly(plan$fit(loop$state, previous))
  }
  plan$record(loop, plan, previous)
}

# The rows for one batch of n or for several, up to `most` rows. Unless they seek the best rows, the
# package's own rules learn less and less from a batch, and so choose further ahead: up to about as
# many rows as have labels. A loop then costs a few times its last choice.
next_rows <- function(state, plan, fit, n, most) {
  labelled <- current_labels(state)$row
  promise <- row_promise(fit, state$design, plan[["goal"]])
  # These rules make up for gross errors; the papers' do not.
  if (plan$selector$method %in% c("prediction", "gp") && !is.null(fit)) {
    # Of the rows ahead, only those before the next skip will be asked for.
    run <- length(labelled) / (1 + sum(state$requests$status == "cancelled"))
    ahead <- if (is.null(promise)) run^2 / (run + 300) else 0
    n <- if (most <= 1.5 * ahead) most else n * max(ahead %/% n, 1)
    labelled <- labelled[!fit$labels$flagged]
  }
  closed <- c(state$requests$row, doomed_rows(state, n, plan[["goal"]]))
  choose_rows(plan$selector, as.integer(n), labelled, closed, fit$learner, promise)
}

# The rows that are much likelier to be skipped, or to give a code, than the best are, by a curve
# through the asks so far. At least n others are left.
doomed_rows <- function(state, n, goal) {
  asked <- state$requests
  failed <- asked$status == "cancelled"
  if (!is.null(goal) && nrow(state$log) > 0L) {
    failed[current_labels(state)$request[is_code(loop_design(state), state, goal)]] <- TRUE
  }
  x <- state$design$x[asked$row, , drop = FALSE]
  if (sum(failed) < 3L || all(failed) || nrow(unique(x)) < 8L) {
    return(NULL)
  }
  design <- labelled_design(state, data.frame(row = asked$row, label = as.double(failed)))
  design$offset[] <- 0
  options <- oracle_options(bias = FALSE, robust = FALSE, range = c(-Inf, Inf), extended = TRUE)
  curve <- quietly(fit_with_learner(design, options, NULL, "gp"))$learner
  open <- setdiff(state$design$usable, asked$row)
  chance <- curve_at(curve, take_rows(state$design$x, open), FALSE)$value
  open[chance > max(max(min(chance), 0) + 0.3, sort(chance)[n])]
}
