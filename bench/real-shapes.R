# Real regressions from the folder that LABELWISE_REGRESSIONS names, with errors planted in their
# labels, or with simulated oracles who read them. Every third table is set aside.
source("bench/common.R")
source("tests/testthat/helper-shapes.R")
folder <- Sys.getenv("LABELWISE_REGRESSIONS")
if (!nzchar(folder)) {
  message("Skipped: LABELWISE_REGRESSIONS does not name a folder of regressions.")
  quit()
}
tables <- lapply(list.files(file.path(folder, "data"), full.names = TRUE), read.csv)
part <- ifelse(seq_along(tables) %% 3L == 0L, "set aside", "developed on")

# Each takes the labels that go wrong, and the residual sd.
errors <- list(
  none = function(y, sd) y,
  code = function(y, sd) 0 * y + 10^ceiling(log10(max(abs(y)) + 20 * sd)) - 1,
  `times ten` = function(y, sd) 10 * y,
  `either way` = function(y, sd) y + sign(rnorm(length(y))) * sd * runif(length(y), 5, 15),
  `one way` = function(y, sd) y + sd * runif(length(y), 5, 15)
)

# From 40 to 160 rows of a table, or NULL if they cannot fit its columns well.
some_rows <- function(table) {
  rows <- table[sample(nrow(table), min(nrow(table), sample(c(40, 80, 160), 1))), ]
  if (nrow(rows) >= 5 * ncol(rows) && lm(y ~ ., rows)$rank == ncol(rows)) rows
}

# How far these fitted values lie from those of `plain`, in its standard errors.
distance <- function(fitted, plain, rows) {
  sqrt(mean((fitted - predict(plain, rows))^2) * nobs(plain) / plain$rank) / sigma(plain)
}

one_line <- function(rows, kind) {
  wrong <- sample(nrow(rows), ceiling(nrow(rows) * sample(c(0.03, 0.1, 0.2), 1)))
  spoilt <- rows
  spoilt$y[wrong] <- errors[[kind]](rows$y[wrong], sigma(lm(y ~ ., rows)))
  plain <- lm(y ~ ., rows[spoilt$y == rows$y, ])
  peer <- tryCatch(fitted(robustbase::lmrob(y ~ ., spoilt)), error = function(e) Inf)
  c(distance(fitted(robust_lm(y ~ ., spoilt)), plain, rows), distance(peer, plain, rows))
}

one_panel <- function(rows, kind) {
  truth <- lm(y ~ ., rows)
  labels <- shape_panels[[kind]](rows$y, fitted(truth))
  data <- cbind(labels, rows[labels$item, -1L, drop = FALSE])
  fit <- oracle_fit(label ~ ., data, item = "item", oracle = "oracle")
  found <- consensus_labels(fit)
  plain <- tapply(labels$label, labels$item, mean)
  c(
    distance(fitted(fit), truth, rows) - distance(fitted(lm(plain ~ ., rows[-1L])), truth, rows),
    sqrt(mean((found$estimate - rows$y)^2) / mean((plain - rows$y)^2)),
    mean(found$low <= rows$y & rows$y <= found$high)
  )
}

# A row for each kind and part, from about six draws of each table.
trial <- function(kinds, one, summarise) {
  by_case(kinds, function(kind) {
    found <- runs(6L * length(tables), function() {
      k <- sample(length(tables), 1L)
      rows <- some_rows(tables[[k]])
      if (!is.null(rows)) c(k, one(rows, kind))
    })
    by_case(unique(part), function(own) {
      c(list(labels = kind, tables = own), summarise(found[part[found[, 1L]] == own, -1L]))
    })
  })
}

percent <- function(x) round(100 * mean(x | is.na(x)), 1)

publish("shapes-lines", trial(names(errors), one_line, function(found) {
  list(
    `over 1, %` = percent(found[, 1L] > 1), `over 3, %` = percent(found[, 1L] > 3),
    `lmrob: over 1, %` = percent(found[, 2L] > 1), `lmrob: over 3, %` = percent(found[, 2L] > 3)
  )
}))

publish("shapes-oracles", trial(names(shape_panels), one_panel, function(found) {
  list(
    `line worse, %` = percent(found[, 1L] > 1), `items / plain mean` = median(found[, 2L]),
    covered = mean(found[, 3L])
  )
}))
