# select_rows_chunked() on a two-worker cluster, beside select_rows() in memory.
source("bench/common.R")
source("bench/data-sets.R")

# Real data, resampled and jittered into a large pool, sorted so that chunks differ.
publish("chunked-error", by_case(c("red wine", "housing", "concrete"), function(name) {
  errors <- colMeans(runs(30, function() {
    data <- split_data(data_sets[[name]])
    pool <- data$pool[sample(nrow(data$pool), 40000, replace = TRUE), ]
    predictors <- setdiff(names(pool), "y")
    pool[predictors] <- lapply(pool[predictors], function(v) v + rnorm(40000, sd = 0.05 * sd(v)))
    pool <- pool[order(pool[[1]]), ]
    n <- 10 * ncol(pool)
    picks <- select_rows_chunked(y ~ ., split(pool, rep(1:8, each = 5000)), identity, n)
    error <- function(rows) mean((data$test$y - predict(lm(y ~ ., pool[rows, ]), data$test))^2)
    c(error(5000 * (picks$chunk - 1) + picks$row), error(select_rows(y ~ ., pool, n)))
  }))
  list(data = name, `test error, chunked / in memory` = errors[1] / errors[2])
}))

make_chunk <- function(seed) {
  set.seed(seed)
  data.frame(matrix(runif(2e6), 1e5))
}
publish("chunked-size", by_case(c(10, 100, 1000), function(count) {
  cluster <- parallel::makeCluster(2)
  on.exit(parallel::stopCluster(cluster))
  future::plan(future::cluster, workers = cluster)
  on.exit(future::plan(future::sequential), add = TRUE, after = FALSE)
  time <- seconds(function() select_rows_chunked(~., seq_len(count), make_chunk, 200), 1)
  list(
    rows = format(1e5 * count, big.mark = ",", scientific = FALSE), `pool, MB` = 16 * count,
    seconds = time,
    `peak of a worker, MB` = max(unlist(parallel::clusterCall(cluster, peak_resident)))
  )
}), digits = 0)
