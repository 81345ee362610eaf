skip_if_not_installed("future.apply")

# Sorted by `a`, so that the chunks differ in their ranges and their levels.
chunked_pool <- function(n = 24000, chunks = 6) {
  pool <- data.frame(a = sort(rnorm(n)), b = rexp(n), g = sample(c("u", "v"), n, TRUE))
  pool$g[pool$a > 2.5] <- "w"
  pool$g[17] <- "rare"
  parts <- lapply(split(pool, rep(seq_len(chunks), each = n / chunks)), transform, g = factor(g))
  files <- replicate(chunks, tempfile(fileext = ".rds"))
  Map(saveRDS, parts, files)
  list(pool = pool, parts = unname(parts), files = files, size = n / chunks)
}

pool_rows <- function(picks, stored) (picks$chunk - 1) * stored$size + picks$row

test_that("a small pool gives the picks of select_rows()", {
  set.seed(1)
  stored <- chunked_pool(600)
  stored$parts[[2]] <- rev(stored$parts[[2]])
  stored$parts[[3]]$b[5] <- stored$pool$b[205] <- NA
  for (components in list(NULL, 3)) {
    picks <- select_rows_chunked(~., stored$parts, identity, 20, components = components)
    pool <- transform(stored$pool, g = factor(g, c("rare", "u", "v", "w")))
    expect_equal(pool_rows(picks, stored), select_rows(~., pool, 20, components = components))
  }
})

test_that("on a large pool the picks have full rank, and can be continued", {
  set.seed(2)
  stored <- chunked_pool()
  formula <- ~ poly(a, 2) + splines::ns(b, 2) + g
  picks <- select_rows_chunked(formula, stored$files, readRDS, 8)
  expect_equal(picks$source, stored$files[picks$chunk])
  expect_equal(qr(model.matrix(formula, stored$pool)[pool_rows(picks, stored), ])$rank, 8)
  more <- select_rows_chunked(
    formula, stored$files, readRDS, 30, labelled = picks[-1, ], exclude = picks[1, ]
  )
  expect_equal(anyDuplicated(pool_rows(rbind(picks, more), stored)), 0)
})

test_that("the test error is within 5% of that of selecting in memory", {
  set.seed(3)
  stored <- chunked_pool()
  x <- model.matrix(~ a + b + g, stored$pool)
  truth <- sin(2 * x[, "a"]) + sqrt(x[, "b"])
  expected_error <- function(rows) {
    solver <- x %*% solve(crossprod(x[rows, ]), t(x[rows, ]))
    mean((truth - solver %*% truth[rows])^2) + 0.25 * (1 + mean(rowSums(solver^2)))
  }
  chunked <- pool_rows(select_rows_chunked(~ a + b + g, stored$files, readRDS, 60), stored)
  expect_lt(
    expected_error(chunked), 1.05 * expected_error(select_rows(~ a + b + g, stored$pool, 60))
  )
})

test_that("a two-worker cluster gives the same picks, and no chunk travels", {
  skip_on_cran()
  skip_on_covr() # there, future writes to workers that are busy
  set.seed(4)
  stored <- chunked_pool()
  visits <- tempfile()
  dir.create(visits)
  read <- local(function(file) {
    file.create(file.path(visits, Sys.getpid()))
    readRDS(file)
  }, list2env(list(visits = visits), parent = globalenv()))
  degree <- 2
  root <- as.function(alist(x = , sqrt(x)), baseenv())
  choose <- function(files) select_rows_chunked(~ poly(a, degree) + root(b) + g, files, read, 25)
  alone <- choose(stored$files)
  unlink(list.files(visits, full.names = TRUE))
  cluster <- parallel::makeCluster(2)
  on.exit(parallel::stopCluster(cluster))
  old <- future::plan(future::cluster, workers = cluster)
  on.exit(future::plan(old), add = TRUE, after = FALSE)
  expect_identical(choose(stored$files), alone)
  expect_length(setdiff(list.files(visits), Sys.getpid()), 2)
  expect_false(Sys.getpid() %in% list.files(visits))
  writeLines("not a chunk", stored$files[4])
  expect_refusal(choose(stored$files), sprintf("chunk 4 .*%s", basename(stored$files[4])))
})

test_that("a slipped decimal point is reported, but not a chunk's few odd rows", {
  set.seed(5)
  parts <- lapply(c(0, 0, 30), function(centre) data.frame(a = rnorm(300, centre), b = rnorm(300)))
  parts[[1]]$a[9] <- 30
  expect_silent(select_rows_chunked(~., parts, identity, 10))
  parts[[2]]$b[7] <- 500
  expect_caution(picks <- select_rows_chunked(~., parts, identity, 50), "row 7 of chunk 2 .`b`")
  expect_false(any(picks$chunk == 2 & picks$row == 7))
})

test_that("faults name the chunk and the cause", {
  set.seed(6)
  good <- data.frame(a = rnorm(50), b = rnorm(50))
  choose <- function(second, formula = ~., n = 5, ...) {
    select_rows_chunked(formula, list(first = good, second = second), identity, n, ...)
  }
  expect_equal(choose(good[0, ])$source, rep("first", 5))
  expect_equal(choose(transform(good, a = NA))$chunk, rep(1, 5))
  expect_equal(nrow(choose(good[1, ], n = 51)), 51)
  expect_equal(nrow(choose(good, ~1)), 5)
  expect_refusal(choose(good, n = 101), "only 100 rows")
  expect_refusal(choose("text"), "chunk 2 .\"second\". failed.*no data frame")
  expect_refusal(choose(good["a"]), "chunk 2.*no column for `b`")
  expect_refusal(choose(good["a"], ~ a + b), "chunk 2.*lacks the column `b`")
  expect_refusal(choose(transform(good, b = "n/a")), "chunk 2.*text for `b`.*numbers")
  expect_refusal(choose(transform(good, b = Inf)), "chunk 2.*`b`.*infinite")
  expect_refusal(choose(good, ~ I(a - mean(a))), "depends on the other rows")
  expect_refusal(choose(good, labelled = 1), "`chunk` and `row`")
  expect_refusal(choose(good, labelled = data.frame(chunk = 2, row = 51)), "past its end")
  reads <- 0
  growing <- function(source) good[seq_len(10 + (reads <<- reads + 1)), ]
  expect_refusal(select_rows_chunked(~., 1:2, growing, 5), "chunk 1 .*changed")
  expect_refusal(select_rows_chunked(~., c("a", "a"), readRDS, 5), "twice")
  expect_refusal(select_rows_chunked(~., character(), readRDS, 5), "each chunk")
  expect_refusal(select_rows_chunked(~., "a", "readRDS", 5), "function")
})
