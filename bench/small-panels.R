# Simulated panels in which each oracle gives few labels, or some are copies or careless.
source("bench/common.R")

# The RMSE's square, the coverage of the 95% intervals, and the plain mean's squared RMSE.
score <- function(fit, truth, plain) {
  found <- consensus_labels(fit)
  truth <- truth[found$item]
  c(
    squares = mean((found$estimate - truth)^2), plain = mean((plain[found$item] - truth)^2),
    covered = 100 * mean(found$low <= truth & truth <= found$high)
  )
}

publish("reviewers", by_case(c(0.5, 0.7, 1), function(noise) {
  found <- runs(40, function() {
    truth <- rnorm(300)
    bias <- rnorm(90, sd = 0.8)
    reviews <- data.frame(paper = rep(1:300, each = 3), reviewer = c(replicate(300, sample(90, 3))))
    # The consensus is what the panel would say on average, so it includes the average bias.
    truth <- truth + mean(bias[reviews$reviewer])
    bias <- bias - mean(bias[reviews$reviewer])
    reviews$score <- rnorm(900, truth[reviews$paper] + bias[reviews$reviewer], noise)
    fit <- oracle_fit(score ~ 1, reviews, item = "paper", oracle = "reviewer")
    weight <- oracle_quality(fit)$weight
    c(score(fit, truth, tapply(reviews$score, reviews$paper, mean)), max(weight) / min(weight))
  })
  means <- colMeans(found)
  list(
    `noise sd` = noise, `RMSE / plain mean's` = sqrt(means[["squares"]] / means[["plain"]]),
    `covered, %` = round(means[["covered"]], 1), `weights, median run` = median(found[, 4L]),
    `weights, worst run` = max(found[, 4L])
  )
}))

publish("near-copies", by_case(c(30, 49, 100), function(n) {
  found <- runs(200, function() {
    truth <- rnorm(n)
    y <- truth + matrix(rnorm(4 * n, sd = 0.6), n)
    y[, 2L] <- y[, 1L] + rnorm(n, sd = 0.15)
    fit <- oracle_fit(y ~ 1)
    c(score(fit, truth, rowMeans(y)), named = 100 * !anyNA(oracle_quality(fit)$group[1:2]))
  })
  means <- colMeans(found)
  list(
    items = n, `RMSE / plain mean's` = sqrt(means[["squares"]] / means[["plain"]]),
    `covered, %` = round(means[["covered"]], 1), `group named, %` = round(means[["named"]])
  )
}))

# Careless oracles among sound ones look like sound oracles among partial copies.
sound <- function(truth, count) truth + matrix(rnorm(count * length(truth), sd = 0.5), ncol = count)
careless <- function(truth) rnorm(length(truth), 0.4 * truth, 0.9)
look_alikes <- list(
  `4 sound, 1 careless` = function(truth) cbind(sound(truth, 4L), careless(truth)),
  `4 sound, 2 careless` = function(truth) cbind(sound(truth, 4L), careless(truth), careless(truth)),
  `4 partial copies, 1 sound` = function(truth) {
    cbind(sound(rnorm(length(truth), truth, 0.8), 4L), sound(truth, 1L))
  }
)
publish("careless", by_case(names(look_alikes), function(name) {
  means <- colMeans(runs(100, function() {
    truth <- rnorm(200)
    y <- look_alikes[[name]](truth)
    fit <- suppressWarnings(oracle_fit(y ~ 1))
    c(score(fit, truth, rowMeans(y)), named = 100 * any(!is.na(oracle_quality(fit)$group)))
  }))
  list(
    oracles = name, `RMSE / plain mean's` = sqrt(means[["squares"]] / means[["plain"]]),
    `covered, %` = round(means[["covered"]], 1), `group named, %` = round(means[["named"]])
  )
}))
