test_that("a formula, a data frame and a matrix describe the same pool", {
  wines <- redwine[1:300, ]
  rows <- select_rows(quality ~ ., wines, 15)
  expect_identical(select_rows(wines[1:11], 15), rows)
  expect_identical(select_rows(x = as.matrix(wines[1:11]), n = 15), rows)
  wines$quality <- NA
  expect_identical(select_rows(~ . - quality, wines, 15), rows)
  expect_refusal(select_rows(~., wines, 15), "`quality` is missing throughout")
})

test_that("incomplete rows are never chosen, and positions stay the user's", {
  set.seed(1)
  pool <- mixed_data(60)
  pool$a[c(2, 9)] <- NA
  pool$g[20] <- NA
  complete <- which(complete.cases(pool))
  expect_identical(
    select_rows(~ a + b + g, pool, 20),
    complete[select_rows(~ a + b + g, pool[complete, ], 20)]
  )
  expect_setequal(select_rows(~ poly(a, 2) + g, pool, 57), complete)
  pool$b[5] <- Inf
  expect_refusal(select_rows(~b, pool, 3), "column `b`.*infinite")
})
