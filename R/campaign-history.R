# A campaign's error by what was spent: as its labels showed it in each round, and as forecast.

# The root mean square over the pool of a fitted value's standard error, in the labels' units; NA
# while a line's labels do not span the pool.
pool_standard_error <- function(campaign, fit) {
  slope <- sqrt(mean(in_user_units(fit$latent$mean, fit)$slope^2, na.rm = TRUE))
  if (!is.null(fit$learner)) {
    return(slope * sqrt(error_parts(fit, pool_sample(campaign$design))$pool))
  }
  space <- pool_space(campaign$design)
  if (fit$rank < space$rank) NA_real_ else slope * expected_error(fit, space$root)
}

campaign_history <- function(campaign, fit) {
  labels <- current_labels(campaign)
  made <- campaign$requests
  spent <- cumsum(made$cost[labels$request]) + sum(made$cost[made$status == "withdrawn"])
  point <- function(n, fit) {
    data.frame(
      spent = spent[n], expected_error = pool_standard_error(campaign, fit),
      t(held_out_error(fit, pool_ease(fit, pool_sample(campaign$design))))
    )
  }
  # A marking job's rounds are not about its regression.
  ends <- if (is.null(campaign$labels_per_item)) which(diff(labels$round) != 0)
  earlier <- lapply(ends[evenly_spaced(length(ends), 9L)], function(n) {
    campaign$log$current <- campaign$log$current & campaign$log$request <= labels$request[n]
    fit <- working_fit(campaign)
    if (!is.null(fit)) point(n, panel_fit(fit))
  })
  history <- do.call(rbind, c(earlier, list(point(nrow(labels), fit))))
  data.frame(history[!is.na(history$expected_error), ], row.names = NULL)
}

# Further spending goes to the active oracle of the best value.
campaign_forecast <- function(campaign, fit, beliefs, now) {
  best <- which.max(replace(beliefs$value, !campaign$oracles$active, NA))
  cost <- campaign$oracles$cost[best]
  so_far <- if (now$spent > 0) now$spent else cost * nrow(fit$labels)
  left <- Filter(is.finite, max(campaign$budget - now$spent, 0))
  further <- sort(unique(c(0, so_far * c(0.25, 0.5, 1, 2), left)))
  falls <- error_falls(fit, campaign$design, further %/% cost, beliefs$variance[best])
  data.frame(
    spent = now$spent + further, expected_error = now$expected_error * falls$regression,
    outer(falls$error, unlist(now[c("error", "low", "high")]))
  )
}
