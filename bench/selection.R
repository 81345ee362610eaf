# select_rows() beside its peers, on real data. Test error is counted in excess
# of that of a fit to the whole pool, as a share of the excess of random rows.
source("bench/common.R")
source("bench/data-sets.R")
multiples <- c(2, 5, 10)

# Each gets the pool without an intercept, and gives rows for each size.
nested <- function(choose) function(x, sizes) lapply(sizes, utils::head, x = choose(x, max(sizes)))
federov <- function(criterion) {
  function(x, sizes) {
    pool <- data.frame(scale(x))
    lapply(sizes, function(n) {
      tryCatch(
        AlgDesign::optFederov(~., pool, n, criterion = criterion, nRepeats = 1, nullify = 1)$rows,
        error = function(e) NULL
      )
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

one_split <- function(x, y) {
  train <- sample(nrow(x), min(round(0.7 * nrow(x)), 1200))
  x <- x[, apply(x[train, ], 2, sd) > 0]
  error <- function(rows) {
    if (is.null(rows)) {
      return(NA)
    }
    weights <- if (is.null(attr(rows, "weights"))) rep(1, length(rows)) else attr(rows, "weights")
    coef <- lm.wfit(cbind(1, x[train[rows], ]), y[train[rows]], weights)$coefficients
    mean((y[-train] - cbind(1, x[-train, ]) %*% replace(coef, is.na(coef), 0))^2)
  }
  sizes <- multiples * (ncol(x) + 1)
  random <- sapply(sizes, function(n) mean(replicate(20, error(sample(length(train), n)))))
  chosen <- sapply(selectors, function(choose) sapply(choose(x[train, ], sizes), error))
  c(random, chosen) - error(seq_along(train))
}
shares <- lapply(data_sets, function(data) {
  x <- model.matrix(y ~ ., data)[, -1]
  excess <- matrix(colMeans(runs(100, function() one_split(x, data$y)), na.rm = TRUE), 3)
  `colnames<-`(excess[, -1] / excess[, 1], names(selectors))
})
publish("selection", by_case(names(shares), function(name) {
  cells <- apply(shares[[name]], 2, function(v) paste(sprintf("%.2f", v), collapse = " "))
  c(list(data = name), as.list(cells))
}))
groups <- list(`all 14` = seq_along(shares), `the 5 held out` = 10:14)
publish("selection-ranks", by_case(names(groups), function(name) {
  ranks <- apply(do.call(rbind, shares[groups[[name]]]), 1, rank)
  c(list(`mean rank on` = name), as.list(rowMeans(ranks)))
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
