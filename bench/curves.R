# learner = "gp" and active_fit() on real data, with 120 labels. Every third data set was set aside
# until they were finished. An argument sets another number of splits than 6.
source("bench/common.R")
source("bench/regressions.R")
n_runs <- as.integer(c(commandArgs(trailingOnly = TRUE), 6)[1])

sets <- c(regressions[c(
  "concrete", "housing", "Sacramento", "biomass", "quakes", "car_prices"
)], list(
  wine = list(x = as.matrix(redwine[names(redwine) != "quality"]), y = as.double(redwine$quality)),
  NOx = regression("robustbase", "NOxEmissions", LNOx ~ LNOxEm + sqrtWS),
  ozone = regression("mlbench", "Ozone", V4 ~ V5 + V6 + V7 + V8 + V10 + V11 + V12 + V13),
  ChickWeight = regressions$ChickWeight, Remifentanil = regressions$Remifentanil,
  ames = regression(
    "modeldata", "ames",
    log(Sale_Price) ~ Gr_Liv_Area + Year_Built + Lot_Area + Longitude + Latitude
  )
))
sets <- lapply(
  sets, function(data) list(x = `colnames<-`(data$x, make.names(colnames(data$x))), y = data$y)
)

additive <- function(x, y) {
  smooth <- apply(x, 2L, function(column) length(unique(column)) > 9L)
  terms <- ifelse(
    smooth, sprintf("s(%s, k = %d)", colnames(x), min(100 %/% sum(smooth), 9)), colnames(x)
  )
  mgcv::gam(reformulate(terms, "y"), data = data.frame(x, y), method = "REML")
}

one_split <- function(data) {
  pool <- utils::head(sample(length(data$y), 0.75 * length(data$y)), 1000)
  test <- data$x[-pool, ]
  rmse <- function(predicted) sqrt(mean((data$y[-pool] - predicted)^2))
  x <- data$x[pool[1:120], ]
  y <- data$y[pool[1:120]]
  gp <- function(x, y) oracle_fit(x, y, learner = "gp")
  limits <- predict(gp(x, y), test, interval = "prediction")
  wrong <- replace(y, 1:24, spoilers$`two-sided`(y[1:24], y))
  chosen <- active_fit(
    pool = data$x[pool, ], ask = function(rows) data$y[pool[rows]], budget = 120, progress = FALSE
  )
  utils::capture.output(kernlab <- kernlab::gausspr(x, y))
  twice <- utils::head(pool, 240)
  c(
    gp = rmse(limits[, 1L]),
    ranger = rmse(predict(ranger::ranger(x = x, y = y, num.threads = 1), test)$predictions),
    gam = rmse(predict(additive(x, y), data.frame(test))),
    gausspr = rmse(kernlab::predict(kernlab, test)),
    wrong = rmse(predict(gp(x, wrong), test)), chosen = rmse(predict(chosen, test)),
    twice = rmse(predict(gp(data$x[twice, ], data$y[twice]), test)),
    said = utils::tail(chosen$history$error, 1L),
    covered = 100 * mean(limits[, 2L] <= data$y[-pool] & data$y[-pool] <= limits[, 3L])
  )
}

table <- by_case(seq_along(sets), function(k) {
  found <- as.list(colMeans(runs(n_runs, function() one_split(sets[[k]]))))
  with(found, list(
    data = paste0(names(sets)[k], if (k %% 3L == 0L) " (set aside)"), `/ ranger` = gp / ranger,
    `/ gam` = gp / gam, `/ gausspr` = gp / gausspr, `20% wrong / clean` = wrong / gp,
    `chosen / random` = chosen / gp, `chosen / 240 random` = chosen / twice,
    `own estimate / test` = said / chosen, `covered, %` = covered
  ))
})
aside <- seq_along(sets) %% 3L == 0L
for (part in c(FALSE, TRUE)) {
  means <- lapply(table[which(aside == part), -1L], function(x) exp(mean(log(x))))
  table[nrow(table) + 1L, ] <- c(
    if (part) "**mean, set aside**" else "**mean, developed on**", means
  )
}
publish("curves", table)

publish("straight", by_case(c(3, 10), function(p) {
  errors <- colMeans(runs(20, function() {
    x <- matrix(rnorm(1120 * p), 1120)
    y <- drop(x %*% unit_vector(p)) + rnorm(1120, sd = 0.5)
    fits <- list(oracle_fit(x[1:120, ], y[1:120], learner = "gp"), oracle_lm(x[1:120, ], y[1:120]))
    vapply(fits, function(fit) mean((y - predict(fit, x))[-(1:120)]^2), 0)
  }))
  list(columns = p, `gp / lm` = sqrt(errors[1L] / errors[2L]))
}))
