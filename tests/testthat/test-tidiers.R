every_fit <- function(data) {
  x <- as.matrix(data[c("u", "v")])
  campaign <- request_labels(label_campaign(~ u + v, data, c("a", "b")), 40)
  batch <- open_requests(campaign)
  batch$label <- ifelse(batch$oracle == "a", data$a[batch$row], data$b[batch$row])
  list(
    robust_lm(a ~ u + v, data), robust_lm(x, data$a),
    robust_lm(a ~ u + v, data, method = "screened"),
    robust_lm(a ~ u + v, data, components = 1), fit_wide(data), fit_long(as_long(data)),
    oracle_lm(rbind(x, x), c(data$a, data$b), item = rep(1:60, 2), oracle = gl(2, 60)),
    oracle_lm(cbind(a, b) ~ 1, data), oracle_gp(cbind(a, b) ~ u + v, data),
    active_lm(~ u + v, data, function(rows) data$a[rows], 30),
    active_lm(x, ask = function(rows) data$a[rows], budget = 30),
    oracle_fit(record_labels(campaign, batch))
  )
}

test_that("every fit answers the tidiers and the model accessors", {
  set.seed(1)
  data <- oracle_data(60)
  for (fit in every_fit(data)) {
    tidied <- tidy(fit, conf.int = TRUE)
    expect_equal(
      setNames(tidied$estimate, tidied$term), coef(fit) %||% unlist(fit[c("bandwidth", "lambda")])
    )
    expect_equal(glance(fit)[c("sigma", "nobs")], data.frame(sigma = sigma(fit), nobs = nobs(fit)))
    expect_equal(augment(fit)$.fitted, unname(fitted(fit)))
    expect_equal(augment(fit)$.resid, unname(residuals(fit)))
    expect_equal(augment(fit, newdata = data)$.fitted, unname(predict(fit, data)))
    expect_equal(nrow(model.matrix(fit)), nobs(fit))
    expect_equal(nrow(model.frame(fit)), nrow(simulate(fit)))
    expect_s3_class(terms(fit), "terms")
    expect_null(weights(fit))
  }
})

test_that("the tables hold what the other methods give, row by row", {
  set.seed(2)
  data <- mixed_data()
  data$y[c(3, 7)] <- c(NA, 99)
  fit <- robust_lm(y ~ a + b + g, data, na.action = na.exclude)
  tidied <- tidy(fit, conf.int = TRUE, conf.level = 0.9)
  expect_equal(
    as.matrix(tidied[-1]), cbind(coef(summary(fit)), confint(fit, level = 0.9)), ignore_attr = TRUE
  )
  expect_equal(unlist(glance(fit)[c("AIC", "n_flagged")]), c(AIC = AIC(fit), n_flagged = 1))
  whole <- augment(fit, data, se_fit = TRUE, interval = "prediction")
  expect_equal(whole[names(data)], data)
  expect_equal(which(whole$.flagged), 7)
  expect_equal(whole$.upper, unname(predict(fit, interval = "prediction")[, "upr"]))
  expect_equal(augment(fit, newdata = data)$.resid, whole$.resid)
  expect_null(augment(fit, newdata = data[1:3])$.resid)
  expect_refusal(augment(fit, data[1:9, ]), "used row 80")
  expect_refusal(tidy(fit, conf.int = TRUE, conf.level = 90), "`conf.level`")

  long <- as_long(oracle_data(40))[sample(120), ]
  fit <- fit_long(long)
  items <- consensus_labels(fit)
  expect_equal(augment(fit, long)$.estimate, items$estimate[match(long$id, items$item)])
})
