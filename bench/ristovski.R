# Tables 2 to 9 of Ristovski et al., with 25 splits each. An argument sets
# another number of splits. vignette("housing") shows the files that this writes.
source("bench/common.R")
source("data-raw/cran-data.R")
splits <- as.integer(c(commandArgs(trailingOnly = TRUE), 25)[1])

synthetic <- function() {
  x <- matrix(rnorm(500), 100)
  data.frame(x, y = drop(x %*% c(1, -3.5, 4, 5, 2)) + rnorm(100))
}

# `noise` is in sds of the label: oracle I in Experiment I and in the others,
# oracle II, and oracle III in Experiments I and II and in III. `paper` holds
# the table's three rows.
experiment <- function(data, label, noise, paper, fit = oracle_gp) {
  make <- if (is.function(data)) data else function() Filter(is.numeric, na.omit(data))
  force(data)
  list(make = make, label = label, noise = noise, fit = fit, paper = matrix(paper, 3, byrow = TRUE))
}
houseprice <- cran_data("HH", "houseprice")
experiments <- list(
  `Automobile (2)` = experiment(
    cran_data("randomForest", "imports85"), "price", c(0.1, 0.3, 0.7, 0.9, 3.5),
    c(81, 80, 71, 66, 78, 80, 80, 78, 70, 65, 77, 78, 81, 78, 71, -129, 52, 79)
  ),
  `Breast cancer (3)` = experiment(
    cran_data("TH.data", "wpbc"), "mean_radius", c(0.2, 0.8, 1.2, 2, 4),
    c(100, 98, 77, 54, 90, 98, 100, 86, 76, 55, 90, 93, 100, 86, 76, -31, 78, 93)
  ),
  `Auto MPG (4)` = experiment(
    cran_data("ISLR", "Auto"), "mpg", c(0.1, 0.8, 1.3, 2, 5),
    c(87, 87, 75, 66, 82, 87, 87, 81, 74, 65, 81, 84, 87, 81, 75, -92, 58, 84)
  ),
  `Housing (5)` = experiment(
    housing, "medv", c(0.1, 0.7, 0.7, 1, 3.5),
    c(87, 86, 80, 73, 83, 86, 86, 79, 79, 73, 82, 85, 87, 80, 80, 26, 75, 85)
  ),
  `Concrete (6)` = experiment(
    as.data.frame(modeldata::concrete), "compressive_strength", c(0.1, 0.4, 1, 1.5, 5),
    c(87, 86, 73, 66, 82, 86, 87, 83, 72, 66, 81, 84, 87, 82, 72, -529, -3, 83)
  ),
  `Synthetic (7)` = experiment(
    synthetic, "y", c(0.1, 0.8, 1.2, 1.5, 5.5),
    c(98, 98, 84, 76, 94, 98, 98, 92, 86, 79, 94, 95, 98, 92, 86, -193, 64, 94), oracle_lm
  ),
  `Houseprice (8)` = experiment(
    houseprice, "price", c(50, 300, 400, 600, 2000) / sd(houseprice$price),
    c(76, 76, 67, 54, 72, 76, 77, 71, 69, 54, 73, 74, 76, 71, 65, -184, 44, 72), oracle_lm
  )
)
trios <- list(I = c(1, 3, 4), II = c(2, 3, 4), III = c(2, 3, 5))

# For each of the three experiments: seven values of R^2 and three oracle sds.
one_split <- function(case) {
  data <- split_data(case$make())
  predictors <- function(part) as.matrix(part[names(part) != case$label])
  truth <- data$pool[[case$label]]
  test <- data$test[[case$label]]
  sds <- case$noise * sd(c(truth, test))
  labels <- sapply(sds, simulate_oracle, truth = truth)
  learn <- function(y) case$fit(predictors(data$pool), y)
  r2 <- function(fit) {
    1 - sum((test - predict(fit, predictors(data$test)))^2) / sum((test - mean(test))^2)
  }
  single <- apply(cbind(labels, truth), 2, function(y) r2(learn(y)))
  unlist(lapply(trios, function(trio) {
    fit <- learn(labels[, trio])
    weighted <- labels[, trio] %*% sds[trio]^-2 / sum(sds[trio]^-2)
    c(
      single[c(6, trio)], r2(learn(rowMeans(labels[, trio]))), r2(fit), r2(learn(weighted)),
      oracle_quality(fit)$sd / sds[trio]
    )
  }))
}
results <- lapply(experiments, function(case) {
  matrix(colMeans(runs(splits, function() one_split(case))), 3, byrow = TRUE)
})

# One row for each experiment on each data set, and each of the `columns` of its results.
long_table <- function(columns, rows) {
  by_case(names(experiments), function(name) {
    data.frame(
      data = sub(" [(].*", "", name), table = as.integer(gsub("\\D", "", name)),
      experiment = rep(names(trios), each = length(columns)),
      rows(experiments[[name]], c(t(results[[name]][, columns]))), runs = capped(splits)
    )
  })
}

learned_from <- c(
  "true", "oracle I", "oracle II", "oracle III", "average", "all three", "true weights"
)
ship("ristovski-r2", long_table(1:7, function(case, r2) {
  data.frame(labels = learned_from, r2 = r2, paper = c(t(cbind(case$paper / 100, NA))))
}))

# `noise` is in sds of the label, and `ratio` is the mean estimate as a multiple of it.
sds <- long_table(8:10, function(case, ratio) {
  data.frame(oracle = names(trios), noise = case$noise[unlist(trios)], ratio = ratio)
})
ship("ristovski-sd", sds)

table9 <- sds[sds$data == "Houseprice", ]
true_sd <- table9$noise * sd(houseprice$price)
ship("ristovski-table9", data.frame(
  table9[c("experiment", "oracle")],
  true = true_sd, estimate = true_sd * table9$ratio,
  paper = c(163, 424, 612, 326, 423, 610, 329, 416, 1984), runs = table9$runs
))
