# The family of comparisons (src/family/comparisons.c). The table holds each comparison twice, once
# for each of its items: `sign` is 1 for the first item, and `partner` is the place of the other.

#' @export
tabulate_labels.comparison_scale <- function(kind, design) {
  given <- given_labels(design)
  n <- length(given$source)
  item <- c(
    match(design$keys$item, design$ids)[given$source],
    match(design$keys$other, design$ids)[given$source]
  )
  sorted <- order(item, rep(given$oracle, 2L))
  place <- order(sorted)
  own <- (sorted - 1L) %% n + 1L
  n_items <- length(design$ids)
  part <- item_parts(item, n, n_items)
  c(lapply(given[c("source", "oracle", "value", "weight")], `[`, own), list(
    item = item[sorted], sign = 1L - 2L * (sorted > n),
    partner = place[(sorted - 1L + n) %% (2L * n) + 1L],
    first = seq_len(n_items), items = design$ids, item_rows = design$item_rows,
    oracles = given$oracles, n_items = n_items, n_oracles = length(given$oracles),
    original = seq_along(given$oracles), linked_sets = 1L, counted = rep(TRUE, 2L * n),
    cluster = design[["cluster"]], game_cluster = design$keys[["game"]][given$source[own]],
    verified = design[["verified"]][given$source[own]],
    part = part, parts = length(unique(part[item])),
    known = known_values(
      replace(design, "rows", list(design$item_rows)), seq_len(n_items), design$ids
    )
  ))
}

#' @export
labels_items.comparison_scale <- function(scale) FALSE

# Each item's set, of those that no comparison joins. Items are linked as oracles are.
item_parts <- function(item, n, n_items) {
  links <- list(
    item = rep(seq_len(n), each = 2L), oracle = c(matrix(item, 2L, byrow = TRUE)),
    value = as.double(seq_len(2L * n)), n_items = n, n_oracles = n_items
  )
  .Call(C_oracle_links, links)$group
}

#' @export
encode_labels.comparison_scale <- function(scale, table, used, labels, frozen) {
  outcome <- as.integer(2 * table$value)
  ties <- mean(outcome == 1L)
  # A guess calls a tie as often as the panel does. It favours no side, or winners written first
  # would all pass for guesses.
  gross <- ifelse(outcome == 1L, ties, (1 - ties) / 2)
  own <- encode_categories(
    outcome, labels, family = 3L, value = table$sign * (outcome - 1), partner = table$partner,
    own = if (ties > 0) qnorm((1 + min(ties, 0.99)) / 2) * 1.5 else numeric(), noise = FALSE,
    gross = gross
  )
  replace(own, "code", list(own$code + 3 * (table$sign < 0L)))
}

#' @export
fitted_scale.comparison_scale <- function(scale, labels, found) {
  replace(scale, "cuts", list(c(-1, 1) * c(found$own, 0)[1L]))
}

#' @export
as_read.comparison_scale <- function(scale, table, truth) {
  own <- truth[table$item]
  table$sign * (own - own[table$partner])
}

#' @export
shown_labels.comparison_scale <- function(scale, labels, table) {
  labels$other <- labels$item[table$partner]
  at <- which(table$sign > 0L)
  list2DF(lapply(labels, `[`, at[order(table$source[at], table$oracle[at])]))
}

#' @export
item_law.comparison_scale <- function(scale, fit, cut = NULL) {
  law <- list(mean = fit$consensus$estimate, sd = fit$consensus$se, df = fit$latent$df[1L])
  if (!is.null(cut)) law$p_above <- chance_beyond(law, check_number(cut))
  law
}

# Comparisons have no origin or unit of their own, so a line first takes them to the truth's.
#' @export
calibrate_items.comparison_scale <- function(scale, fit, at) {
  panel <- fit$consensus$estimate
  if (length(unique(panel[at])) < 3L) {
    stop_arg("truth", "needs three known items that were compared, to set the scale.")
  }
  line <- lm.fit(cbind(1, panel[at]), fit$table$known$truth[at])$coefficients
  means <- c("estimate", "posterior")
  fit$consensus[means] <- line[[1L]] + line[[2L]] * fit$consensus[means]
  fit$consensus$se <- abs(line[[2L]]) * fit$consensus$se
  fit$table$value <- fit$consensus$estimate[fit$table$item]
  calibrate_numbers(fit, at)
}

#' @export
oracle_columns.comparison_scale <- function(scale, quality, fit, level) {
  quality <- NextMethod()
  table <- fit$table
  quality$n <- quality$n %/% 2L
  apart <- as_read(scale, table, fit$latent$posterior)
  quality$agreement <- oracle_correlation(oracle_moments(table, table$value, apart))
  quality[c("offset", "offset_low", "offset_high")] <- quality[c("bias", "bias_low", "bias_high")]
  quality
}

#' @export
advise.comparison_scale <- function(scale, fit) {
  if (fit$table$parts > 1L) warn("%s Add comparisons between them.", parts_note(fit$table))
}

parts_note <- function(table) {
  sprintf(
    "The comparisons do not connect the items: they form %d sets that cannot be compared.",
    table$parts
  )
}

#' @export
describe_scale.comparison_scale <- function(scale, fit, digits) {
  lean <- panel_fit(fit)$league$lean
  c(
    paste(
      if (is.null(fit$known)) "A difference of 1 is" else "In offsets and sds, 1 is",
      "a typical oracle's noise."
    ),
    if (fit$spec$bias && sum(fit$oracles$n > 0L) > 1L) "A positive offset favours the first item.",
    if (abs(lean[1L]) > 2 * lean[2L]) {
      side <- if (lean[1L] > 0) "first" else "second"
      sprintf("Being the %s item is worth %s.", side, format(abs(lean[1L]), digits = 2L))
    },
    if (scale$cuts[2L] > 0) {
      sprintf("Typically, readings within %s are ties.", format(scale$cuts[2L], digits = digits))
    },
    if (fit$table$parts > 1L) parts_note(fit$table)
  )
}
