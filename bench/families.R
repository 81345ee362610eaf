# Grades and comparisons from real raters, beside what a user would do instead.
source("bench/common.R")
source("bench/panel-data.R")
source("bench/panel-peers.R")
options(labelwise.threads = 1L)
for (peer in c("lme4", "ordinal", "BradleyTerry2")) loadNamespace(peer)

publish("grades", by_case(c("rte", "duck", "web"), function(name) {
  panel <- read_panel(name)
  graded <- panel
  graded$labels$label <- ordered(panel$labels$label)
  ours <- processor_seconds(function() fit <<- fit_panel(graded))
  over_mean <- function(x) panel_rmse(panel, x) / panel_rmse(panel, by_item(panel, mean))
  labels <- transform(graded$labels, item = factor(item), oracle = factor(oracle))
  clmm <- function() ordinal::clmm(label ~ (1 | item) + (1 | oracle), labels, link = "probit")
  list(
    panel = name, oracle_fit = over_mean(estimates(fit)),
    `Dawid-Skene` = over_mean(dawid_skene(panel)), seconds = ours,
    `lmer, s` = processor_seconds(function() fit_crossed(panel)),
    `clmm, s` = if (name != "web") processor_seconds(clmm) else NA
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
  ours <- processor_seconds(function() {
    fit <<- oracle_fit(label ~ 1, labels, item = c("item", "other"), oracle = "oracle")
  })
  agreement <- function(x) cor(x[as.character(panel$truth$item)], panel$truth$truth, use = "c")
  wins <- aggregate(cbind(won = label, lost = 1 - label) ~ item + other, labels, sum)
  wins[1:2] <- lapply(wins[1:2], factor, unique(c(labels$item, labels$other)))
  list(
    panel = name, oracle_fit = agreement(estimates(fit)),
    `Bradley-Terry` = agreement(ridged_bradley_terry(labels)), seconds = ours,
    `BTm, s` = processor_seconds(function() {
      suppressWarnings(BradleyTerry2::BTm(cbind(won, lost), item, other, data = wins))
    })
  )
}))
