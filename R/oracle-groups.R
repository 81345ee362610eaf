# Groups of oracles that share an error on each item: as the user names them, or as the labels
# show them.

# For each oracle, the number of its group, or 0.
read_groups <- function(groups, table) {
  if (is.atomic(groups)) groups <- list(groups)
  if (!is.list(groups) || any(lengths(groups) < 2L)) {
    stop_arg("groups", "must be a list, with two or more oracles in each group.")
  }
  members <- unlist(lapply(groups, as.character))
  at <- match(members, as.character(table$oracles))
  if (anyNA(at)) {
    stop_arg(
      "groups", "names %s, but the oracles are %s.", listing(members[is.na(at)], "\""),
      listing(as.character(table$oracles), "\"")
    )
  }
  if (anyDuplicated(at)) stop_arg("groups", "names \"%s\" twice.", members[anyDuplicated(at)])
  group <- replace(integer(table$n_oracles), at, rep(seq_along(groups), lengths(groups)))
  if (length(groups) > 0L && all(group[table$oracle] == max(group[table$oracle]))) {
    if (is.null(table$known)) {
      stop_arg("groups", "leaves no oracle outside; an error that all share needs `truth`.")
    }
    group[] <- 0L
  }
  group
}

# The `chosen` model, refitted with any groups. Only oracle_fit() acts on those that it finds.
with_groups <- function(chosen, options) {
  table <- chosen$problem$table
  if (is.null(options$groups)) {
    search <- if (options$shrink) find_groups(chosen$problem$labels, chosen$found, options)
    group <- replace(integer(table$n_oracles), search$oracles, search$group)
    if (any(group > 0L) && !group_matters(chosen, group, search$shown)) group[] <- 0L
    if (any(group > 0L) && !(options$choosing && search$shown)) {
      chosen$suspects <- as.character(table$oracles[group == 1L])
    }
    if (!options$choosing) group[] <- 0L
  } else {
    group <- read_groups(options$groups, table)
  }
  if (all(group == 0L)) {
    return(chosen)
  }
  labels <- chosen$problem$labels
  gross <- chosen$found$clean < 0.5
  # An item whose labels are all in doubt keeps them.
  gross <- gross & item_sums(!gross, labels)[labels$item] > 0
  gross <- replace(logical(length(labels$used)), labels$used, gross)
  problem <- chosen$problem$regroup(group, gross)
  found <- choose_errors(problem, replace(options, "robust", FALSE))
  names <- names(options$groups) %||% character(max(group))
  list(
    problem = problem, found = refine_fit(problem, found, options),
    robust = chosen$found$settings$robust, suspects = chosen$suspects,
    mean_share = if (!is.null(chosen$suspects)) 1,
    group_names = ifelse(nzchar(names), names, paste0("group", seq_along(names)))
  )
}

# In a crowd, a few oracles who err alike sway nothing. A mere suspicion counts only if the
# suspects have most of the weight.
group_matters <- function(chosen, group, shown) {
  labels <- chosen$problem$labels
  found <- chosen$found
  inside <- group[labels$oracles][labels$oracle] > 0L
  weight <- found$clean * found$slope[labels$oracle]^2 / found$label_var
  sum(weight[inside]) > sum(weight) / 2 || (shown && mean(inside) > 0.2)
}

# The sound labels of the busiest oracles on up to 2,000 items, as points without predictors.
busiest_panel <- function(labels, found, most = 12L) {
  sound <- found$clean >= 0.5
  count <- tabulate(labels$oracle[sound], labels$n_oracles)
  oracles <- sort(utils::head(order(-count), min(most, sum(count >= 30L))))
  at <- which(sound & labels$oracle %in% oracles)
  items <- which(tabulate(labels$item[at]) > 1L)
  if (length(oracles) < 3L || length(items) < 50L) {
    return(NULL)
  }
  if (length(items) > 2000L) {
    items <- sort(items[order(found$response[items])][evenly_spaced(length(items), 2000L)])
  }
  at <- at[labels$item[at] %in% items]
  oracles <- sort(unique(labels$oracle[at]))
  panel <- take_labels(labels, at, match(labels$item[at], items))
  panel[c("low", "high", "n_kinds", "reference")] <- list(NULL, NULL, 0L, 0L)
  panel[c("oracle", "n_oracles", "step", "oracles")] <- list(
    match(panel$oracle, oracles), length(oracles), labels$step[oracles], labels$oracles[oracles]
  )
  panel
}

# Whether covariances `s` of `n` items each are more than those of independent oracles on one scale:
# whether some pair's is plainly above or below the rest.
covariances_differ <- function(s, n) {
  pairs <- upper.tri(s) & n >= 30
  common <- median(s[pairs])
  own <- pmax(diag(s) - common, 0.01 * diag(s))
  se <- sqrt((outer(own, own) + abs(common) * outer(own, own, "+")) / n)
  sum(pairs) >= 3L && isTRUE(max(abs(s - common)[pairs] / se[pairs]) > 2)
}

# The clusters of oracles whose labels differ least, and what each leaves over.
candidate_groups <- function(y) {
  apart <- outer(seq_len(ncol(y)), seq_len(ncol(y)), Vectorize(function(a, b) {
    var(y[, a] - y[, b], na.rm = TRUE)
  }))
  apart[is.na(apart)] <- max(apart, na.rm = TRUE)
  cuts <- cutree(hclust(as.dist(apart), "average"), seq_len(ncol(y)))
  sets <- unlist(apply(cuts, 2L, split, x = seq_len(ncol(y)), simplify = FALSE), recursive = FALSE)
  sets <- unique(c(sets, lapply(sets, setdiff, x = seq_len(ncol(y)))))
  sets[lengths(sets) >= 2L & lengths(sets) < ncol(y)]
}

# The `group` of each of the `oracles`, by a forward search on the evidence. The first is `shown`
# if neither slopes nor another group explain the labels as well. NULL if there is none.
find_groups <- function(labels, found, options) {
  panel <- if (labels$overlap) busiest_panel(labels, found)
  if (is.null(panel)) {
    return(NULL)
  }
  y <- matrix(NA_real_, panel$n_items, panel$n_oracles)
  y[cbind(panel$item, panel$oracle)] <- panel$value
  if (!covariances_differ(cov(y, use = "pairwise.complete.obs"), crossprod(!is.na(y)))) {
    return(NULL)
  }
  slopes <- if (options$choosing) options$slope %||% c(FALSE, TRUE) else c(options$slope, TRUE)
  fit <- function(group) best_grouped_fit(panel, group, unique(slopes))
  sets <- candidate_groups(y)
  best <- alone <- fit(integer(ncol(y)))
  shown <- NULL
  while (length(sets) > 0L) {
    trials <- lapply(sets, function(set) fit(replace(best$group, set, max(best$group) + 1L)))
    evidence <- vapply(trials, `[[`, 0, "evidence")
    top <- which.max(replace(evidence, !vapply(trials, `[[`, NA, "copying"), -Inf))
    if (!trials[[top]]$copying || evidence[top] < best$evidence + log(20 * length(sets))) break
    apart <- !vapply(sets, function(set) any(set %in% sets[[top]]), NA)
    best <- trials[[top]]
    shown <- shown %||% (
      best$loglik > alone$most_loglik + log(100) && all(evidence[apart] < evidence[top] - log(10))
    )
    sets <- sets[apart]
  }
  if (!is.null(shown)) list(oracles = panel$oracles, group = best$group, shown = shown)
}

# The last group is `copying` if its shared error is a good part of its oracles' noise, and yet
# smaller than the items' spread: oracles who alone follow the items are no copies.
best_grouped_fit <- function(panel, group, slopes) {
  panel$group <- group + 1L
  columns <- engine_columns(numeric(panel$n_items), matrix(1, panel$n_items))
  rough <- list(shrink = TRUE, tol = 0.3, max_iter = 60L, choosing = TRUE)
  fits <- lapply(slopes, function(slope) {
    .Call(C_fit_linear, panel, columns, engine_settings(rough, TRUE, slope, FALSE))
  })
  best <- fits[[which.max(vapply(fits, `[[`, 0, "evidence"))]]
  shared <- best$shared[max(group)]
  own <- (best$var / best$slope^2)[group == max(group)]
  list(
    group = group, evidence = best$evidence, loglik = best$loglik,
    most_loglik = max(vapply(fits, `[[`, 0, "loglik")),
    copying = isTRUE(shared > median(own) / 2 && shared < 2 * best$model_var)
  )
}

group_note <- function(fit) {
  if (!is.null(fit$suspects)) {
    return(sprintf(
      "May be copies of each other: %s. %s", listing(fit$suspects, most = 12L),
      if (fit$options$choosing) {
        "The labels cannot show it, so the consensus is the plain mean; `groups` can settle it."
      } else {
        "This fit takes them to be independent."
      }
    ))
  }
  vapply(seq_along(fit$group_names), function(g) {
    members <- which(fit$oracles$group == g)
    sd <- sqrt(median((fit$oracles$shared / fit$oracles$slope^2)[members]))
    sprintf(
      "Oracles %s share an error of sd %s%s.", listing(as.character(fit$table$oracles[members])),
      format(sd, digits = 3L), if (is.null(fit$options$groups)) ", as the labels show" else ""
    )
  }, "")
}
