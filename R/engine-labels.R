# The labels as the engine takes them (src/label/model.h): those that count, renumbered,
# on the model's scale, and centred and scaled to a spread of about 1.

# `group` numbers each oracle's group, or is 0; the labels that are `set_aside` do not count.
engine_labels <- function(table, scale, design, reference, group = 0L, set_aside = FALSE) {
  used <- table$counted & !scale$outside & !set_aside
  kept <- if (all(used)) identity else function(x) x[used]
  own <- kept(table$oracle)
  oracle <- table$original[own]
  oracles <- which(tabulate(oracle, length(table$oracles)) > 0L)
  items <- which(tabulate(kept(table$item), length(table$items)) > 0L)
  renumber <- function(old, used) replace(integer(max(used)), used, seq_along(used))[old]
  given <- kept(table$value)
  reading <- to_model_scale(given, scale)
  centre <- median(reading)
  unit <- positive_or(label_spread(reading), positive_or(abs(centre), 1))
  weight <- kept(table$weight)
  columns <- function(x) {
    standardise(x[kept(table$source), , drop = FALSE] %||% matrix(0, length(given), 0L))
  }
  # The model's units in one of the user's, at each label.
  stretch <- if (scale$transform == "log") 1 / (given * unit) else 1 / unit
  labels <- list(
    item = renumber(kept(table$item), items), oracle = renumber(oracle, oracles),
    value = (reading - centre) / unit, n_items = length(items), n_oracles = length(oracles),
    weight = weight / mean(weight), z = columns(design[["z"]]), w = columns(design[["w"]]),
    group = 1L + rep_len(group, table$n_oracles)[oracles],
    reference = reference_index(reference, table, oracles), used = used, items = items,
    oracles = oracles, rows = table$first[items], centre = centre, unit = unit,
    mean_weight = mean(weight), overlap = length(given) > length(items)
  )
  labels$of_item <- vapply(seq_len(ncol(labels$w)), function(j) {
    as.double(all(diff(labels$w[, j])[diff(labels$item) == 0L] == 0))
  }, 0)
  # A shared error has its closed form only for labels that are points.
  points <- any(group > 0L)
  at_end <- if (any(is.finite(scale$ends)) && !points) {
    (given == scale$ends[own, 2L]) - (given == scale$ends[own, 1L])
  }
  cells <- label_cells(labels, scale$step[oracles], stretch, at_end, scale$coarse && !points)
  cells$log_jacobian <- cells$log_jacobian + length(given) * mean(cells$sized * log(stretch))
  c(labels, cells, list(habit = if (scale$coarse) label_habits(labels, cells)))
}

standardise <- function(x) {
  spread <- vapply(seq_len(ncol(x)), function(j) positive_or(sd(x[, j]), Inf), 0)
  if (ncol(x) == 0L) x else scale(x, scale = spread)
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

# The labels at positions `at`, which then belong to `item`, and keep their oracles' numbers.
take_labels <- function(labels, at, item) {
  vectors <- c("oracle", "value", "low", "high", "weight", "habit", "kind")
  labels[vectors] <- lapply(labels[vectors], `[`, at)
  labels[c("z", "w")] <- lapply(labels[c("z", "w")], function(x) x[at, , drop = FALSE])
  replace(labels, c("item", "n_items"), list(item, max(item)))
}

# The interval from `low` to `high` that each label stands for: the rest of the scale if it
# is `at_end` (-1 or 1), and else its step or its heap. Against noise twice as wide an interval
# acts as a little more noise, so the label stays a point. `log_jacobian` turns the likelihood
# of the `sized` labels into a density, which can be compared between fits. The labels are
# `tied` if a twentieth of them are intervals.
label_cells <- function(labels, step, stretch, at_end, coarse) {
  n <- length(labels$value)
  given_step <- step
  step <- step * median(stretch)
  # An oracle that always says the same is one heap, as wide as the labels' spread.
  same <- oracle_moments(labels, labels$value)
  step[which(same$n >= 8 & same$var_a == 0 & labels$overlap)] <- 1
  cells <- list(
    step = step, low = NULL, high = NULL, kind = NULL, n_kinds = 0L, log_jacobian = 0,
    sized = TRUE, tied = FALSE
  )
  read <- coarse && labels$overlap && (any(step > 0) || anyDuplicated(labels$value) > 0L)
  if (!read && !any(at_end != 0)) {
    return(cells)
  }
  width <- numeric(n)
  own_step <- given_step[labels$oracle] * stretch
  heaps <- .Call(C_oracle_heaps, labels, 1)
  if (read) {
    width <- ifelse(heaps$width > 2 * own_step, heaps$width, own_step)
    coarser <- width > typical_noise(labels) / 2
    cells$tied <- mean(coarser) + sum(at_end != 0) / n > 0.05
    width <- width * coarser
  }
  width[at_end != 0] <- own_step[at_end != 0]
  low <- replace(labels$value - width / 2, at_end < 0, -Inf)
  high <- replace(labels$value + width / 2, at_end > 0, Inf)
  if (all(low == high)) {
    return(cells)
  }
  alike <- ncol(labels$z) + ncol(labels$w) == 0L && all(labels$weight == labels$weight[1L])
  cells[c("low", "high", "kind", "n_kinds", "log_jacobian", "sized")] <- list(
    low, high, heaps$kind, if (alike && max(heaps$kind) < n / 4) max(heaps$kind) else 0L,
    # A label at the end of a scale without steps has a probability, and no density.
    -sum(log(width[width > 0])), width > 0 | low == high
  )
  cells
}

# The sd of a label about the mean of its item's others, without the widest tenth.
typical_noise <- function(labels) {
  labels <- labels[c("item", "oracle", "value", "n_items", "n_oracles")]
  apart <- abs(labels$value - .Call(C_others_mean, labels, rep(1, length(labels$value))))
  apart <- apart[!is.na(apart)]
  if (length(apart) == 0L) {
    return(0)
  }
  sqrt(mean(pmin(apart, quantile(apart, 0.9, names = FALSE))^2))
}

# Each label's likelihood as a guess. An oracle guesses from a normal law with the moments of its
# own labels or, as far as those are few, evenly over the range of all labels.
label_habits <- function(labels, cells) {
  own <- oracle_moments(labels, labels$value)
  k <- labels$oracle
  centre <- own$mean_a[k]
  sd <- sqrt(pmax(own$var_a, cells$step^2 / 12, 1e-4, na.rm = TRUE))[k]
  known <- ((own$n - 1) / (own$n + 9))[k]
  span <- max(diff(range(labels$value)), 1) + max(cells$step)
  habit <- known * dnorm(labels$value, centre, sd) + (1 - known) / span
  if (is.null(cells$low)) {
    return(habit)
  }
  at <- which(cells$low < cells$high)
  width <- cells$high[at] - cells$low[at]
  width[is.infinite(width)] <- pmax(cells$step[k[at]], span / 20)[is.infinite(width)]
  share <- pnorm(cells$high[at], centre[at], sd[at]) - pnorm(cells$low[at], centre[at], sd[at])
  replace(habit, at, known[at] * share + (1 - known[at]) * pmin(width / span, 1))
}
