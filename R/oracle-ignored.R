# A robust fit ignores oracles whose labels have nothing to do with the items.
# The mixture alone would take them for merely noisy, and leave them some weight.

# The reference is never ignored, nor is every oracle.
ignore_oracles <- function(table, found, options) {
  found <- which(found & !as.character(table$oracles) %in% as.character(options$reference))
  counted <- table$counted & !table$original[table$oracle] %in% found
  if (any(counted)) {
    table$counted <- counted
    table$ignored <- union(table$ignored, found)
  }
  table
}

# Always the same label, where the other oracles' labels on those items vary.
constant_oracles <- function(table) {
  own <- oracle_moments(table, table$value)
  shared <- oracle_moments(table, table$value, others_mean(table, table$value, table$counted))
  own$n >= 8 & own$var_a == 0 & (shared$n < 8 | shared$var_b > 0)
}

# No sign of following the items, where another oracle plainly does. Labels far
# from an oracle's own median are left out, or they could hide that it does.
guessing_oracles <- function(table, step) {
  found <- step$found
  problem <- step$problem
  weight <- replace(table$counted * 0, table$counted, found$label_weight * (found$clean > 0.5))
  others <- others_mean(table, table$value, weight)
  if (ncol(problem$x) > 1L) {
    fitted <- problem$offset + drop(problem$x %*% found$coef)
    alone <- is.na(others)
    item <- match(table$item[alone], problem$items)
    others[alone] <- problem$centre + problem$scale * fitted[item]
  }
  size <- function(x) abs(x - by_oracle_median(table, x)[table$oracle])
  spread <- function(x) by_oracle_median(table, size(x))
  own <- spread(table$value)
  far <- own[table$oracle] > 0 & size(table$value) > 4 * own[table$oracle]
  usual <- replace(table$value, far, NA)
  pair <- oracle_moments(table, usual, others)
  strength <- atanh(pmin(oracle_correlation(pair), 0.999))
  margin <- 2.5 / sqrt(pmax(pair$n - 3, 0))
  best <- max(strength - margin, -Inf, na.rm = TRUE)
  # An oracle that is merely very noisy could not show much of a correlation.
  honest <- atanh(0.8 * pmin(spread(others) / own, 1))
  pair$n >= 30 & abs(strength) < margin & strength + 1.5 * margin < pmin(best, honest)
}
