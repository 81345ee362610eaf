test_that("a job that is partly double-marked gets marks near the markers' own", {
  for (twice in c(20, 60, 80, 99, 120)) {
    set.seed(1)
    truth <- rnorm(200, 60, 10)
    marks <- round(truth + matrix(rnorm(400, 0, 5), 200))
    marks[-seq_len(twice), 2] <- NA
    fit <- oracle_fit(marks ~ 1)
    plain <- rowMeans(marks, na.rm = TRUE)
    expect_lt(rmse(consensus_labels(fit)$estimate, truth), 1.05 * rmse(plain, truth))
    expect_equal(oracle_quality(fit)$slope, c(1, 1), tolerance = 0.15)
  }
})
