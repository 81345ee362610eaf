for (kind in c("numbers", "grades")) {
  test_that(sprintf("a slice of the sweep's %s comes out right, with no restart", kind), {
    skip_on_cran()
    studies <- do.call(rbind, lapply(1:30, sweep_study, kind = kind, size = 300))
    expect_false(any(studies$restarted))
    expect_lt(max(studies$ratio), 1.3)
    expect_lt(median(studies$ratio), 1)
    expect_lte(sum(studies$fails), 2)
  })
}

test_that("a slice of the sweep's lines comes out right", {
  skip_on_cran()
  studies <- do.call(rbind, lapply(1:25, sweep_study, kind = "lines"))
  expect_lt(median(studies$ratio), 1.1)
  expect_false(any(studies$fails))
})

test_that("a slice of the sweep's comparisons comes out right", {
  skip_on_cran()
  studies <- do.call(rbind, lapply(1:16, sweep_study, kind = "pairs"))
  expect_lt(median(studies$ratio), 1.05)
  expect_lte(sum(studies$fails), 1)
})

test_that("a slice of the sweep's regressions on real shapes comes out right", {
  skip_on_cran()
  studies <- do.call(rbind, lapply(1:12, sweep_study, kind = "shapes"))
  expect_lt(max(studies$ratio), 1.15)
  expect_gt(mean(studies$coverage), 0.9)
})
