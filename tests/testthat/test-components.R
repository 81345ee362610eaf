test_that("components are those of prcomp(), and carry over to new rows", {
  set.seed(1)
  x <- matrix(rnorm(150), 50) %*% matrix(rnorm(240), 3) + rnorm(4000, sd = 0.05)
  y <- x[, 1] + rnorm(50, sd = 0.1)
  fit <- robust_lm(x[1:30, ], y[1:30], components = 3)
  scores <- predict(prcomp(x[1:30, ], scale. = TRUE, rank. = 3), x)
  reference <- robust_lm(scores[1:30, ], y[1:30])
  expect_equal(predict(fit, x[31:50, ]), predict(reference, scores[31:50, ]))
  expect_named(coef(fit), c("(Intercept)", "PC1", "PC2", "PC3"))
  expect_identical(
    select_rows(x, 10, components = 3, method = "correlation"),
    select_rows(prcomp(x, scale. = TRUE, rank. = 3)$x, 10, method = "correlation")
  )
  expect_refusal(robust_lm(x[1:30, ], y[1:30], components = 40), "only 29 directions")
})
