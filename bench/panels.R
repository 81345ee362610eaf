# The consensus on real raters, beside what a user would do instead.
source("bench/common.R")
source("bench/panel-data.R")

crossed <- function(panel) {
  fit <- suppressMessages(lme4::lmer(label ~ (1 | item) + (1 | oracle), panel$labels))
  setNames(coef(fit)$item[[1L]], rownames(coef(fit)$item))
}

# Dawid and Skene's EM with a tenth of a prior count per cell, and each item's expected class.
# It needs a scale of few values.
dawid_skene <- function(panel) {
  labels <- panel$labels
  values <- sort(unique(labels$label))
  if (length(values) > 25L) {
    return(NA)
  }
  given <- match(labels$label, values)
  item <- factor(labels$item)
  cell <- factor(paste(labels$oracle, given))
  belief <- rowsum(diag(length(values))[given, ], item)
  for (step in 1:50) {
    belief <- belief / rowSums(belief)
    own <- belief[item, ]
    chance <- (rowsum(own, cell)[cell, ] + 0.1) /
      (rowsum(own, labels$oracle)[labels$oracle, ] + 0.1 * length(values))
    logs <- sweep(rowsum(log(chance), item), 2L, log(colMeans(belief) + 1e-9), "+")
    belief <- exp(logs - apply(logs, 1L, max))
  }
  drop(belief %*% values) / rowSums(belief)
}

table <- by_case(names(panel_ranges), function(name) {
  panel <- read_panel(name)
  found <- list(
    oracle_fit = estimates(fit_panel(panel, range = panel$range)),
    `without range` = estimates(fit_panel(panel)), median = by_item(panel, median),
    lmer = crossed(panel), `Dawid-Skene` = dawid_skene(panel),
    oracle_lm = estimates(fit_panel(panel, oracle_lm)),
    `with robust` = estimates(fit_panel(panel, oracle_lm, robust = TRUE))
  )
  plain <- panel_rmse(panel, by_item(panel, mean))
  c(
    list(panel = panel$name, `mean's RMSE` = plain),
    lapply(found, function(estimate) panel_rmse(panel, estimate) / plain)
  )
})
table[nrow(table) + 1L, ] <- c(list("geometric mean", NA), lapply(table[-(1:2)], geometric_mean))
publish("panels", table)

population <- read_panel("population")
took <- system.time(fit <- fit_panel(population))[["elapsed"]]
publish("population", digits = 0, data.frame(
  oracle_fit = panel_rmse(population, estimates(fit)), seconds = took, converged = fit$converged,
  median = panel_rmse(population, by_item(population, median)),
  mean = format(panel_rmse(population, by_item(population, mean)), digits = 2)
))

web <- read_panel("web")
ours <- seconds(function() fit_panel(web, range = web$range))
theirs <- seconds(times = 1, function() {
  ordinal::clmm(factor(label) ~ (1 | item) + (1 | oracle), data = lapply(web$labels, factor))
})
publish("web-speed", digits = 1, data.frame(
  `oracle_fit, s` = ours, `clmm, s` = theirs, ratio = theirs / ours, check.names = FALSE
))
