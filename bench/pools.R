# active_fit() on real tables, beside a forest on as many random rows. LABELWISE_POOLS names a
# folder of CSV files whose last column, `y`, is the label; docs/curves.md lists them. An argument
# sets another number of splits than 3.
source("bench/common.R")
n_runs <- as.integer(c(commandArgs(trailingOnly = TRUE), 3)[1])
files <- list.files(Sys.getenv("LABELWISE_POOLS"), "[.]csv$", full.names = TRUE)
if (length(files) == 0L) stop("Set LABELWISE_POOLS to the folder of tables.")
aside <- seq_along(files) %% 3L == 0L

one_split <- function(x, y) {
  rows <- sample(nrow(x))
  pool <- utils::head(rows, min(1000, 0.7 * nrow(x)))
  test <- utils::head(setdiff(rows, pool), 1500)
  n <- min(100, 10 * (length(pool) %/% 25))
  label <- y[pool]
  loop <- function(label, ...) {
    ask <- function(rows) label[rows]
    active_fit(pool = x[pool, ], ask = ask, budget = n, batch_size = n / 5, progress = FALSE, ...)
  }
  squares <- function(predicted) mean((y[test] - predicted)^2)
  time <- processor_seconds(function() fit <<- loop(label))
  limits <- predict(fit, x[test, ], interval = "prediction")
  error <- squares(limits[, 1L])
  band <- utils::tail(fit$history, 1L)
  forest <- ranger::ranger(x = x[pool[1:n], ], y = label[1:n], num.trees = 300, num.threads = 1)
  struck <- sample(length(pool), length(pool) / 10)
  spoilt <- replace(label, struck, label[struck] + 10 * sd(label) * c(-1, 1))
  found <- label[loop(label, goal = "highest")$best$row]
  bar <- sort(label, decreasing = TRUE)[n / 5]
  c(
    error = error, forest = squares(predict(forest, x[test, ], num.threads = 1)$predictions),
    spoilt = squares(predict(loop(spoilt), x[test, ])), flagged = mean(fit$labels$flagged),
    holds = band$low^2 <= error && error <= band$high^2, low = band$high^2 < error,
    width = band$high / band$low, best = min(sum(found >= bar) / (n / 5), 1), time = time,
    covered = mean(limits[, 2L] <= y[test] & y[test] <= limits[, 3L])
  )
}

fit <- NULL
table <- by_case(seq_along(files), function(k) {
  data <- utils::read.csv(files[k], stringsAsFactors = TRUE)
  x <- unname(model.matrix(y ~ ., data)[, -1L])
  colnames(x) <- paste0("x", seq_len(ncol(x)))
  found <- as.list(colMeans(runs(n_runs, function() one_split(x, as.double(data$y)))))
  with(found, list(
    table = sub(".csv", "", basename(files[k]), fixed = TRUE), columns = ncol(x),
    `/ ranger` = sqrt(error / forest), `10% wrong / clean` = sqrt(spoilt / error),
    `flagged, %` = 100 * flagged, `band holds, %` = 100 * holds, `too low, %` = 100 * low,
    `high / low` = width, `covered, %` = 100 * covered, `best found, %` = 100 * best, seconds = time
  ))
})
wide <- table$columns >= 100
groups <- list(ordinary = !wide, wide = wide, `developed on` = !aside, `set aside` = aside)
means <- by_case(names(groups), function(name) {
  part <- table[groups[[name]], ]
  c(
    list(table = sprintf("**%s**", name), columns = median(part$columns)),
    lapply(part[3:4], function(x) exp(mean(log(x)))), lapply(part[-(1:4)], mean)
  )
})
table$table[aside] <- paste(table$table[aside], "(set aside)")
publish("pools", rbind(table, means))
