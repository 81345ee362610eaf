# Warnings of what the design or the labels leave open, and the check of the paper's model.

warn_about_oracles <- function(fit) {
  compared <- fit$overlap || isTRUE(fit$options$bias)
  if (fit$table$linked_sets > 1L && compared && is.null(fit$table$known)) {
    warn(
      "The oracles form %d groups that share no item. %s %s", fit$table$linked_sets,
      "A group's bias cannot be told from its items' level, so items are comparable",
      "only within a group. Have some items labelled across groups."
    )
  }
  advise(fit$scale, fit)
}

# A value whose labels are mostly flagged is a code, and those that happen to fit are wrong too.
#' @export
advise.number_scale <- function(scale, fit) {
  table <- fit$table
  heard <- !all_flagged(fit)[table$oracle]
  values <- unique(table$value[table$clean < 0.5 & heard & !is_censored(table)])
  at <- match(table$value, values)
  all <- tabulate(at[heard], length(values))
  flagged <- tabulate(at[table$clean < 0.5 & heard], length(values))
  code <- which(flagged >= 4 + length(at) / 1000 & flagged > all / 2 & flagged < all)[1L]
  if (!is.na(code)) {
    warn(
      "The value %s does not follow the items: %d of its %d labels are flagged. %s",
      format(values[code]), flagged[code], all[code],
      "If it is a code, set it to NA or give `range`."
    )
  }
}

# oracle_lm() and oracle_gp() hold only what the user asks for. This warns if oracle_fit() explains
# their labels much better, or finds copies among their oracles. Both are fitted roughly, along the
# regression that was found, to the items that hold about `size` labels.
check_paper_model <- function(fit, design, size = 1500) {
  design <- checked_labels(fit, design, size)
  if (is.null(design)) {
    return(invisible())
  }
  table <- quietly(oracle_table(design))
  paper <- utils::modifyList(fit$options, list(tol = 0.3, max_iter = 30L))
  paper$reference <- NULL
  extended <- oracle_options(
    tol = 0.3, max_iter = 30L, transform = paper$transform, extended = TRUE,
    range = paper$range %||% if (!paper$robust) c(-Inf, Inf)
  )
  # An item's level comes from its labels, so a noise that follows it has no comparable likelihood,
  # and is assessed apart.
  extended$levelled <- FALSE
  problems <- lapply(list(paper, extended), function(options) {
    solve_oracles(design, options, function(labels) linear_mean(design, labels), table)
  })
  # How the items themselves are spread is no fault of the oracles, if their labels can tell.
  evidence <- vapply(problems, function(problem) {
    found <- problem$found
    sum(found$agreement + (tabulate(problem$labels$item) == 1L) * found$shape) - found$complexity
  }, 0)
  copies <- any(problems[[2L]]$labels$shared > median(problems[[2L]]$found$label_var) / 4)
  gain <- max(diff(evidence), level_evidence(problems[[1L]]$found), na.rm = TRUE)
  if (copies || gain > 10 + length(table$value) / 100) {
    warn(paste(
      "The labels do not follow this model, so its weights and intervals may mislead. Use",
      "oracle_fit(), which allows for biases, scales, gross errors, uneven noise and shared",
      "mistakes."
    ))
  }
}

# Roughly what the log-likelihood would gain from a noise that rises or falls with the level.
level_evidence <- function(found) {
  at <- which(found$scatter_df > 0.5)
  ranks <- cbind(rank(found$response[at]), rank((found$scatter / found$scatter_df)[at]))
  varies <- length(at) > 2L && all(apply(ranks, 2L, sd) > 0)
  if (varies) length(at) * cor(ranks)[1L, 2L]^2 / 2 else 0
}

# The design of that check, with the items evenly spaced by their consensus; NULL if they are too
# few to show anything.
checked_labels <- function(fit, design, size) {
  table <- fit$table
  items <- order(fit$latent$estimate, na.last = NA)
  count <- max((size * length(items)) %/% length(table$item), 10)
  items <- items[evenly_spaced(length(items), count)]
  at <- which(table$item %in% items)
  rows <- table$source[at]
  # A curve may pass through its own labels.
  along <- (if (is.null(fit$held_out)) fit$latent else left_out_means(fit))$mean[table$item[at]]
  if (length(items) >= 10L && !anyNA(along)) {
    list(
      x = cbind(`(Intercept)` = 1, along), y = cbind(table$value[at]), offset = 0 * along,
      weights = table$weight[at], rows = seq_along(at), oracles = table$oracles, arg = design$arg,
      keys = list(item = table$item[at], oracle = table$oracles[table$oracle[at]]),
      z = design$z[rows, , drop = FALSE], w = design$w[rows, , drop = FALSE]
    )
  }
}
