# Groups of oracles that share an error on each item: as the user names them, or as the labels
# show them.

# For each oracle, the number of its group, or 0.
read_groups <- function(groups, table) {
  groups <- groups %||% list()
  if (is.atomic(groups)) groups <- list(groups)
  if (!is.list(groups) || any(lengths(groups) < 2L)) {
    stop_arg("groups", "must be a list, with two or more oracles in each group.")
  }
  members <- unlist(lapply(groups, as.character))
  at <- match(members, as.character(table$oracles))
  known <- listing(as.character(table$oracles), "\"")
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

# The problem, fitted again with the groups that its labels show.
with_found_groups <- function(problem, options) {
  labels <- problem$labels
  seeking <- options$general && is.null(options$groups) && options$shrink &&
    labels_items(problem$scale)
  copies <- if (seeking) find_groups(problem)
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
      "Oracles %s share an error of sd %s%s.", listing(as.character(fit$table$oracles[members])),
      format(sd, digits = 3L), if (is.null(fit$options$groups)) ", as the labels show" else ""
    )
  }, "")
}
