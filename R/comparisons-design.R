# From comparisons as people hold them to a design.

is_comparison <- function(item) {
  (is.character(item) && length(item) == 2L) ||
    (is.list(item) || is.matrix(item)) && NCOL(item) == 2L
}

# A design whose rows of `x` are the items, and whose labels, weights and keys are the comparisons.
comparison_design <- function(inputs, call, env, na_action, item, oracle, noise, bias, known,
                              items, cluster, counts) {
  inputs <- with_outcomes(inputs, item)
  formula <- inputs$formula
  name <- Filter(function(key) is.character(key) && length(key) == 1L, cluster)$cluster
  of_games <- !is.null(cluster) && (is.null(items) || !is.null(name) && !name %in% names(items))
  more <- Filter(Negate(is.null), list(counts = counts, game = if (of_games) cluster$cluster))
  if (of_games) cluster <- NULL
  sides <- if (is.character(item) && !is.matrix(item)) as.list(item) else as.data.frame(item)
  votes <- inputs
  votes$formula[[3L]] <- 1
  votes <- oracle_design(
    votes, call, env, na_action, sides[[1L]], oracle, noise, bias,
    more = c(list(other = sides[[2L]]), more)
  )
  check_comparisons(votes)
  votes <- with_counts(votes)
  compared <- unique(c(rbind(as_ids(votes$keys$item), as_ids(votes$keys$other))))
  if (is.null(items) && length(c(all.vars(formula[[3L]]), known, cluster)) > 0L) {
    stop_arg(
      "items", "is missing. With comparisons, predictors and `truth` are its columns."
    )
  }
  items <- check_items(items %||% data.frame(id = compared), compared)
  # The labels' variables stand in for a response, so that the terms are those of the formula.
  data <- items[-1L]
  data[all.vars(formula[[2L]])] <- list(rep(1, nrow(items)))
  rows <- model_design(
    list(formula = formula, data = data), quote(f()), env, na.omit, cluster, known
  )
  lost <- intersect(compared, as_ids(items[[1L]][-rows$rows]))
  refuse_any(lost, "items", "lacks a predictor for %s.", quote = "\"")
  rows$model <- structure(rows$model[-1L], terms = delete.response(attr(rows$model, "terms")))
  taken <- c("x", "offset", "blueprint", "model", "known")
  votes$data <- Filter(is_one_column, items)
  c(replace(votes, taken, rows[taken]), list(
    cluster = rows$keys$cluster, ids = items[[1L]][rows$rows], item_rows = rows$rows,
    kind = structure(
      list(name = "comparisons", values = c(0, 0.5, 1)),
      class = c("comparison_scale", "probit_scale", "number_scale")
    )
  ))
}

check_comparisons <- function(votes) {
  rule <- "must say whether the first item is the greater: TRUE, FALSE, or 0.5 for a tie."
  if (!is.null(votes$grades)) stop_arg("formula", rule)
  refuse_first(
    !votes$y %in% c(0, 0.5, 1, NA), "formula", "%s Row %d has %g.", rule,
    votes$rows[row(votes$y)], votes$y
  )
  first <- as_ids(votes$keys$item)
  same <- first == as_ids(votes$keys$other)
  refuse_first(
    same, "item", "compares \"%s\" with itself in row %d.", value_text(first), votes$rows
  )
}

as_ids <- function(x) if (is.factor(x)) as.character(x) else x

check_items <- function(items, compared) {
  if (!is.data.frame(items) || ncol(items) == 0L) {
    stop_arg(
      "items", "must be a data frame whose first column holds the ids, not %s.", describe(items)
    )
  }
  ids <- items[[1L]]
  refuse_first(duplicated(ids), "items", "lists \"%s\" twice.", id_text(ids))
  absent <- compared[!compared %in% ids]
  refuse_any(absent, "items", "lacks %s in its first column, `%s`.", names(items)[1L], quote = "\"")
  as.data.frame(items)
}

# The inputs, with labels that say whether the first item won. No label means that it did. A text
# names the winner or its column, or starts with "tie" or "draw".
with_outcomes <- function(inputs, item) {
  formula <- inputs$formula
  if (is.null(formula)) {
    stop_arg("formula", "must be a formula for comparisons, as in `first_won ~ 1`.")
  }
  given <- if (length(formula) == 3L) {
    blame("formula", eval(formula[[2L]], inputs$data, environment(formula)))
  }
  if (!is.null(given) && !is_named_label(given)) {
    return(inputs)
  }
  sides <- if (is.character(item) && !is.matrix(item)) {
    lapply(setNames(item, item), read_key, "item", inputs$data, NROW(inputs$data))
  } else {
    as.data.frame(item)
  }
  outcome <- if (is.null(given)) rep(TRUE, length(sides[[1L]])) else read_winners(given, sides)
  env <- list2env(list(.first_won = outcome), parent = environment(formula))
  inputs$formula <- as.formula(call("~", quote(.first_won), formula[[length(formula)]]), env)
  inputs
}

read_winners <- function(given, sides) {
  plain <- function(x) tolower(trim_text(as_utf8(as.character(x))))
  text <- plain(given)
  by_id <- lapply(sides, function(ids) text == plain(ids))
  # Ids that differ only in their case must match exactly.
  both <- Reduce(`&`, by_id)
  by_id <- Map(function(own, ids) own & !(both & given != id_text(ids)), by_id, sides)
  by_column <- lapply(plain(names(sides)), `==`, text)
  outcome <- ifelse(grepl("^(tie|draw)", text), 0.5, NA)
  # An item's own id has the last word.
  for (named in list(by_column, by_id)) {
    decided <- which(named[[1L]] != named[[2L]])
    outcome[decided] <- named[[1L]][decided]
  }
  refuse_first(
    is.na(outcome) & !text %in% c(NA, ""), "formula",
    "has \"%s\" in row %d. A label must name the winner or its column, or be \"tie\" or \"draw\".",
    text_start(as.character(given)), seq_along(text)
  )
  outcome
}

most_comparisons <- 2e7

# Each row as often as it occurred.
with_counts <- function(votes) {
  counts <- votes$keys[["counts"]]
  if (is.null(counts)) {
    weights <- votes$weights %||% 1
    if (all(weights == round(weights)) && max(weights) > 3) {
      warn("`weights` are precisions. If they say how often rows occurred, give them as `counts`.")
    }
    return(votes)
  }
  if (!is.numeric(counts) || any(counts < 0 | counts != round(counts)) || sum(counts) == 0) {
    stop_arg("counts", "must be whole numbers of 0 or more, and not all 0.")
  }
  if (sum(counts) > most_comparisons) {
    stop_arg("counts", "add up to %g, past the limit of 20 million.", sum(counts))
  }
  at <- rep(seq_along(counts), counts)
  for (name in c("y", "z", "w")) votes[name] <- list(votes[[name]][at, , drop = FALSE])
  for (name in c("rows", "names", "weights")) votes[name] <- list(votes[[name]][at])
  votes$keys <- lapply(votes$keys, `[`, at)
  votes
}

# If one side never wins, the rows were sorted by their outcome, and the sides say nothing of a
# lean.
#' @export
possible_options.comparison_scale <- function(kind, design, options) {
  if (!all(0:1 %in% design$y) && is.null(options$reference)) options$bias <- FALSE
  options
}
