# The consensus on real raters, beside what a user would do instead.
source("bench/common.R")
source("bench/panel-data.R")
source("bench/panel-peers.R")
options(labelwise.threads = 1L)

# Adds the geometric means of every column but the first `skip`, to a table of these `panels`.
with_means <- function(table, panels, skip = 1L) {
  aside <- panels %in% set_aside
  parts <- Filter(function(rows) sum(rows) > 1L, list(
    `developed on` = !aside, `set aside` = aside, all = rep(TRUE, length(aside))
  ))
  means <- lapply(parts, function(rows) lapply(table[rows, -seq_len(skip)], geometric_mean))
  for (part in names(parts)) {
    heading <- sprintf("**mean, %s (%d)**", part, sum(parts[[part]]))
    table[nrow(table) + 1L, ] <- c(heading, as.list(rep(NA, skip - 1L)), means[[part]])
  }
  table
}

against_truth <- function(name) {
  panel <- read_panel(name)
  found <- list(
    oracle_fit = estimates(fit_panel(panel, range = panel$range)),
    lmer = crossed(panel), median = by_item(panel, median)
  )
  plain <- panel_rmse(panel, by_item(panel, mean))
  c(
    list(panel = panel$name, `mean's RMSE` = format(signif(plain, 3), big.mark = ",")),
    lapply(found, function(estimate) panel_rmse(panel, estimate) / plain)
  )
}
numeric_panels <- names(panel_ranges)
publish("panels", with_means(by_case(numeric_panels, against_truth), numeric_panels, 2L), 3)

# Mean squared errors in predicting the mean of an item's other labels from three of them, less
# that mean's own sampling variance; and the mean variance that the fit claims.
predict_the_rest <- function(panel) {
  labels <- panel$labels[ave(panel$labels$label, panel$labels$item, FUN = length) >= 8L, ]
  drawn <- ave(runif(nrow(labels)), labels$item, FUN = rank) <= 3L
  three <- list(labels = labels[drawn, ])
  rest <- list(labels = labels[!drawn, ])
  target <- by_item(rest, mean)
  sampling <- mean(by_item(rest, var) / by_item(rest, length))
  error <- function(estimate) mean((estimate[names(target)] - target)^2) - sampling
  found <- consensus_labels(fit_panel(three, range = panel$range))
  c(
    ours = error(setNames(found$posterior, found$item)), lmer = error(crossed(three)),
    plain = error(by_item(three, mean)), claimed = mean(found$posterior_se^2)
  )
}
deep_panels <- c(
  "emotion", "valence", "adult", "politifact100", "soyrust", "science", "spf_cpi", "politifact6"
)
publish("rest-of-panel", with_means(panels = deep_panels, by_case(deep_panels, function(name) {
  panel <- read_panel(name)
  rmse <- as.list(sqrt(colMeans(runs(30, function() predict_the_rest(panel)))))
  list(
    panel = panel$name, oracle_fit = rmse$ours / rmse$plain, lmer = rmse$lmer / rmse$plain,
    `oracle_fit / lmer` = rmse$ours / rmse$lmer, `error / claimed` = rmse$ours / rmse$claimed
  )
})))

population <- read_panel("population")
took <- processor_seconds(function() fit_panel(population))
fit <- fit_panel(population)
publish("population", digits = c(0, 1, 0, 0, 0), data.frame(
  oracle_fit = panel_rmse(population, estimates(fit)), seconds = took, converged = fit$converged,
  median = panel_rmse(population, by_item(population, median)),
  mean = format(panel_rmse(population, by_item(population, mean)), digits = 2)
))
