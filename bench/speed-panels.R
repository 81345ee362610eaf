# The cases of speed-run.R on real panels.
source("bench/panel-data.R")
source("bench/panel-peers.R")

numeric_cases <- function() {
  panels <- lapply(names(panel_ranges), read_panel)
  list(
    ours = function() for (panel in panels) fit_panel(panel, range = panel$range),
    peers = list(lmer = function() lapply(panels, fit_crossed))
  )
}

grade_case <- function(name, peer) {
  function() {
    panel <- graded <- read_panel(name)
    graded$labels$label <- ordered(panel$labels$label)
    labels <- transform(graded$labels, item = factor(item), oracle = factor(oracle))
    list(ours = function() fit_panel(graded), peers = list(
      lmer = function() fit_crossed(panel),
      clmm = function() ordinal::clmm(label ~ (1 | item) + (1 | oracle), labels, link = "probit")
    )[peer])
  }
}

# BTm() is given the counts of wins of each pair.
comparison_case <- function(name) {
  function() {
    labels <- read_panel(name)$labels
    wins <- aggregate(cbind(won = label, lost = 1 - label) ~ item + other, labels, sum)
    wins[1:2] <- lapply(wins[1:2], factor, unique(c(labels$item, labels$other)))
    list(
      ours = function() oracle_fit(label ~ 1, labels, item = c("item", "other"), oracle = "oracle"),
      peers = list(BTm = function() BradleyTerry2::BTm(cbind(won, lost), item, other, data = wins))
    )
  }
}

panel_cases <- list(
  list("`oracle_fit()`, the 22 numeric panels in turn", numeric_cases),
  list("pass or fail: rte, 8,000 labels", grade_case("rte", "lmer")),
  list("the same", grade_case("rte", "clmm")),
  list("pass or fail: duck, 4,212 labels", grade_case("duck", "clmm")),
  list("five grades: web, 15,567 labels", grade_case("web", "lmer")),
  list("comparisons: reading, 12,726 of 490 items", comparison_case("reading")),
  list("comparisons: calculus_peer, 2,410 of 168 items", comparison_case("calculus_peer"))
)
