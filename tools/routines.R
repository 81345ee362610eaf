# Calls every registered C routine on small data. With the argument "torture", each
# call is repeated under gctorture(), and must give the same result.
torture <- identical(commandArgs(trailingOnly = TRUE), "torture")
invisible(compiler::enableJIT(0))
home <- asNamespace("labelwise")
called <- character()

# A copy of the package whose .Call() is ours.
copy <- new.env(parent = home)
for (name in ls(home)) {
  f <- home[[name]]
  if (is.function(f)) copy[[name]] <- as.function(c(formals(f), list(body(f))), copy)
}
copy$.Call <- function(routine, ...) {
  list(...) # Arguments may draw random numbers, and so may the routine.
  seed <- globalenv()$.Random.seed
  result <- .Call(routine, ...)
  called <<- c(called, routine$name)
  if (torture && sum(called == routine$name) <= 4 && routine$name != "set_threads") {
    assign(".Random.seed", seed, globalenv()) # nolint: object_name_linter.
    gctorture(TRUE)
    again <- .Call(routine, ...)
    gctorture(FALSE)
    stopifnot(identical(again, result))
  }
  result
}

calls <- quote({
  set.seed(1)
  x <- matrix(rnorm(120), 60)
  y <- sapply(c(0.3, 0.6, 1), simulate_oracle, truth = x[, 1], error_rate = 0.1)
  for (method in c("prediction", "correlation", "p-alice")) {
    select_rows(x, 5, method = method, labelled = 1:2)
    select_rows(x, 70, method = method, labelled = c(1, 1), exclude = 2, replace = TRUE)
  }
  for (method in c("mixture", "screened", "l1", "uspacor")) robust_lm(x, y[, 1], method = method)
  active_lm(x, ask = function(rows) y[rows, 1], budget = 30, method = "li-zheng", noise_sd = 0.3)
  screening_threshold(0.8, c(0.3, 0.9), 0.5, 30)
  oracle_lm(x, y, noise = ~V1)
  oracle_lm(x, y, slope = TRUE, robust = TRUE)
  oracle_lm(x[c(1:60, 1:9), ], y[1:69], item = c(1:60, 1:9), oracle = gl(2, 35, 69), robust = TRUE)
  oracle_fit(x, pmax(round(y), -1))
  select_rows(oracle_fit(x, y, learner = "gp", robust = FALSE), x, 2, goal = "highest")
  wide <- setNames(data.frame(y), c("a", "b", "c"))
  grouped <- oracle_fit(cbind(a, b, c) ~ 1, wide, groups = list(c("a", "b")))
  consensus_labels(grouped, newdata = wide[1:5, ])
  consensus_means(grouped, cut = 0)
  oracle_fit(y[rep(1:40, 3)] ~ 1, item = rep(1:40, 3), oracle = c(1:40, 2:41, 5:44))
  oracle_fit(c("<0", x[2:12, 1]) ~ 1, oracle = 1:12, noise_sd = rep(0.1, 12))
  oracle_quality(oracle_fit(x, y > 0))
  pairs <- data.frame(a = c(1:20, 1:20), b = c(2:21, 4:23), who = 1:2, won = x[1:40, 1] > 0)
  oracle_fit(won ~ 1, pairs, item = c("a", "b"), oracle = "who")
  select_rows(x, 3, learner = "gp", labelled = 1)
  for (rank in c(10, Inf)) {
    regression_at(oracle_gp(x, y, robust = TRUE, rank = rank, max_iter = 2), cbind(1, x), TRUE)
  }
  request_labels(label_campaign(x, oracles = c("a", "b", "c"), labels_per_item = 2))
  design <- list(x = cbind(1, x), y = as.matrix(wide), rows = 1:60, offset = numeric(60))
  table <- oracle_table(design)
  options <- oracle_options(slope = TRUE, bias = TRUE, robust = TRUE)
  labels <- engine_labels(
    table, label_scale(NULL, table, options), design, NULL, 0L * 1:3
  )
  problem <- list(labels, linear_mean(design, labels)$columns, engine_spec(options))
  .Call(C_evaluate_labels, labels, problem[[2]], problem[[3]], do.call(fit_labels, problem))
  # Large enough for the routines' short cuts.
  if (!torture) robust_lm(rnorm(9000), rt(9000, 2), threads = 1)
})
invisible(suppressWarnings(eval(calls, copy)))
missed <- setdiff(names(getDLLRegisteredRoutines("labelwise")$.Call), called)
if (length(missed) > 0) stop("Not called: ", toString(missed))
cat("All", length(unique(called)), "routines ran clean.\n")
