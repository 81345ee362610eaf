# robust_lm() and its peers on real regressions, with and without planted errors.
source("bench/common.R")
source("bench/regressions.R")

peers <- list(
  rlm = function(x, y) MASS::rlm(y ~ x, maxit = 200), rq = function(x, y) quantreg::rq(y ~ x),
  lmrob = function(x, y) robustbase::lmrob(y ~ x)
)

# Test RMSE over that of lm() on the clean labels; NA for a peer that failed in any fold.
ratios <- function(data, spoil) {
  found <- colSums(do.call(rbind, lapply(folds(data, spoil), function(fold) {
    ours <- robust_lm(fold$x, fold$y)
    theirs <- vapply(peers, function(peer) {
      tryCatch(fold$error(coef(peer(fold$x, fold$y))), error = function(e) NA_real_)
    }, 0)
    c(
      lm = fold$error(coef(lm(fold$clean ~ fold$x))), robust_lm = fold$error(coef(ours)), theirs,
      warned = ours$fragile || !is.null(ours$alternative)
    )
  })))
  c(sqrt(found[2:5] / found[["lm"]]), warned = found[["warned"]] > 0)
}

publish("real-robust", digits = 3, by_case(names(spoilers), function(kind) {
  found <- lapply(regressions, function(data) runs(2, function() ratios(data, spoilers[[kind]])))
  all <- do.call(rbind, found)
  worst <- vapply(found, function(runs) exp(mean(log(runs[, 1L]))), 0)
  c(list(errors = kind), as.list(exp(colMeans(log(all[, 1:4]), na.rm = TRUE))), list(
    worst = sprintf("%.2f %s", max(worst), names(which.max(worst))),
    `above 1.2 unwarned` = sprintf("%d of %d", sum(all[, 1L] > 1.2 & !all[, 5L]), nrow(all)),
    `peers' failures` = sum(is.na(all))
  ))
}))

meats <- as.data.frame(modeldata::meats)
publish("auto-components", by_case(c("water", "fat", "protein"), function(label) {
  errors <- sqrt(colMeans(runs(30, function() {
    rows <- sample(nrow(meats), 60)
    x <- as.matrix(meats[1:100])
    vapply(c(list("auto"), 1:30), function(k) {
      fit <- robust_lm(x[rows, ], meats[rows, label], components = k)
      mean((meats[-rows, label] - predict(fit, x[-rows, ]))^2)
    }, 0)
  })))
  list(label = label, `best number` = which.min(errors[-1L]), auto = errors[1L] / min(errors[-1L]))
}))
