# Sound labels that form a spike on one value, or have a long tail.
spiked_laws <- list(
  spending = function(a) rbinom(length(a), 1, 0.5) * exp(3 + a / 2 + rnorm(length(a))),
  claims = function(a) rbinom(length(a), 1, 0.2) * rgamma(length(a), 1, exp(-a / 2) / 50),
  counts = function(a) rnbinom(length(a), mu = exp(1 + a / 2), size = 0.3),
  changes = function(a) rbinom(length(a), 1, 0.35) * rnorm(length(a), a, 2)
)

spiked_data <- function(law, n) {
  data <- data.frame(a = rnorm(n), b = runif(n))
  replace(data, "y", list(law(data$a)))
}

line_learner <- function(x, y, weights) {
  coef <- lm.wfit(cbind(1, x), y, weights)$coefficients
  function(x) drop(cbind(1, x) %*% coef)
}

test_that("labels beside a spike are no errors, and count in the error, for every learner", {
  set.seed(1)
  for (law in spiked_laws) {
    data <- spiked_data(law, 150)
    new <- spiked_data(law, 1000)
    plain <- lm(y ~ a + b, data)
    for (learner in list("linear", "gp", line_learner)) {
      fit <- quietly(oracle_fit(y ~ a + b, data, learner = learner))
      expect_lte(sum(label_errors(fit)$flagged), 1)
      expect_lt(abs(mean(fitted(fit)) - mean(data$y)), 0.15 * sd(data$y))
      expect_gt(glance(fit)$rmse, 0.85 * sigma(plain))
      limits <- predict(fit, new, interval = "prediction")
      expect_gt(mean(limits[, "lwr"] <= new$y & new$y <= limits[, "upr"]), 0.88)
    }
  }
})

test_that("a line behind an end predicts the mean label, however skewed the labels are", {
  set.seed(5)
  for (law in spiked_laws[1:3]) {
    data <- spiked_data(law, 250)
    expect_equal(mean(fitted(oracle_fit(y ~ a + b, data))), mean(data$y), tolerance = 0.02)
  }
})

test_that("a code among such labels is still a gross error", {
  set.seed(2)
  for (learner in list("linear", "gp", line_learner)) {
    expect_gte(sum(replicate(5, {
      data <- spiked_data(spiked_laws$counts, 150)
      data$y[c(7, 70)] <- c(9999, -999)
      fit <- quietly(oracle_fit(y ~ a + b, data, learner = learner))
      identical(which(label_errors(fit)$flagged), c(7L, 70L))
    })), 3)
  }
})

test_that("prediction limits for a label reach the ends of its scale, and go no further", {
  set.seed(3)
  data <- data.frame(a = rnorm(1200))
  reading <- data$a + rnorm(1200, sd = 0.5)
  data[c("mark", "passed")] <- list(clamp(reading, c(0, 1)), reading > 0)
  new <- data[-(1:200), ]
  fits <- list(
    mark = robust_lm(mark ~ a, data[1:200, ], range = 0:1),
    mark = oracle_fit(mark ~ a, data[1:200, ], range = 0:1),
    passed = oracle_fit(passed ~ a, data[1:200, ])
  )
  for (k in seq_along(fits)) {
    limits <- predict(fits[[k]], new, interval = "prediction")
    label <- new[[names(fits)[k]]]
    expect_equal(range(limits[, -1]), 0:1)
    expect_true(all(limits[, "lwr"] <= limits[, "fit"] & limits[, "fit"] <= limits[, "upr"]))
    expect_gt(mean(limits[, "lwr"] <= label & label <= limits[, "upr"]), 0.93)
    expect_lt(mean(limits[, "upr"] - limits[, "lwr"]), 0.8)
  }
  curve <- oracle_fit(mark ~ a, data[1:100, ], learner = "gp", range = 0:1)
  expect_identical(min(predict(curve, new, interval = "prediction")), 0)
})

test_that("most of the labels are not flagged for lying in another hump", {
  for (y in c(faithful, list(iris$Petal.Length))) {
    fit <- quietly(robust_lm(y ~ 1))
    expect_equal(coef(fit)[[1]], mean(y), tolerance = 0.02)
    expect_lt(mean(label_errors(fit)$flagged), 0.015)
  }
  set.seed(4)
  for (run in 1:5) {
    data <- spiked_data(function(a) rbinom(200, 1, 0.4) * rnorm(200, 100 + 10 * a, 15), 200)
    expect_equal(mean(fitted(quietly(robust_lm(y ~ a, data)))), mean(data$y), tolerance = 0.05)
  }
})

test_that("with one label for each item, values, means and shares are those of the labels", {
  set.seed(6)
  data <- data.frame(g = gl(3, 60))
  data$mark <- clamp(round(c(3.5, 4.5, 5.3)[data$g] + rnorm(180)), c(1, 5))
  data$spent <- rbinom(180, 1, 0.4) * rgamma(180, 2) * as.integer(data$g)
  for (name in c("mark", "spent")) {
    fit <- oracle_fit(reformulate("1", name), data)
    label <- data[[name]]
    expect_equal(coef(fit)[[1]], mean(label), tolerance = 0.01)
    expect_equal(consensus_labels(fit)$estimate, label)
    expect_equal(unname(residuals(fit) + fitted(fit)), label)
    means <- consensus_means(fit, "g", cut = 3.5)
    means <- means[order(means$g), ]
    expect_equal(means$estimate, c(tapply(label, data$g, mean)), ignore_attr = TRUE)
    expect_lt(max(abs(means$share - tapply(label > 3.5, data$g, mean))), 0.03)
  }
})

test_that("items that two oracles put at zero are zero, and the regression is the mean label", {
  set.seed(7)
  errors <- list(
    proportional = function(y) y * (1 + rnorm(length(y), sd = 0.1)),
    level = function(y) pmax(y + (y > 0) * rnorm(length(y), sd = 0.05 * sd(y)), 0)
  )
  for (law in spiked_laws[1:3]) {
    for (error in errors) {
      data <- spiked_data(law, 150)
      labels <- cbind(error(data$y), error(data$y))
      fit <- quietly(oracle_fit(labels ~ a, data))
      found <- consensus_labels(fit, cut = min(data$y[data$y > 0]) / 10)
      plain <- rowMeans(labels)
      # A few large items decide a mean square.
      expect_lt(mean(abs(found$estimate - data$y)) / mean(abs(plain - data$y)), 1.2)
      expect_lt(mean(found$above[plain == 0]), 0.05)
      expect_equal(mean(fitted(fit)), mean(plain), tolerance = 0.15)
      new <- spiked_data(law, 1000)
      squares <- function(fit) mean((predict(fit, new) - new$y)^2)
      expect_lt(squares(fit), 1.3 * squares(lm(plain ~ a, data)))
    }
  }
})

test_that("items far from a spike of four in five keep their values", {
  for (seed in c(2, 4, 9)) {
    set.seed(seed)
    data <- spiked_data(spiked_laws$claims, 150)
    labels <- pmax(data$y + (data$y > 0) * matrix(rnorm(300, sd = sd(data$y) / 20), 150), 0)
    found <- consensus_labels(quietly(oracle_fit(labels ~ a, data)))
    expect_equal(found$estimate, rowMeans(labels), tolerance = 0.02)
  }
})

test_that("items that lie far from a spike count in the error of a fit to several oracles", {
  set.seed(8)
  data <- spiked_data(spiked_laws$changes, 120)
  labels <- data$y + (data$y != 0) * matrix(rnorm(240, sd = 0.1), 120)
  for (learner in c("linear", "gp")) {
    fit <- quietly(oracle_fit(labels ~ a, data, learner = learner))
    expect_equal(glance(fit)$rmse, sigma(lm(y ~ a, data)), tolerance = 0.2)
  }
})

test_that("a loop whose labels mostly lie at the ends of its range settles in few rounds", {
  for (seed in c(1, 6)) {
    set.seed(seed)
    pool <- data.frame(a = runif(400), b = runif(400), g = sample(letters[1:3], 400, TRUE))
    y <- clamp(sin(4 * pool$a) + pool$b + rnorm(400, sd = 0.1), 0:1)
    expect_silent(fit <- active_fit(~., pool, function(rows) y[rows], 50, range = 0:1))
    expect_lt(fit$iterations, 30)
    expect_lt(sqrt(mean((predict(fit, pool) - y)^2)), glance(fit)$rmse_high)
  }
})

test_that("errors of middling size on both sides are not taken for a long tail", {
  set.seed(9)
  ratios <- replicate(6, {
    wines <- redwine[sample(nrow(redwine), 120), ]
    error <- function() {
      fit <- quietly(oracle_fit(quality ~ ., wines, learner = "gp"))
      sqrt(mean((predict(fit, redwine) - redwine$quality)^2))
    }
    clean <- error()
    wines$quality[1:24] <- wines$quality[1:24] + rnorm(24, sd = 8)
    error() / clean
  })
  expect_lt(mean(ratios), 1.15)
})
