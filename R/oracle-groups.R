# Groups of oracles that share an error on each item: as the user names them, or as the labels
# show them.

# For each oracle, the number of its group, or 0.
read_groups <- function(groups, table) {
  groups <- groups %||% list()
  if (is.atomic(groups)) groups <- list(groups)
  if (!is.list(groups) || any(lengths(groups) < 2L)) {
    stop_arg("groups", "must be a list, with two or more oracles in each group.")
  }
  members <- unlist(lapply(groups, id_text))
  at <- match(members, id_text(table$oracles))
  known <- listing(id_text(table$oracles), "\"")
  refuse_any(members[is.na(at)], "groups", "names %s, but the oracles are %s.", known, quote = "\"")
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

group_names <- function(groups, count) {
  names <- (names(groups) %||% character(count))[seq_len(count)]
  ifelse(nzchar(names), names, paste0("group", seq_len(count)))
}

# Each of the fitted oracles' `group`, or 0, and each group's `shared` variance, whose `strength`
# grows from zero with the chance that they are copies (src/oracle/copies.h). A set of `oracles`
# that is too `unsure` for its whole variance still adds part of that `var` to the items' intervals.
find_groups <- function(labels, found) {
  weight <- rowsum(found$precision, labels$oracle)[, 1L] * found$slope^2
  sets <- .Call(C_suspect_copies, labels, list(
    expected = found$label_bias + found$slope[labels$oracle] * found$mean[labels$item],
    clean = found$clean, hardness = found$hardness,
    weight = weight * (found$share > 1e-50 | !labels$measured)
  ))
  strength <- clamp(4 * sets$chance - 1, c(0, 1))
  kept <- which(strength > 0)
  # This share of a set's whole error gives a 95% interval its coverage, over both possibilities.
  covering <- (qnorm(pmin(0.025 / sets$chance, 0.5)) / qnorm(0.025))^2
  left <- (covering * (sets$shared + sets$own) - sets$own - strength * sets$shared) *
    labels$measured
  list(
    group = match(sets$set, kept, 0L), shared = (strength * sets$shared)[kept],
    strength = strength[kept],
    unsure = if (any(left > 0)) list(oracles = which(sets$set == which.max(left)), var = max(left))
  )
}

# The problem, fitted again with the groups that its labels show.
with_found_groups <- function(problem, options) {
  labels <- problem$labels
  seeking <- options$extended && is.null(options$groups) && options$shrink &&
    labels_items(problem$scale)
  copies <- if (seeking) find_groups(labels, problem$found)
  problem$unsure <- copies$unsure
  if (length(copies$shared) == 0L) {
    return(problem)
  }
  regroup <- function(shared) {
    problem$labels[c("group", "shared")] <- list(copies$group + 1L, shared)
    problem$found$state <- append(problem$found$state, 0 * copies$shared, 3L)
    solve_problem(problem, problem$spec)
  }
  # The covariances of grades are not on the scale of their readings, so the engine finds the size.
  if (!labels$measured) {
    state <- regroup(NA * copies$shared)$found$state
    copies$shared <- copies$strength * exp(2 * state[3L + seq_along(copies$shared)])
  }
  regroup(copies$shared)
}

group_note <- function(fit) {
  vapply(seq_along(fit$group_names), function(g) {
    members <- which(fit$oracles$group == g)
    sd <- sqrt(median((fit$oracles$shared / fit$oracles$slope^2)[members]))
    sprintf(
      "Oracles %s share an error of sd %s%s.", listing(id_text(fit$table$oracles[members])),
      format(sd, digits = 3L), if (is.null(fit$options$groups)) ", as the labels show" else ""
    )
  }, "")
}
