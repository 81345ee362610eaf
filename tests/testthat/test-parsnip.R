skip_if_not_installed("parsnip")

test_that("the engine is robust_lm(), with its settings and case weights", {
  set.seed(1)
  data <- mixed_data()
  model <- parsnip::set_engine(parsnip::linear_reg(), "labelwise")
  weights <- runif(80, 0.5, 2)
  fit <- parsnip::fit(model, y ~ ., data, case_weights = parsnip::importance_weights(weights))
  direct <- robust_lm(y ~ ., data, weights = weights)
  expect_equal(predict(fit, data)$.pred, unname(fitted(direct)))
  expect_equal(
    as.matrix(quietly(predict(fit, data[1, ], type = "pred_int", level = 0.8))),
    predict(
      direct, data[1, ], interval = "prediction", level = 0.8, weights = 1 / mean(1 / weights)
    )[, -1, drop = FALSE],
    ignore_attr = TRUE
  )
  expect_equal(tidy(fit)$estimate, unname(coef(direct)))
  fit <- parsnip::fit_xy(parsnip::set_engine(model, "labelwise", method = "l1"), data[1:2], data$y)
  expect_equal(coef(fit$fit), coef(robust_lm(y ~ a + b, data, method = "l1")))
})

test_that("it beats the lm engine under cross-validation with wrong labels", {
  skip_if_not_installed("rsample")
  set.seed(2)
  data <- mixed_data(200)
  data$y[sample(200, 30)] <- 99
  folds <- rsample::vfold_cv(data, 5)
  error <- function(engine) {
    model <- parsnip::set_engine(parsnip::linear_reg(), engine)
    mean(sapply(folds$splits, function(split) {
      held_out <- rsample::assessment(split)
      median(
        abs(
          predict(parsnip::fit(model, y ~ ., rsample::analysis(split)), held_out)$.pred - held_out$y
        )
      )
    }))
  }
  expect_lt(error("labelwise"), 0.35)
  expect_gt(error("lm"), 5)
})
