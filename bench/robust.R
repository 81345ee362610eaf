# robust_lm() beside its peers: on wrong labels, on clean data, and on published
# data sets with known outliers.
source("bench/common.R")
source("bench/contamination.R")

fitters <- list(
  robust_lm = function(x, y) coef(robust_lm(x, y)),
  lmrob = function(x, y) coef(robustbase::lmrob(y ~ x)),
  rlm = function(x, y) coef(MASS::rlm(y ~ x, maxit = 200)),
  rq = function(x, y) coef(quantreg::rq(y ~ x)),
  lm = function(x, y) coef(lm(y ~ x))
)
fit_all <- function(x, y, loss) {
  sapply(fitters, function(fit) tryCatch(loss(fit(x, y)), error = function(e) NA))
}

publish("contamination", by_case(names(contamination), function(name) {
  squares <- runs(100, function() {
    case <- contamination[[name]]()
    loss <- function(coef) sum((coef - c(0, case$theta))^2)
    ideal <- if (is.null(case$normal)) case$y else case$normal
    c(loss(fitters$lm(case$x[case$clean, ], ideal[case$clean])), fit_all(case$x, case$y, loss))
  })
  # A fit that stopped with an error counts as infinitely wrong.
  squares[is.na(squares)] <- Inf
  ratio <- function(f) sqrt(apply(squares[, -1], 2, f) / f(squares[, 1]))
  failed <- colSums(squares[, -1] > 100 * mean(squares[, 1]))
  cells <- sprintf("%.2f (%.2f, %d)", ratio(mean), ratio(median), failed)
  c(list(case = name), setNames(as.list(cells), names(fitters)))
}))

gaussian <- function() {
  x <- matrix(rnorm(10000), 1000)
  cbind(x, drop(x %*% unit_vector(10)) + rnorm(1000, sd = 0.5))
}
clean <- list(
  Gaussian = gaussian, `red wine` = function() as.matrix(redwine),
  housing = function() as.matrix(housing)
)
cases <- data.frame(
  data = rep(names(clean), c(3, 4, 3)), labels = c(22, 55, 110, 24, 60, 120, 1119, 28, 65, 140)
)
publish("clean", by_case(seq_len(nrow(cases)), function(i) {
  errors <- runs(100, function() {
    data <- split_data(clean[[cases$data[i]]]())
    label <- ncol(data$pool)
    rows <- sample(nrow(data$pool), cases$labels[i])
    fit_all(data$pool[rows, -label], data$pool[rows, label], function(coef) {
      mean((data$test[, label] - cbind(1, data$test[, -label]) %*% replace(coef, is.na(coef), 0))^2)
    })
  })
  # Each method is set beside lm() on the runs that it finished.
  cells <- apply(errors[, -5], 2, function(own) {
    done <- !is.na(own)
    ratio <- sprintf("%.2f", mean(own[done]) / mean(errors[done, "lm"]))
    if (all(done)) ratio else sprintf("%s, %d failed", ratio, sum(!done))
  })
  c(cases[i, ], as.list(cells))
}))

known <- list(
  phones = list(calls ~ year, as.data.frame(MASS::phones), 15:20),
  starsCYG = list(log.light ~ log.Te, robustbase::starsCYG, c(11, 20, 30, 34)),
  hbk = list(Y ~ ., robustbase::hbk, 1:10),
  wood = list(y ~ ., robustbase::wood, c(4, 6, 8, 19)),
  Animals2 = list(log(brain) ~ log(body), robustbase::Animals2, c(6, 16, 26)),
  hills = list(time ~ dist + climb, MASS::hills, c(7, 18)),
  coleman = list(Y ~ ., robustbase::coleman, c(3, 18)),
  stackloss = list(stack.loss ~ ., datasets::stackloss, c(1, 3, 4, 21))
)
publish("known-outliers", by_case(names(known), function(name) {
  case <- known[[name]]
  set.seed(1)
  fit <- suppressWarnings(robust_lm(case[[1]], case[[2]]))
  peer <- robustbase::lmrob(case[[1]], case[[2]])
  count <- function(rows) sprintf("%d + %d", sum(rows %in% case[[3]]), sum(!rows %in% case[[3]]))
  list(
    data = name, rows = nrow(case[[2]]), known = length(case[[3]]),
    robust_lm = count(which(label_errors(fit)$flagged)),
    lmrob = count(which(abs(residuals(peer)) > 3 * sigma(peer))),
    `warns of a second fit` = if (is.null(fit$alternative)) "no" else "yes"
  )
}))
