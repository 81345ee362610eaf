# The engine behind every fit of several oracles: one label model (src/label/model.h), joined to a
# mean model (mean-model.R).

# An option that is NULL stays in the model, where its prior shrinks it as far as the labels allow.
# `general` marks oracle_fit() and campaigns, as against the paper's oracle_lm() and oracle_gp().
oracle_options <- function(bias = NULL, slope = NULL, robust = NULL, reference = NULL,
                           shrink = TRUE, tol = 0.01, max_iter = 1000L, transform = "none",
                           range = NULL, groups = NULL, general = FALSE) {
  if (inherits(bias, "formula")) bias <- TRUE
  flag <- function(x, arg) if (!general || !is.null(x)) check_flag(x, arg)
  options <- c(
    list(
      bias = flag(bias, "bias"), slope = flag(slope, "slope"), robust = flag(robust, "robust"),
      shrink = check_flag(shrink), reference = reference, range = range,
      transform = if (!general || !is.null(transform)) check_choice(transform, c("none", "log")),
      choosing = general, groups = groups
    ),
    check_control(tol, max_iter)
  )
  # A scale without an offset would depend on where the labels' zero is.
  if (isTRUE(slope) || (general && is.null(bias) && !is.null(reference))) options$bias <- TRUE
  if (isFALSE(options$bias)) options$slope <- FALSE
  if (!is.null(reference) && !options$bias) {
    stop_arg("reference", "needs `bias = TRUE` or `slope = TRUE`.")
  }
  options
}

# What the model holds.
engine_spec <- function(options) {
  c(options[c("shrink", "tol", "max_iter")], list(
    bias = !isFALSE(options$bias), slope = !isFALSE(options$slope),
    robust = !isFALSE(options$robust),
    # The paper's fits count the busier oracles alike in the average bias and slope.
    most_share = if (options$choosing) 1 else 0.5
  ))
}

# The items' prior mean is `offset` plus a fit on the orthogonal columns `x`, which make a column
# of ones with the coefficients `constant`. `columns` are the same as the user gave them.
engine_columns <- function(offset, x = matrix(0, length(offset), 0L), constant = rep(1, ncol(x)),
                           ridge = NULL, columns = x, extra_var = 0 * offset) {
  list(
    x = x, constant = constant, ridge = ridge, columns = columns, offset = offset,
    extra_var = extra_var
  )
}

# Fits the label model and the coefficients of `columns`, from an earlier result if there is one.
fit_labels <- function(labels, columns, spec, start = NULL) {
  .Call(C_fit_labels, labels, columns, spec, start$state)
}

# A problem holds the labels' `table`, their `scale`, the engine's `labels` and the mean `model`.
# This gives it what is `found` with them.
solve_problem <- function(problem, spec) {
  done <- problem$found$iterations %||% 0
  problem[c("model", "found")] <- fit_mean(problem$model, problem$labels, spec, problem$found)
  problem$found$iterations <- min(done + problem$found$iterations, spec$max_iter)
  problem
}

# Logs and the labels as given cannot be nested. Logs are taken if they make the labels of an item
# clearly likelier, wherever its true value lies: by Vuong's test, on a few steps of each fit.
choose_scale <- function(problems, spec) {
  if (length(problems) == 1L) {
    return(problems[[1L]])
  }
  rough <- replace(spec, c("tol", "max_iter"), list(0.5, min(spec$max_iter, 5L)))
  problems <- lapply(problems, solve_problem, rough)
  table <- problems[[1L]]$table
  step <- .Call(C_label_resolution, table$value)
  gain <- item_agreement(problems[[2L]], step) - item_agreement(problems[[1L]], step)
  # A label that has no log is a gross error, which has a chance near 1 in 1,000.
  lost <- item_sums(problems[[2L]]$scale$outside & !problems[[1L]]$scale$outside, table)
  gain <- ifelse(lost > 0, lost * log(1e-3), gain)
  # Zeros may count against logs, but never for them.
  zeros <- table$item[table$value == 0]
  gain <- replace(gain, zeros, pmin(gain[zeros], 0))[tabulate(table$item, table$n_items) > 1L]
  problems[[1L + isTRUE(sum(gain) > 3 * sd(gain) * sqrt(length(gain)) + 3)]]
}

# For each item, its labels' log-likelihood in the user's units, under a flat prior on its true
# value. The probability of a label at an end is spread over one `step`.
item_agreement <- function(problem, step) {
  labels <- problem$labels
  stretch <- labels$log_stretch
  sound <- problem$found$clean + 1e-9
  # An oracle who always says the same is as likely on either scale. So the height of a label's
  # density is taken off, by the chance that two more of its oracle's labels tie with it.
  own <- stretch - labels$tied^2 * (stretch - sound * log(problem$found$label_var) / 2)
  own <- item_sums(replace(own, which(labels$code != 0), -log(step)), labels)
  level <- item_sums(sound * stretch, labels) / item_sums(sound, labels)
  replace(numeric(problem$table$n_items), labels$items, problem$found$agreement + own - level)
}

# `mean_model` makes the mean model from the engine's labels.
fit_oracles <- function(design, options, mean_model, call, class, table = oracle_table(design)) {
  spec <- engine_spec(options)
  group <- read_groups(options$groups, table)
  problems <- lapply(candidate_scales(design[["kind"]], table, options), function(scale) {
    labels <- engine_labels(table, scale, design, options$reference, group)
    list(table = table, scale = scale, labels = labels, model = mean_model(labels))
  })
  problem <- solve_problem(choose_scale(problems, spec), spec)
  seeking <- is.null(options$groups) && options$shrink && problem$labels$measured
  copies <- if (seeking) find_groups(problem)
  if (!is.null(copies) && options$choosing) problem <- solve_problem(regroup(problem, copies), spec)
  fit <- new_oracle_fit(problem, spec, options, design, call, class)
  if (!is.null(copies) && !options$choosing) {
    fit$suspects <- as.character(table$oracles[problem$labels$oracles[copies$group == 1L]])
  }
  warn_outside(design$rows[table$source[fit$scale$outside]], fit$scale$transform == "log")
  warn_unconverged(fit, options$max_iter)
  warn_about_oracles(fit)
  if (is.null(table$known)) fit else with_truth(fit, problem$model)
}
