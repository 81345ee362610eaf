# Repeatability, reproducibility and z scores, from the sound labels of a fit to numbers. They are
# those of the one-way analysis of variance of ISO 5725-2, and describe the labels as given.

has_precision <- function(fit) {
  inherits(fit, "oracle_fit") && !inherits(fit$scale, "probit_scale")
}

sound_readings <- function(fit) replace(readings(fit), fit$table$clean < 0.5, NA)

# A row for each oracle's values of one item, without those that are NA: their `item`, `oracle`,
# number `n`, `mean`, and sum of `squares` about that.
replicate_cells <- function(table, value) {
  at <- which(!is.na(value))
  first <- !duplicated(label_keys(table, table$oracle)[at])
  cells <- list(item = table$item[at][first], oracle = table$oracle[at][first])
  if (all(first)) {
    return(c(cells, list(n = 1 + 0 * at, mean = value[at], squares = 0 * at)))
  }
  own <- oracle_moments(list(oracle = cumsum(first), n_oracles = sum(first)), value[at])
  squares <- ifelse(own$n > 1, own$var_a * (own$n - 1), 0)
  c(cells, list(n = own$n, mean = own$mean_a, squares = squares))
}

# The sums of `x` in each of `n` groups, without what is NA.
group_sums <- function(x, group, n) {
  if (length(x) == 0L) numeric(n) else item_sums(x, list(item = group, n_items = n))
}

# The pooled variance of the `cells`' repeats in each of `n` groups; NA where there are none.
repeat_variances <- function(cells, group, n) {
  df <- group_sums(cells$n - 1, group, n)
  ifelse(df > 0.5, group_sums(cells$squares, group, n) / df, NA)
}

# The variances of `repeatability` and `reproducibility` in each of `n` sets of items.
precision_variances <- function(cells, set, n) {
  by_item <- function(x) group_sums(x, cells$item, length(set))
  by_set <- function(x) group_sums(x, set[cells$item], n)
  count <- by_item(cells$n)[cells$item]
  apart <- cells$mean - by_item(cells$n * cells$mean)[cells$item] / count
  df <- by_set(0 + duplicated(cells$item))
  within <- repeat_variances(cells, set[cells$item], n)
  own <- replace(within, is.na(within), 0)
  between <- (by_set(cells$n * apart^2) - df * own) / by_set(cells$n * (1 - cells$n / count))
  list(repeatability = within, reproducibility = ifelse(df > 0.5, own + pmax(between, 0), NA))
}

# Both sds on the model's scale, with their `level`. A study of few materials has a row for each
# `item`. Other items are pooled in fifths. An item with a censored label has no sample variance.
precision_levels <- function(fit) {
  table <- fit$table
  level <- to_model_scale(fit$consensus$estimate, fit$scale)
  measured <- is.finite(level) & item_sums(is_censored(table), table) == 0
  cells <- replicate_cells(table, replace(sound_readings(fit), !measured[table$item], NA))
  n <- table$n_items
  by_item <- n <= 5L || n <= 30L && length(cells$n) >= 4 * sum(measured)
  set <- seq_len(n)
  if (!by_item) {
    place <- rank(replace(level, !measured, NA), "keep", "max") / sum(measured)
    set <- match(ceiling(5 * place), sort(unique(ceiling(5 * place))), nomatch = 1L)
    level <- as.double(tapply(level[measured], set[measured], median))
  }
  if (length(level) == 0L) level <- NA_real_
  sds <- lapply(precision_variances(cells, set, length(level)), sqrt)
  c(if (by_item) list(item = table$items), list(level = level), sds)
}

# An sd on the model's scale as a percentage of its level, which must be positive.
as_percent <- function(sd, level, scale) {
  100 * if (scale$transform == "log") sqrt(expm1(sd^2)) else ifelse(level > 0, sd / level, NA)
}

# summary()'s table, in the labels' units; NULL if no item has two labels.
precision_table <- function(fit) {
  if (!has_precision(fit) || !fit$overlap) {
    return(NULL)
  }
  found <- precision_levels(fit)
  sds <- c("repeatability", "reproducibility")
  percent <- lapply(found[sds], as_percent, found$level, fit$scale)
  found$level <- from_model_scale(found$level, fit$scale)
  if (fit$scale$transform == "log") found[sds] <- lapply(percent, `*`, found$level / 100)
  list2DF(c(found, setNames(percent, paste0(sds, "_percent"))))
}

from_consensus <- function(fit, value) {
  value - to_model_scale(fit$consensus$estimate, fit$scale)[fit$table$item]
}

# The z score of each of the table's labels.
z_scores <- function(fit) {
  found <- precision_levels(fit)
  sd <- found$reproducibility
  level <- to_model_scale(fit$consensus$estimate, fit$scale)
  known <- which(!is.na(sd))
  near <- if (length(unique(found$level[known])) > 1L) {
    approx(found$level[known], sd[known], level, rule = 2L, ties = mean)$y
  } else {
    sd[known[1L]] + 0 * level
  }
  sd <- if (is.null(found[["item"]])) near else ifelse(is.na(sd), near, sd)
  value <- replace(to_model_scale(fit$table$value, fit$scale), is_censored(fit$table), NA)
  z <- from_consensus(fit, value) / sd[fit$table$item]
  replace(z, !is.finite(z), NA)
}

# The columns of oracle_quality() for each oracle's own precision.
oracle_precision <- function(fit) {
  table <- fit$table
  value <- sound_readings(fit)
  # A laboratory that is far off on one material still has repeats that are sound among themselves.
  among <- table[["among"]] %||% table$clean
  cells <- replicate_cells(table, replace(readings(fit), among < 0.5, NA))
  apart <- replace(from_consensus(fit, value), tabulate(table$item)[table$item] < 2L, NA)
  own <- oracle_moments(table, apart^2, value - apart)
  sds <- list(
    repeatability = sqrt(repeat_variances(cells, cells$oracle, table$n_oracles)),
    reproducibility = ifelse(own$n > 0, sqrt(own$mean_a), NA)
  )
  percent <- lapply(sds, as_percent, own$mean_b, fit$scale)
  c(sds, setNames(percent, paste0(names(sds), "_percent")))
}

# Only a study with replicates prints its table.
print_precision <- function(precision, digits) {
  if (!all(is.na(precision$repeatability))) {
    names(precision) <- sub("^repe.*_percent", "r%", sub("^repr.*_percent", "R%", names(precision)))
    title <- "Precision, as sds and as percentages of the level"
    print_table(title, precision, max(digits - 1L, 2L), 30L)
  }
}
