# What cli is asked to draw while `code` runs, with no delay.
drawn <- function(code, shown = TRUE) {
  old <- options(
    labelwise.progress = shown, cli.progress_show_after = 0, cli.progress_handlers_only = "logger"
  )
  on.exit(options(old))
  utils::capture.output(invisible(code))
}

test_that("C code moves the bar of the outermost call, which ends with that call", {
  outer <- function() {
    local_progress("Outer")
    inner()
    cli::cli_progress_num()
  }
  inner <- function() {
    local_progress("Inner")
    Sys.sleep(1.1)
    check_interrupt()
    expect_identical(running$task$name, "Outer")
  }
  set.seed(1)
  seed <- .Random.seed
  lines <- drawn(expect_identical(outer(), 1L))
  expect_match(lines[1], "created")
  expect_identical(cli::cli_progress_num(), 0L)
  expect_identical(.Random.seed, seed)
})

test_that("a bar is hidden on request, and does not outlive an error", {
  set.seed(2)
  x <- matrix(rnorm(60), 30)
  fit <- function(learner) oracle_fit(x, x[, 1] + matrix(rnorm(60), 30), learner = learner)
  flat <- function(x, y, weights) function(x) rep(mean(y), nrow(x))
  expect_match(drawn(fit(flat)), "created", all = FALSE)
  expect_length(drawn(fit(flat), shown = FALSE), 0)
  drawn(expect_refusal(fit(function(...) stop("no licence")), "no licence"))
  expect_null(running$task)
  expect_identical(cli::cli_progress_num(), 0L)
})
