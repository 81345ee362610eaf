source("bench/common.R")
options(matprod = "blas")
set.seed(1)
x <- matrix(rnorm(2e6), 1e5)
v <- rnorm(20)
pick <- function() select_rows(x, 200, method = "correlation")
publish("speed", data.frame(
  `time / 200 products` = seconds(pick) / seconds(function() for (i in 1:200) x %*% v),
  `memory / pool` = peak_memory(pick) / (8 * length(x)), check.names = FALSE
))
