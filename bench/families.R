# Grades and comparisons from real raters, beside what a user would do instead.
source("bench/common.R")
source("bench/panel-data.R")
source("bench/panel-peers.R")

publish("grades", by_case(c("rte", "duck", "web"), function(name) {
  panel <- read_panel(name)
  graded <- panel
  graded$labels$label <- ordered(panel$labels$label)
  over_mean <- function(x) panel_rmse(panel, x) / panel_rmse(panel, by_item(panel, mean))
  list(
    panel = name, oracle_fit = over_mean(estimates(fit_panel(graded))),
    `Dawid-Skene` = over_mean(dawid_skene(panel))
  )
}))

ridged_bradley_terry <- function(labels) {
  items <- unique(c(labels$item, labels$other))
  x <- outer(labels$item, items, "==") - outer(labels$other, items, "==")
  value <- numeric(length(items))
  for (step in 1:10) {
    p <- plogis(drop(x %*% value))
    information <- crossprod(x * sqrt(p * (1 - p))) + diag(length(items))
    value <- value + drop(solve(information, crossprod(x, labels$label - p) - value))
  }
  setNames(value, items)
}

publish("comparisons", digits = 3, by_case(c("reading", "calculus_peer", "presidents"), \(name) {
  panel <- read_panel(name)
  labels <- panel$labels
  fit <- oracle_fit(label ~ 1, labels, item = c("item", "other"), oracle = "oracle")
  agreement <- function(x) cor(x[as.character(panel$truth$item)], panel$truth$truth, use = "c")
  list(
    panel = name, estimate = agreement(estimates(fit)),
    posterior = agreement(with(consensus_labels(fit), setNames(posterior, item))),
    `Bradley-Terry` = agreement(ridged_bradley_terry(labels))
  )
}))
