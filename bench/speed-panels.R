# The cases of speed.R on real panels.
source("bench/panel-data.R")
source("bench/panel-peers.R")

numeric_case <- function(name) {
  panel <- read_panel(name)
  list(ours = \() fit_panel(panel, range = panel$range), lmer = \() fit_crossed(panel))
}

grade_case <- function(name, peer) {
  function(n) {
    panel <- graded <- read_panel(name)
    graded$labels$label <- ordered(panel$labels$label)
    labels <- transform(graded$labels, item = factor(item), oracle = factor(oracle))
    list(
      ours = function() fit_panel(graded),
      lmer = function() fit_crossed(panel),
      clmm = function() ordinal::clmm(label ~ (1 | item) + (1 | oracle), labels, link = "probit")
    )[c("ours", peer)]
  }
}

# BTm() is given the counts of wins of each pair.
comparison_case <- function(name) {
  function(n) {
    labels <- read_panel(name)$labels
    wins <- aggregate(cbind(won = label, lost = 1 - label) ~ item + other, labels, sum)
    wins[1:2] <- lapply(wins[1:2], factor, unique(c(labels$item, labels$other)))
    list(
      ours = function() oracle_fit(label ~ 1, labels, item = c("item", "other"), oracle = "oracle"),
      BTm = function() BradleyTerry2::BTm(cbind(won, lost), item, other, data = wins)
    )
  }
}

panel_cases <- list(
  `pass or fail: rte, 8,000 labels` = grade_case("rte", "lmer"),
  `pass or fail: product, 25,000 labels` = grade_case("product", "lmer"),
  `pass or fail: duck, 4,212 labels` = grade_case("duck", "clmm"),
  `five grades: web, 15,567 labels` = grade_case("web", "lmer"),
  `comparisons: reading, 12,726 of 490 items` = comparison_case("reading"),
  `comparisons: calculus_peer, 2,410 of 168 items` = comparison_case("calculus_peer")
)
