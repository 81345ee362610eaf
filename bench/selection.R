# select_rows() beside its peers, on real data. Test error is counted in excess
# of that of a fit to the whole pool, as a share of the excess of random rows.
# An argument sets another number of splits than 50.
source("bench/common.R")
source("bench/data-sets.R")
n_splits <- as.integer(c(commandArgs(trailingOnly = TRUE), 50)[1])
multiples <- c(2, 5, 10)

# Each gets the pool without an intercept, and gives rows for each size.
nested <- function(choose) function(x, sizes) lapply(sizes, utils::head, x = choose(x, max(sizes)))
# With its defaults, optFederov() can stop on a singular start. Its help page then advises
# `nullify`. No rows mean that this failed too.
federov <- function(criterion) {
  function(x, sizes) {
    pool <- data.frame(scale(x))
    attempt <- function(n, ...) {
      tryCatch(
        AlgDesign::optFederov(~., pool, n, criterion = criterion, ...)$rows,
        error = function(e) NULL
      )
    }
    lapply(sizes, function(n) {
      rows <- attempt(n)
      if (is.null(rows)) structure(as.integer(attempt(n, nullify = 1)), retried = TRUE) else rows
    })
  }
}
selectors <- list(
  prediction = nested(select_rows),
  correlation = nested(function(x, n) select_rows(x, n, method = "correlation")),
  `p-alice` = function(x, sizes) lapply(sizes, function(n) select_rows(x, n, method = "p-alice")),
  `Federov D` = federov("D"), `Federov I` = federov("I"),
  kenStone = nested(function(x, n) prospectr::kenStone(x, n, "euclid", .scale = TRUE)$model)
)

# The excess error of random rows and of each selector, at each size; then each selector's retries
# and failures. A run that fails is left with random rows.
one_split <- function(x, y) {
  train <- sample(nrow(x), min(round(0.7 * nrow(x)), 1200))
  x <- x[, apply(x[train, ], 2, sd) > 0]
  error <- function(rows) {
    weights <- if (is.null(attr(rows, "weights"))) rep(1, length(rows)) else attr(rows, "weights")
    coef <- lm.wfit(cbind(1, x[train[rows], ]), y[train[rows]], weights)$coefficients
    mean((y[-train] - cbind(1, x[-train, ]) %*% replace(coef, is.na(coef), 0))^2)
  }
  sizes <- multiples * (ncol(x) + 1)
  random <- sapply(sizes, function(n) mean(replicate(20, error(sample(length(train), n)))))
  picks <- lapply(selectors, function(choose) choose(x[train, ], sizes))
  scored <- function(rows, otherwise) if (length(rows) > 0) error(rows) else otherwise
  chosen <- sapply(picks, function(sets) mapply(scored, sets, random))
  count <- function(is) sapply(picks, function(sets) sum(sapply(sets, is)))
  c(
    c(random, chosen) - error(seq_along(train)),
    count(function(rows) isTRUE(attr(rows, "retried"))), count(function(rows) length(rows) == 0)
  )
}
results <- lapply(setNames(nm = names(data_sets)), function(name) {
  message(name)
  data <- data_sets[[name]]
  x <- model.matrix(y ~ ., data)[, -1]
  found <- runs(n_splits, function() one_split(x, data$y))
  errors <- seq_len(length(multiples) * (length(selectors) + 1))
  share <- function(average) {
    excess <- matrix(apply(found[, errors], 2, average), length(multiples))
    `colnames<-`(excess[, -1] / excess[, 1], names(selectors))
  }
  list(
    mean = share(mean), median = share(median),
    trouble = matrix(colSums(found[, -errors]), ncol = 2, dimnames = list(names(selectors), NULL))
  )
})
held_out <- seq_along(results) > 9
publish("selection", by_case(seq_along(results), function(i) {
  cells <- apply(results[[i]]$mean, 2, function(v) paste(sprintf("%.2f", v), collapse = " "))
  c(list(data = paste0(names(results)[i], if (held_out[i]) ", set aside")), as.list(cells))
}))
publish("selection-ranks", by_case(c(FALSE, TRUE), function(aside) {
  part <- function(name) lapply(results[held_out == aside], `[[`, name)
  ranks <- function(name) rowMeans(apply(do.call(rbind, part(name)), 1, rank))
  trouble <- Reduce(`+`, part("trouble"))
  list(
    data = if (aside) "set aside" else "developed on", method = names(selectors),
    `rank by mean` = ranks("mean"), `rank by median` = ranks("median"),
    runs = n_splits * length(multiples) * sum(held_out == aside),
    retried = trouble[, 1], failed = trouble[, 2]
  )
}))

spectra <- as.matrix(modeldata::meats[1:100])
publish("meats", by_case(c("water", "fat", "protein"), function(label) {
  y <- modeldata::meats[[label]]
  squares <- colMeans(runs(100, function() {
    train <- sample(nrow(spectra), 150)
    error <- function(rows) {
      fit <- oracle_lm(spectra[train[rows], ], y[train[rows]], components = 15)
      mean((y[-train] - predict(fit, spectra[-train, ]))^2)
    }
    c(
      `40 chosen` = error(select_rows(spectra[train, ], 40, components = 15)),
      `40 random` = error(sample(150, 40)), `all 150` = error(1:150)
    )
  }))
  c(list(label = label), as.list(sqrt(squares)))
}))
