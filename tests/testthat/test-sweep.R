# A study that fails on its few runs is run again, with ten times as many.
sweep_slice <- function(kind, numbers, size = 1000) {
  do.call(rbind, lapply(numbers, function(number) {
    study <- sweep_study(kind, number, size)
    if (study$fails) sweep_study(kind, number, size, 10) else study
  }))
}

for (kind in c("numbers", "grades")) {
  test_that(sprintf("a slice of the sweep's %s comes out right, seldom by a restart", kind), {
    skip_on_cran()
    studies <- sweep_slice(kind, 1:30, 300)
    expect_lte(sum(studies$restarted), 1)
    expect_lt(max(studies$ratio), 1.3)
    expect_lt(median(studies$ratio), 1)
    expect_lte(sum(studies$fails), 2)
  })
}

test_that("a slice of the sweep's lines comes out right", {
  skip_on_cran()
  studies <- sweep_slice("lines", 1:25)
  expect_lt(median(studies$ratio), 1.1)
  expect_lte(sum(studies$fails), 1)
})

test_that("a slice of the sweep's comparisons comes out right", {
  skip_on_cran()
  studies <- sweep_slice("pairs", 1:16)
  expect_lt(median(studies$ratio), 1.05)
  expect_lte(sum(studies$fails), 1)
})

test_that("a slice of the sweep's regressions on real shapes comes out right", {
  skip_on_cran()
  studies <- sweep_slice("shapes", 1:12)
  expect_lt(max(studies$ratio), 1.15)
  expect_gt(mean(studies$coverage), 0.9)
})
