# oracle_lm(robust = TRUE) on simulated oracles, and on the redshift data.
source("bench/common.R")

sds <- c(0.2, 0.4, 0.6, 1, 2)
cases <- list(
  `none` = list(rate = 0),
  `20%, sd 30` = list(rate = 0.2, size = 30),
  `20%, sd 5` = list(rate = 0.2, size = 5),
  `40%, sd 30` = list(rate = 0.4, size = 30),
  `20%, sd 30; half the labels missing` = list(rate = 0.2, size = 30, missing = 0.5)
)
publish("robust-oracles", by_case(names(cases), function(name) {
  case <- utils::modifyList(list(size = 1, missing = 0), cases[[name]])
  squares <- colMeans(runs(100, function() {
    x <- matrix(rnorm(2000), 200)
    theta <- unit_vector(10)
    truth <- drop(x %*% theta) + rnorm(200, sd = 0.5)
    labels <- lapply(sds, function(sd) {
      simulate_oracle(truth, sd, error_rate = case$rate, error_sd = case$size)
    })
    y <- replace(do.call(cbind, labels), runif(1000) < case$missing, NA)
    fits <- list(
      oracle_lm(x, replace(y, sapply(labels, attr, "gross"), NA)),
      `robust = TRUE` = oracle_lm(x, y, robust = TRUE), `robust = FALSE` = oracle_lm(x, y),
      `lmrob on item medians` = robustbase::lmrob(apply(y, 1, median, na.rm = TRUE) ~ x)
    )
    sapply(fits, function(fit) sum((coef(fit) - c(0, theta))^2))
  }))
  c(list(`gross errors` = name), as.list(sqrt(squares[-1] / squares[1])))
}))

oracles <- setdiff(names(redshift), "z_spec")
rows <- list(all = redshift, complete = na.omit(redshift))
publish("redshift", by_case(names(rows), function(name) {
  labels <- as.matrix(rows[[name]][oracles])
  error <- function(estimate) mean(abs(estimate - rows[[name]]$z_spec), na.rm = TRUE)
  consensus <- function(...) {
    found <- consensus_labels(suppressWarnings(oracle_lm(labels ~ 1, ...)))
    replace(rep(NA, nrow(labels)), found$item, found$estimate)
  }
  list(
    rows = sprintf("%s, %d", name, nrow(labels)),
    `robust = TRUE` = error(consensus(robust = TRUE)), `robust = FALSE` = error(consensus()),
    mean = error(rowMeans(labels, na.rm = TRUE)),
    median = error(apply(labels, 1, median, na.rm = TRUE)),
    `best oracle` = min(apply(labels, 2, error))
  )
}), digits = 4)
