# A sweep of ordinary studies with a known truth. A study's number fixes its design and its seeds.
# The tests run a slice of it, and bench/sweep.R the whole.

# From a reading, whose true value has an sd of about 1, to the label and its `range`.
number_forms <- list(
  marks = list(label = function(r) round(58 + 11 * r)),
  stars = list(label = function(r) pmin(pmax(round(3.9 + r), 1), 5), range = c(1, 5)),
  prices = list(label = function(r) signif(250 * exp(0.7 * r), 3)),
  counts = list(label = function(r) floor(4 * exp(0.7 * r)), range = c(0, Inf)),
  long_tail = list(label = function(r) 40 + 6 * r, value = function(z) exp(0.7 * z) - 1.3)
)

# The cut points, and for defects the two values that items really have.
grade_forms <- list(
  pass = list(cuts = -0.5), letters = list(cuts = c(-1.2, -0.2, 1)),
  defects = list(cuts = 0, value = function(z) ifelse(z < qnorm(0.06), -0.9, 0.9))
)

sweep_factors <- function(forms, panels) {
  list(
    items = c(20, 60, 250), oracles = c(2, 3, 4, 8, 30), assignment = names(assignments),
    form = names(forms), panel = panels
  )
}

# The labels that are given, each with its item's `truth`.
simulate_panel <- function(study, form, label, truth) {
  n <- study$items
  k <- min(study$oracles, n %/% 5)
  job <- list(value = (form$value %||% identity)(rnorm(n)), hard = rep(1, n), expert = 1:k > k / 2)
  sd <- 0.5 * exp(rnorm(k, sd = 0.45 * (study$panel == "uneven")))
  if (study$assignment == "experts_on_hard") {
    job$hard[sample(n, n / 3)] <- 2.5
    sd <- sd * ifelse(job$expert, 0.6, 1)
  }
  job$noise <- outer(job$hard, sd)
  job$mean <- outer(job$value, rnorm(k, sd = 0.4 * (study$panel == "lenient")), "+")
  said <- label(job$mean + job$noise * rnorm(n * k))
  dim(said) <- c(n, k)
  # Of two oracles, nothing could tell which one guesses.
  wrong <- switch(study$panel, typos = runif(n * k) < 0.03, guesser = col(said) == max(k, 3), FALSE)
  said[wrong] <- label(rnorm(sum(wrong), sd = if (study$panel == "typos") 3 else 1))
  given <- assignments[[study$assignment]](said, job)
  item <- row(said)[given]
  data.frame(
    item, oracle = col(said)[given], label = said[given],
    truth = truth(job, colSums(given) / sum(given))[item]
  )
}

# For each item: the fit's and the plain mean's errors, and whether the interval holds the truth.
item_errors <- function(labels, fit) {
  marks <- consensus_labels(fit)
  of_items <- function(x) tapply(x, labels$item, mean)[as.character(marks$item)]
  truth <- of_items(labels$truth)
  data.frame(
    error = marks$estimate - truth, plain = of_items(labels$label) - truth,
    covered = marks$low <= truth + 1e-9 & truth - 1e-9 <= marks$high,
    restarted = isTRUE(fit$restarted), converged = fit$converged
  )
}

# One oracle's labels of a line. Each design gives the predictors, each noise a draw for each row,
# and each error the labels that it leaves in the struck rows.
line_designs <- list(
  normal = function(n) cbind(rnorm(n), rnorm(n)),
  incomes = function(n) cbind(rlnorm(n, sdlog = 0.8), runif(n, -2, 2)),
  dilutions = function(n) cbind(rep_len(2^(-3:2), n), rep_len(0:1, n)),
  rare_group = function(n) cbind(rnorm(n), seq_len(n) <= max(4, n / 15)),
  twins = function(n) rnorm(n) + cbind(rnorm(n, sd = 0.2), rnorm(n, sd = 0.2))
)
line_noises <- list(
  normal = function(mean) rnorm(length(mean), sd = 0.7),
  growing = function(mean) rnorm(length(mean), sd = 0.3 + 0.8 * rank(mean) / length(mean)),
  skewed = function(mean) 0.7 * (rexp(length(mean)) - 1),
  whole_numbers = function(mean) round(mean + rnorm(length(mean), sd = 0.6)) - mean
)
line_errors <- list(
  none = function(y) y, code = function(y) rep(-99, length(y)), unit = function(y) 12 * y,
  sign = function(y) -y, other_row = function(y) rnorm(length(y), 10, 8)
)

run_line <- function(study) {
  n <- study$items
  x <- line_designs[[study$design]](n)
  mean <- 10 + drop(x %*% c(1.5, -1))
  y <- mean + line_noises[[study$noise]](mean)
  struck <- if (study$errors != "none") sample(n, n * study$share)
  y[struck] <- line_errors[[study$errors]](y[struck])
  fit <- robust_lm(y ~ x)
  band <- predict(fit, interval = "confidence")
  plain <- drop(cbind(1, x) %*% coef(lm(y ~ x, subset = !seq_len(n) %in% struck)))
  data.frame(
    error = band[, "fit"] - mean, plain = plain - mean, restarted = FALSE,
    covered = band[, "lwr"] <= mean & mean <= band[, "upr"], converged = fit$converged
  )
}

# Who meets whom, of n items in order of value. The first of each pair is drawn at random.
pairings <- list(
  anyone = function(a, n) (a + sample(n - 1, length(a), TRUE) - 1) %% n + 1,
  champion = function(a, n) ifelse(a == n, 1, n),
  ladder = function(a, n) ifelse(a > n - 3, a - 1, a + sample(3, length(a), TRUE)),
  divisions = function(a, n) {
    within <- (a > n / 2) * n / 2 + (a + sample(n / 2 - 1, length(a), TRUE) - 1) %% (n / 2) + 1
    ifelse(seq_along(a) <= 8, (a + n / 2 - 1) %% n + 1, within)
  }
)

# The plain answer is a probit regression with a little ridge.
run_pairs <- function(study) {
  n <- study$items
  value <- sort(rnorm(n))
  a <- sample(rep(seq_len(n), study$games))
  b <- pairings[[study$pairing]](a, n)
  won <- value[a] - value[b] + rnorm(length(a)) > 0
  turned <- switch(study$sides, drawn = FALSE, winner_first = !won, by_name = a > b)
  games <- data.frame(
    a = a + turned * (b - a), b = b + turned * (a - b), won = xor(won, turned),
    judge = sample(max(length(a) %/% study$votes, 1), length(a), TRUE)
  )
  fit <- oracle_fit(won ~ 1, games, item = c("a", "b"), oracle = "judge")
  found <- consensus_labels(fit)
  loss <- function(v) sum(v^2) / 8 - sum(pnorm((2 * won - 1) * (v[a] - v[b]), log.p = TRUE))
  truth <- (value - mean(value))[found$item]
  data.frame(
    error = found$estimate - truth,
    plain = optim(numeric(n), loss, method = "BFGS")$par[found$item] - truth,
    covered = found$low <= truth & truth <= found$high, restarted = isTRUE(fit$restarted),
    converged = fit$converged
  )
}

# Each kind has its `factors`, and a `run` that simulates one study and gives its errors.
sweeps <- list(
  numbers = list(
    factors = sweep_factors(number_forms, c("alike", "uneven", "lenient", "typos")),
    run = function(study) {
      form <- number_forms[[study$form]]
      labels <- simulate_panel(study, form, form$label, function(job, share) {
        said <- lapply(qnorm(ppoints(30)), function(z) form$label(job$mean + z * job$noise))
        drop(Reduce(`+`, said) %*% share) / 30
      })
      fit <- oracle_fit(label ~ 1, labels, item = "item", oracle = "oracle", range = form$range)
      item_errors(labels, fit)
    }
  ),
  grades = list(
    factors = sweep_factors(grade_forms, c("alike", "uneven", "lenient", "guesser")),
    run = function(study) {
      form <- grade_forms[[study$form]]
      first <- length(form$cuts) > 1
      grade <- function(r) findInterval(r, form$cuts) + first
      labels <- simulate_panel(study, form, grade, function(job, share) grade(job$value))
      labels$grade <- ordered(labels$label, first + 0:length(form$cuts))
      fit <- oracle_fit(grade ~ 1, labels, item = "item", oracle = "oracle")
      item_errors(labels, fit)
    }
  ),
  shapes = list(
    factors = list(
      items = c(40, 100, 300), shape = names(value_shapes), panel = names(shape_panels)
    ),
    run = run_shapes, by = "shape", runs = 30
  ),
  lines = list(
    factors = list(
      items = c(30, 80, 300), design = names(line_designs), noise = names(line_noises),
      errors = names(line_errors), share = c(0.04, 0.1, 0.2)
    ),
    run = run_line, by = "errors", runs = 30, limit = 1.5
  ),
  pairs = list(
    factors = list(
      items = c(4, 10, 24), games = c(8, 40), pairing = names(pairings),
      sides = c("drawn", "winner_first", "by_name"), votes = c(2, 30, 1000)
    ),
    run = run_pairs, by = "pairing", runs = 15, limit = 1.25
  )
)

# One row: the study's factors, its `ratio` of RMSE to the plain answer's, and the `coverage` of its
# 95% intervals, over enough runs for about `size` items.
sweep_study <- function(kind, number, size = 1000, times = 1) {
  base::set.seed(number)
  study <- lapply(sweeps[[kind]]$factors, function(levels) levels[sample.int(length(levels), 1)])
  runs <- sweeps[[kind]]$runs %||% min(ceiling(size / study$items), 25)
  errors <- do.call(rbind, lapply(seq_len(times * runs), function(run) {
    set.seed(100 * number + run)
    suppressWarnings(sweeps[[kind]]$run(study))
  }))
  ratio <- sqrt(mean(errors$error^2) / mean(errors$plain^2))
  coverage <- mean(errors$covered, na.rm = TRUE)
  data.frame(
    number, study, ratio, coverage, restarted = any(errors$restarted),
    converged = mean(errors$converged),
    fails = !isTRUE(ratio <= sweeps[[kind]]$limit %||% 1.15) || isTRUE(coverage < 0.85)
  )
}
