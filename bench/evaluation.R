# An evaluation on real raters: the leaderboard, the choice of checks, and new items.
source("bench/common.R")
source("bench/panel-data.R")

with_known <- function(panel, items) {
  truth <- panel$truth[panel$truth$item %in% items, ]
  panel$labels$known <- truth$truth[match(panel$labels$item, truth$item)]
  labels <- panel$labels
  suppressWarnings(oracle_fit(
    label ~ 1, labels, item = "item", oracle = "oracle", range = panel$range,
    truth = if (length(items) > 0L) "known"
  ))
}

publish("leaderboard", digits = 3, by_case(c("summeval", "hanna"), function(name) {
  panel <- read_panel(name)
  items <- panel$truth
  panel$labels$system <- items$system[match(panel$labels$item, items$item)]
  by_system <- function(x, rows = TRUE) tapply(x[rows], factor(items$system)[rows], mean)
  actual <- by_system(items$truth)
  passing <- by_system(items$truth > 2.9)
  draws <- list(random = function() sample(items$item, 150), select_checks = function() {
    known <- NULL
    for (batch in 1:3) known <- c(known, select_checks(with_known(panel, known), 50, "system")$item)
    known
  })
  found <- t(vapply(draws, function(draw) {
    colMeans(runs(40, function() {
      known <- draw()
      board <- consensus_means(with_known(panel, known), "system", cut = 2.9)
      board <- board[match(names(actual), board$system), ]
      covered <- function(low, x, high) 100 * mean((low <= x & x <= high) %in% TRUE)
      guesses <- cbind(by_system(items$truth, items$item %in% known), board$estimate, board$pooled)
      c(
        colMeans((guesses - c(actual))^2, na.rm = TRUE), covered(board$low, actual, board$high),
        covered(board$rank_low, rank(actual), board$rank_high),
        covered(board$share_low, passing, board$share_high)
      )
    }))
  }, numeric(6L)))
  list(
    panel = name, draw = names(draws), known = sqrt(found[, 1L]), estimate = sqrt(found[, 2L]),
    pooled = sqrt(found[, 3L]), `means, %` = round(found[, 4L]), `ranks, %` = round(found[, 5L]),
    `shares, %` = round(found[, 6L])
  )
}))

publish("new-items", by_case(c("emotion", "web", "summeval", "hanna", "m3_monthly"), \(name) {
  panel <- read_panel(name)
  found <- colMeans(runs(10, function() {
    earlier <- sample(panel$truth$item, nrow(panel$truth) / 2)
    later <- panel$labels[!panel$labels$item %in% earlier, ]
    panel$labels <- panel$labels[panel$labels$item %in% earlier, ]
    fit <- with_known(panel, head(earlier, 150))
    vapply(list(later, later[runif(nrow(later)) < 0.5, ]), function(labels) {
      scored <- consensus_labels(fit, newdata = labels)
      truth <- panel$truth$truth[match(scored$item, panel$truth$item)]
      100 * mean(scored$low <= truth & truth <= scored$high, na.rm = TRUE)
    }, 0)
  }))
  list(panel = name, `all labels, %` = round(found[1L]), `half, %` = round(found[2L]))
}))
