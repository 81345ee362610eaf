# Known true values on real raters: the calibrated consensus, its intervals, and group means.
source("bench/common.R")
source("bench/panel-data.R")

redshift_panel <- list(
  name = "redshift", truth = data.frame(item = seq_len(nrow(redshift)), truth = redshift$z_spec),
  labels = na.omit(data.frame(
    item = seq_len(nrow(redshift)), oracle = rep(names(redshift)[-1L], each = nrow(redshift)),
    label = unlist(redshift[-1L])
  ))
)
panels <- c(
  lapply(c("emotion", "valence", "movies", "web", "summeval", "hanna"), read_panel),
  list(redshift_panel, read_panel("cebab"))
)

# Each label's truth, if its item is among the `known` rows of the truth.
known_truth <- function(panel, known) known$truth[match(panel$labels$item, known$item)]

publish("known-values", by_case(panels, function(panel) {
  plain <- by_item(panel, mean)
  without <- estimates(fit_panel(panel, range = panel$range))
  draw <- function(n) {
    at <- sample(nrow(panel$truth), n)
    known <- panel$truth[at, ]
    rest <- panel$truth[-at, ]
    fit <- fit_panel(panel, range = panel$range, truth = known_truth(panel, known))
    line <- coef(lm(known$truth ~ plain[as.character(known$item)]))
    found <- consensus_labels(fit)
    found <- found[match(rest$item, found$item), ]
    errors <- vapply(list(
      estimates(fit), without, line[1L] + line[2L] * plain
    ), function(estimate) {
      panel_rmse(panel, estimate, rest) / panel_rmse(panel, plain, rest)
    }, 0)
    c(errors, 100 * mean(found$low <= rest$truth & rest$truth <= found$high))
  }
  fifty <- colMeans(runs(20, function() draw(50)))
  ten <- colMeans(runs(20, function() draw(10)))
  list(
    panel = panel$name, `50 known` = fifty[1L], none = fifty[2L], line = fifty[3L],
    `covered, %` = round(fifty[4L]), `10 known / none` = ten[1L] / ten[2L]
  )
}))

# PPI++ for the means of groups, on the plain mean of the labels: each 95% interval's centre and
# half width. Its one weight minimises the summed variances, as in its authors' least squares.
ppi_means <- function(items, known) {
  by_group <- function(f, rows) vapply(split(items[rows, ], factor(items$system)[rows]), f, 0)
  of_mean <- function(a, b = a) mean((a - mean(a)) * (b - mean(b))) / length(a)
  others <- by_group(function(own) of_mean(own$plain), !known)
  weight <- sum(by_group(function(own) of_mean(own$truth, own$plain), known), na.rm = TRUE) /
    sum(by_group(function(own) of_mean(own$plain), known) + others, na.rm = TRUE)
  weight <- min(max(weight, 0), 1)
  items$error <- items$truth - weight * items$plain
  cbind(
    by_group(function(own) mean(own$error), known) +
      weight * by_group(function(own) mean(own$plain), !known),
    qnorm(0.975) * sqrt(by_group(function(own) of_mean(own$error), known) + weight^2 * others)
  )
}

publish("system-means", by_case(c("summeval", "hanna"), function(name) {
  panel <- read_panel(name)
  items <- transform(panel$truth, plain = by_item(panel, mean)[as.character(item)])
  panel$labels$system <- items$system[match(panel$labels$item, items$item)]
  actual <- tapply(items$truth, items$system, mean)
  systems <- data.frame(system = names(actual))
  found <- colMeans(runs(100, function() {
    known <- seq_len(nrow(items)) %in% sample(nrow(items), 150)
    fit <- fit_panel(
      panel, range = panel$range, truth = known_truth(panel, items[known, ]),
      formula = label ~ system
    )
    halves <- function(fit) {
      limits <- predict(fit, systems, interval = "confidence")
      cbind(limits[, 1L], limits[, 3L] - limits[, 1L])
    }
    limits <- list(halves(fit), ppi_means(items, known), halves(lm(truth ~ system, items[known, ])))
    c(
      vapply(limits, function(x) 100 * mean((abs(x[, 1L] - actual) <= x[, 2L]) %in% TRUE), 0),
      vapply(limits, function(x) 2 * mean(x[, 2L], na.rm = TRUE), 0), fit$known$worth
    )
  }))
  list(
    panel = panel$name, method = c("oracle_fit", "PPI++", "lm"), `covered, %` = round(found[1:3]),
    width = found[4:6], `effective size` = c(format(round(found[7L], -1)), "", "")
  )
}))
