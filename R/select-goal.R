# Seeking a pool's highest or lowest labels, and choosing rows after a fit.

check_goal <- function(goal) check_choice(goal, c("predict", "highest", "lowest"))

goal_sign <- function(goal) if (goal == "lowest") -1 else 1

# The `value` that the fit predicts for each row of the pool, turned so that more is better, and the
# `unit` of a kernel that would explain its errors. NULL if there is nothing to seek, or no fit yet.
row_promise <- function(fit, design, goal) {
  if (is.null(fit) || is.null(goal) || goal == "predict") {
    return(NULL)
  }
  at <- function(rows) {
    x <- take_rows(design$x, rows)[, seq_len(ncol(fit$x)), drop = FALSE]
    value <- quietly(regression_at(fit, x, FALSE))$value + design$offset[rows] %||% 0
    # A level that has no label yet is as promising as a typical row.
    goal_sign(goal) * replace(value, is.na(value), c(na.omit(median(value, na.rm = TRUE)), 0)[1L])
  }
  rows <- design$usable
  if (!is.null(fitted_curve(fit))) rows <- promising_rows(design, at)
  noise <- c(na.omit(c(fit$noise_bound, fit$sigma)), 1)[1L]
  list(
    value = replace(rep(-1e300, nrow(design$x)), rows, at(rows)),
    unit = 2 * positive_or(noise, 1)
  )
}

# A curve is too costly to work out for every row of a large pool. So it is worked out `at` a spread
# of them, and then at the nearest neighbours of the best of those.
promising_rows <- function(design, at, count = 10000L) {
  rows <- design$usable
  if (length(rows) <= 2L * count) {
    return(rows)
  }
  x <- take_rows(design$x, rows)
  spread <- evenly_spaced(length(rows), count)
  scaling <- kernel_scaling(x[spread, , drop = FALSE], "pool")
  weight <- replace(numeric(ncol(x)), scaling$columns, scaling$spreads^-2)
  norms <- mapped_norms(x, diag(sqrt(weight), ncol(x)))
  near <- lapply(spread[order(-at(rows[spread]))[1:5]], function(i) {
    apart <- norms - 2 * linear_values(x, weight * x[i, ])
    which(apart <= sort(apart, partial = count %/% 5L)[count %/% 5L])
  })
  rows[sort(unique(c(spread, unlist(near))))]
}

# A search is drawn to a code such as 999, and where a whole region gives it, no neighbour
# contradicts it. So an extreme value is taken for a code if several rows give exactly it, and it
# lies this many times the range of the other labels beyond them.
code_gap <- 5

# A range that leaves out such codes; NULL if there are none.
range_without_codes <- function(label, row) {
  values <- sort(unique(label))
  shared <- function(value) length(unique(row[which(label == value)])) > 1L
  last <- length(values)
  for (cut in list(c(1L, 1L), c(0L, 1L), c(1L, 0L))) {
    if (last - sum(cut) < 3L) next
    rest <- values[c(1L + cut[1L], last - cut[2L])]
    ends <- values[c(1L, last)]
    coded <- abs(ends - rest) > code_gap * diff(rest) & vapply(ends, shared, NA)
    if (all(coded == cut)) {
      return(ifelse(coded, (rest + ends) / 2, c(-Inf, Inf)))
    }
  }
  NULL
}

# Whether each label of a loop's design or fit is such a code. A given `range` settles the matter.
is_code <- function(design, state, goal) {
  ends <- search_range(design, state, goal) %||% c(-Inf, Inf)
  design$y[, 1L] < ends[1L] | design$y[, 1L] > ends[2L]
}

search_range <- function(design, state, goal) {
  screened <- is.null(state[["range"]]) && !isFALSE(state$robust) && is.null(state[["grades"]])
  if (screened && !is.null(goal) && goal != "predict") {
    range_without_codes(design$y[, 1L], design$rows)
  }
}

# select_rows() for a fit. Its own rows go before the candidates, as labelled ones.
select_after <- function(fit, data, n, goal, labelled, exclude, replace) {
  if (length(slope_columns(fit$x)) == 0L) stop_arg("formula", "is a fit without predictors.")
  new <- new_matrix(fit$blueprint, data, "data")
  n <- check_count(n, min = 0L)
  own <- nrow(fit$x)
  labelled <- own + check_rows(labelled, nrow(new$x))
  exclude <- c(seq_len(own), own + check_rows(exclude, nrow(new$x)))
  design <- list(x = rbind(fit$x, new$x), offset = c(fit$offset, new$offset))
  design$usable <- setdiff(which(is.finite(design$offset)), own + new$incomplete)
  check_open_rows(design, n, c(if (!replace) labelled, exclude), "n", replace)
  design <- with_strays(design, own)
  labelled <- c(which(sound_items(fit) > 0.5), labelled)
  method <- if (goal == "predict" && is.null(fitted_curve(fit))) "prediction" else "gp"
  promise <- row_promise(fit, design, goal)
  selector <- new_selector(design, method, replace = replace)
  choose_rows(selector, n, labelled, exclude, fit$learner, promise) - own
}

# The labelled items, best first. Lone labels do not show how much of their scatter about the fit
# is the item's own, so every share is taken as equally likely. As far as an item's labels are gross
# errors, only the other items speak for it, and they cannot raise it above those labels.
best_rows <- function(fit, goal) {
  fit <- panel_fit(fit)
  latent <- fit$latent
  held <- left_out_means(fit)
  noise <- if (fit$overlap) fit$sigma^2 else fit$noise_bound^2
  if (fit$overlap) {
    centre <- latent$posterior
    sd <- latent$posterior_se
  } else {
    centre <- (latent$estimate + latent$mean) / 2
    sd <- sqrt(noise / 6 + (latent$estimate - latent$mean)^2 / 12 + pmin(held$var, noise) / 3)
  }
  sound <- sound_items(fit)
  # Each of the two parts reaches as far as leaves 2.5% of the whole beyond it.
  reach <- function(share, sd) sd * qnorm(pmin(0.025 / share, 1), lower.tail = FALSE)
  own <- reach(sound, sd)
  others <- reach(1 - sound, sqrt(held$var + noise))
  on_scale <- function(value) in_user_units(value, fit, fit[["item_link"]] %||% fit$link)$value
  sign <- goal_sign(goal)
  doubted <- sign * pmin(sign * held$mean, sign * latent$estimate, na.rm = TRUE)
  best <- data.frame(
    row = fit$rows[fit$table$first],
    label = item_sums(fit$table$value, fit$table) / fit$consensus$n,
    estimate = on_scale(sound * centre + (1 - sound) * doubted),
    low = on_scale(pmin(centre - own, held$mean - others, doubted - others, na.rm = TRUE)),
    high = on_scale(pmax(centre + own, held$mean + others, doubted + others, na.rm = TRUE)),
    probability = 1 - sound
  )
  data.frame(best[order(-sign * best$estimate), ], row.names = NULL)
}

# The first rows of `best`, and any doubtful label that would lead them.
print_best <- function(best, goal, digits) {
  if (is.null(best)) {
    return(invisible())
  }
  top <- seq_len(nrow(best)) <= 5L
  label <- goal_sign(goal) * best$label
  best$probability <- round(best$probability, 2L)
  print_table(sprintf("The %s rows", goal), best[top, ], digits)
  print_table(
    "These would lead, but look like a code or their neighbours contradict them; check them",
    utils::head(best[which(!top & best$probability > 0.5 & label > max(label[top])), ], 10L), digits
  )
}

# Every label in the order of asking, with the best sound one so far.
draw_best_path <- function(labels, goal, ...) {
  sign <- goal_sign(goal)
  sound <- !labels$flagged
  so_far <- sign * cummax(ifelse(sound, sign * labels$label, -Inf))
  limits <- range(labels$label[sound])
  limits <- limits + diff(limits) * c(-0.1, 0.1)
  draw(list(
    x = which(sound), y = labels$label[sound], xlim = c(1, nrow(labels)),
    ylim = limits + c(0, diff(limits) / 8), col = "grey60", xlab = "Labels", ylab = "Label",
    main = sprintf("The %s so far", goal)
  ), ...)
  graphics::lines(seq_along(so_far), so_far, type = "s", lwd = 2, col = colours[["clean"]])
  flagged <- clamp(labels$label[!sound], limits)
  graphics::points(which(!sound), flagged, pch = 4L, col = colours[["gross"]])
  graphics::legend(
    "top", c("best so far", "label", "flagged"), lty = c(1L, NA, NA), pch = c(NA, 16L, 4L),
    col = c(colours[["clean"]], "grey60", colours[["gross"]]), horiz = TRUE, bty = "n"
  )
}
