# What oracle_lm() and oracle_gp() share: from a design to a fit.

oracle_options <- function(bias, slope, robust, reference, shrink, tol, max_iter) {
  options <- c(
    list(
      bias = check_flag(bias), slope = check_flag(slope),
      robust = check_flag(robust), shrink = check_flag(shrink),
      reference = reference
    ),
    check_control(tol, max_iter)
  )
  # A scale without an offset would depend on where the labels' zero is.
  options$bias <- bias || slope
  if (!is.null(reference) && !options$bias) {
    stop_arg("reference", "needs `bias = TRUE` or `slope = TRUE`.")
  }
  options
}

reference_index <- function(reference, table, fitted) {
  if (is.null(reference)) {
    return(0L)
  }
  names <- as.character(table$oracles)
  index <- match(table$original[match(as.character(reference), names)], fitted)
  if (length(index) != 1L || is.na(index)) {
    stop_arg(
      "reference", "must name one oracle with usable labels: %s.",
      listing(names[fitted], "\"")
    )
  }
  index
}

# The counted labels, renumbered, and scaled for the C routines.
oracle_problem <- function(table, design, options) {
  kept <- if (all(table$counted)) identity else function(x) x[table$counted]
  oracle <- table$original[kept(table$oracle)]
  oracles <- which(tabulate(oracle, length(table$oracles)) > 0L)
  items <- which(tabulate(kept(table$item), length(table$items)) > 0L)
  renumber <- function(old, used) replace(integer(max(used)), used, seq_along(used))[old]
  value <- kept(table$value)
  spread <- positive_or(sd(value), positive_or(abs(value[1L]), 1))
  scale <- if (options$robust) positive_or(mad(value), spread) else spread
  some <- value[evenly_spaced(length(value), 1e5)]
  tied <- length(unique(some)) <= length(some) / 2
  mean_weight <- mean(kept(table$weight))
  weight <- kept(table$weight) / mean_weight
  z <- design$z[kept(table$source), , drop = FALSE] %||% matrix(0, length(value), 0L)
  problem <- list(
    item = renumber(kept(table$item), items), oracle = renumber(oracle, oracles),
    n_items = length(items), n_oracles = length(oracles), items = items,
    oracles = oracles, rows = table$first[items], label = value, scale = scale,
    mean_weight = mean_weight, weight = weight, log_weight = log(weight), z = standardise(z),
    resolution = if (tied) .Call(C_label_resolution, value) / scale else 0,
    overlap = length(value) > length(items)
  )
  options$reference <- reference_index(options$reference, table, oracles)
  c(problem, options)
}

standardise <- function(x) {
  spread <- vapply(seq_len(ncol(x)), function(j) positive_or(sd(x[, j]), Inf), 0)
  if (ncol(x) == 0L) x else scale(x, scale = spread)
}

# Adds the labels and the offset, both less their centres. The regression must
# be able to absorb `shift`, which is the difference of the two.
centre_labels <- function(problem, offset, shift) {
  problem$centre <- shift + median(offset)
  problem$value <- (problem$label - problem$centre) / problem$scale
  problem$offset <- (offset - median(offset)) / problem$scale
  problem
}

# `regress(problem)` fits the regression. It returns the C routine's result as
# `found`, the completed `problem`, and the `parts` that predict() needs.
fit_oracles <- function(design, options, regress, call, class, table = oracle_table(design)) {
  table <- link_oracles(table)
  if (options$robust) table <- ignore_oracles(table, constant_oracles(table), options)
  step <- regress(oracle_problem(table, design, options))
  if (options$robust) {
    checked <- ignore_oracles(table, guessing_oracles(table, step), options)
    if (!identical(checked$counted, table$counted)) {
      table <- checked
      step <- regress(oracle_problem(table, design, options))
    }
  }
  fit <- c(step$parts, list(
    options = options, loglik = step$found$loglik -
      length(step$problem$label) * log(step$problem$scale),
    iterations = as.integer(step$found$iterations),
    converged = step$found$converged == 1, overlap = step$problem$overlap
  ))
  fit <- assemble_oracle_fit(fit, step$found, step$problem, table, design, call, class)
  warn_unconverged(fit)
  warn_about_oracles(fit, step)
  fit
}
