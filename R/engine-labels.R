# The labels as the engine takes them (src/oracle/model.h): those that count, renumbered, and
# encoded by their family on a scale whose spread is about 1.

# `group` numbers each oracle's group, or is 0. New labels for an earlier fit take its `frozen`
# constants; see consensus-new.R.
engine_labels <- function(table, scale, design, reference, group = integer(table$n_oracles),
                          frozen = NULL) {
  used <- table$counted & !scale$outside
  kept <- if (all(used)) identity else function(x) x[used]
  oracle <- table$original[kept(table$oracle)]
  oracles <- which(tabulate(oracle, table$n_oracles) > 0L)
  items <- which(tabulate(kept(table$item), table$n_items) > 0L)
  renumber <- function(old, used) replace(integer(max(used)), used, seq_along(used))[old]
  weight <- kept(table$weight)
  mean_weight <- frozen$mean_weight %||% mean(weight)
  columns <- function(name) {
    x <- design[[name]][kept(table$source), , drop = FALSE] %||% matrix(0, length(oracle), 0L)
    if (is.null(frozen) || ncol(x) == 0L) {
      return(standardise(x))
    }
    if (!identical(colnames(x), frozen[[name]]$dimnames[[2L]])) {
      stop_arg("newdata", "must give the `noise` and `bias` terms the levels that the fit had.")
    }
    base::scale(x, frozen[[name]]$`scaled:center`, frozen[[name]]$`scaled:scale`)
  }
  if (!is.null(frozen)) group <- replace(frozen$group[frozen$from] - 1L, is.na(frozen$from), 0L)
  labels <- list(
    item = renumber(kept(table$item), items), oracle = renumber(oracle, oracles),
    n_items = length(items), n_oracles = length(oracles),
    weight = weight / mean_weight, z = columns("z"), w = columns("w"),
    group = 1L + group[oracles], shared = rep(NA_real_, max(group, length(frozen$head) - 3L)),
    reference = reference_index(reference, table, oracles), used = used, items = items,
    oracles = oracles, rows = table$first[items], cluster = table$cluster[items],
    mean_weight = mean_weight,
    trust = design[["trust"]][oracles],
    overlap = frozen$overlap %||% (length(oracle) > length(items))
  )
  labels$of_item <- vapply(seq_len(ncol(labels$w)), function(j) {
    as.double(all(diff(labels$w[, j])[diff(labels$item) == 0L] == 0))
  }, 0)
  labels <- c(labels, oracle_loading(labels, kept(table$value), frozen))
  labels <- c(labels, encode_labels(scale, table, used, labels, frozen))
  labels <- with_known_noise(labels, table, scale)
  labels$gross[kept(table[["verified"]])] <- 0
  labels[c("least", "unseen")] <- list(labels$rounding, 0 * labels$rounding)
  labels["repeats"] <- list(kept(table[["repeats"]]))
  labels$repeat_var <- kept(table[["repeat_var"]]) / labels$unit^2
  # An oracle's whole error is at least that of its repeats.
  if (!is.null(labels$repeats)) {
    own <- oracle_moments(labels, ifelse(labels$repeats > 1, log(labels$repeat_var + 1e-300), NA))
    labels$least <- pmax(labels$least, ifelse(own$n > 0, exp(own$mean_a), 0))
  }
  c(labels, .Call(C_find_teams, labels))
}

# How far each oracle `carries` a load, and its `load_weight`; see src/oracle/model.h.
oracle_loading <- function(labels, value, frozen) {
  if (!is.null(frozen)) {
    from <- frozen$from[labels$oracles]
    return(list(
      carries = replace(frozen$carries[from], is.na(from), 1),
      load_weight = replace(frozen$load_weight[from], is.na(from), 0)
    ))
  }
  labels$value <- value / positive_or(label_spread(value), 1)
  list(
    carries = .Call(C_load_carriers, labels),
    load_weight = 1 / (1 + (10 / tabulate(labels$oracle))^2)
  )
}

standardise <- function(x) {
  spread <- vapply(seq_len(ncol(x)), function(j) positive_or(sd(x[, j]), Inf), 0)
  if (ncol(x) == 0L) x else scale(x, scale = spread)
}

reference_index <- function(reference, table, fitted) {
  if (is.null(reference)) {
    return(0L)
  }
  names <- id_text(table$oracles)
  index <- match(table$original[match(id_text(reference), names)], fitted)
  if (length(index) != 1L || is.na(index)) {
    stop_arg(
      "reference", "must name one oracle with usable labels: %s.",
      listing(names[fitted], "\"")
    )
  }
  index
}
