# Scoring new items with a stored fit, whose oracles and calibration stay as they are.

# What a fit keeps for that: the engine's parameters with their doubt, a row per oracle and then two
# for their centre and log spread; and the constants by which its labels were encoded.
frozen_engine <- function(problem, found) {
  labels <- problem$labels
  head <- 3L + length(labels$shared)
  blocks <- head + seq_len(length(found$doubt) - head - length(found$own))
  by_block <- function(x) matrix(x[blocks], labels$n_oracles + 2L)
  c(
    labels[c("oracles", "group", "centre", "unit", "mean_weight", "rounding", "overlap")],
    labels[c("constants", "carries", "load_weight")],
    found[c("own", "lift", "ease", "marginal", "gauge_var", "hard_df", "averaged", "noise_load")],
    found[c("knots", "steps", "usual_level_noise", "misfit", "label_share")],
    list(
      head = found$state[seq_len(head)],
      theta = by_block(found$state), joint = joint_doubt(found),
      doubt = by_block(found$doubt),
      unshared = unshared_errors(labels, found), z = attributes(labels$z), w = attributes(labels$w)
    )
  )
}

# The share of each oracle's noise variance that its repeats do not have in common. It is NULL where
# repeats are an item's several labels.
unshared_errors <- function(labels, found) {
  if (!anyDuplicated(labels$item * (labels$n_oracles + 1) + labels$oracle)) {
    own <- ifelse((labels$repeats %||% 1 + 0 * labels$value) > 1, labels$repeat_var, NA)
    pmin(oracle_moments(labels, as.double(own))$mean_a / found$var, 1)
  }
}

# The fit, with the items of `newdata` in place of its own.
with_new_items <- function(fit, newdata) {
  if (!labels_items(fit$scale)) {
    stop_arg("newdata", "has no meaning for comparisons; refit, or use predict() with predictors.")
  }
  refuse_material(fit, "fit", "scoring `newdata`")
  frozen <- frozen_part(fit)
  design <- new_design(fit, newdata)
  table <- tabulate_labels(NULL, design)
  from <- match(id_text(table$oracles), id_text(fit$table$oracles))
  scale <- fit$scale
  like <- replace(from, is.na(from), which.max(fit$oracles$n))
  scale[c("step", "ends")] <- list(scale$step[like], scale$ends[like, , drop = FALSE])
  scale$known_sd <- scale[["known_sd"]][from]
  table$original <- match(fit$table$original[from], fit$table$original[from], incomparables = NA)
  table$original[is.na(from)] <- which(is.na(from))
  table$counted <- counted_once(table, table$original)
  scale$outside <- outside_scale(
    scale, table, read_range(fit$options$range, fit$table$oracles)[like, , drop = FALSE]
  )
  if (all(scale$outside)) stop_arg("newdata", "has no label within the fit's scale.")
  warn_outside(design$rows[table$source[scale$outside]], scale$transform == "log")
  frozen$from <- match(fit$table$original[from], frozen$oracles)
  cells <- if (is.null(frozen[["unshared"]])) table else new_cells(table, scale, frozen, fit$spec)
  labels <- engine_labels(cells, scale, design, NULL, frozen = frozen)
  panel <- panel_fit(fit)
  x <- design$x[table$first, , drop = FALSE]
  regression <- quietly(regression_at(panel, x, TRUE))
  mean <- regression$value + design$offset[table$first]
  prior <- (behind_regression(mean[labels$items], panel) - labels$centre) / labels$unit
  found <- score_labels(labels, frozen, fit$spec, prior)
  found$excess <- found$excess + unsplit_excess(fit, labels, frozen$from[labels$oracles])
  found <- family_beliefs(scale, labels, found, frozen$from[labels$oracles])
  table$clean <- by_label(cells, labels$used, found$clean, 0) * cells[["among"]] %||% 1
  panel[c("table", "x", "oracles")] <- list(table, x, panel$oracles[from, ])
  panel <- with_new_terms(panel, cells, labels, from)
  panel$scale[c("step", "ends", "outside")] <- scale[c("step", "ends", "outside")]
  panel$latent <- replace(item_values(found, labels, table), "mean", list(mean))
  # The posterior leans on the regression by this share, and so on its error.
  leaning <- pmin((panel$latent$posterior_se / panel$sigma)^2, 1)
  panel$latent$posterior_se <- sqrt(
    panel$latent$posterior_se^2 + (leaning * replace(regression$se, is.na(regression$se), 0))^2
  )
  panel$latent$free <- beyond_ends(panel$scale, table, table$clean)
  panel$consensus <- item_consensus(panel$scale, panel)
  panel$prior <- consensus_prior(fit$latent)
  if (is.null(fit$known)) {
    return(panel)
  }
  panel$table$known <- table$known %||% list(truth = rep(NA_real_, table$n_items))
  calibrated <- apply_calibration(scale, panel, fit$known$calibration)
  panel[c("scale", "consensus", "known")] <- list(
    scale, calibrated$consensus, replace(fit$known, "interval", list(calibrated$interval))
  )
  panel
}

# New repeats average out as much of their error as the fit's own did.
new_cells <- function(table, scale, frozen, spec) {
  cells <- merge_repeats(scale, table, spec)
  unshared <- replace(frozen$unshared[frozen$from], is.na(frozen$from), 0)[table$oracle]
  cells$weight <- cells$weight / (1 - (1 - 1 / cells[["repeats"]] %||% 1) * unshared)
  cells[!names(cells) %in% c("repeats", "repeat_var")]
}

# The `panel`, with what its `bias` terms do to the new labels of the oracles `from`.
with_new_terms <- function(panel, table, labels, from) {
  effects <- panel$bias_effects
  if (is.null(effects)) {
    return(panel)
  }
  w <- sweep(labels$w, 2L, attr(labels$w, "scaled:scale"), "*")
  each <- matrix(effects$estimate, ncol = ncol(w))[from[table$oracle[labels$used]], , drop = FALSE]
  panel$table$shift <- by_label(table, labels$used, rowSums(w * each, na.rm = TRUE), 0)
  first <- match(match(seq_len(table$n_items), labels$items), labels$item)
  attr(panel$bias_effects, "items") <- w[first, colnames(attr(effects, "items")), drop = FALSE]
  panel
}

# The labels, keys and predictors of `newdata`, read as the fit read its own.
new_design <- function(fit, newdata) {
  unnamed <- is.matrix(newdata) && is.null(colnames(newdata))
  if (unnamed && ncol(newdata) == ncol(fit$y)) colnames(newdata) <- colnames(fit$y)
  data <- read_data(newdata, "newdata")
  if (!is.data.frame(data)) stop_arg("newdata", "must be a data frame, not %s.", describe(newdata))
  y <- new_labels(fit, data)
  columns <- new_matrix(
    fit$blueprint, if (is.null(fit$terms)) data[fit$blueprint$columns] else data
  )
  rows <- which(rowSums(!is.na(y)) > 0L)
  if (length(rows) == 0L) stop_arg("newdata", "has no labels.")
  bad <- intersect(rows, columns$incomplete)[1L]
  if (!is.na(bad)) stop_arg("newdata", "lacks a predictor in row %d.", bad)
  key <- function(name) {
    if (!name %in% names(fit$keys)) {
      return(NULL)
    }
    column <- fit$keys[[name]] %||% name
    if (is.null(data[[column]]) || anyNA(data[[column]][rows])) {
      stop_arg("newdata", "needs the column `%s`, with a value beside every label.", column)
    }
    data[[column]][rows]
  }
  terms <- function(arg) term_matrix(fit$keys[[arg]], list(data = data), arg)[rows, , drop = FALSE]
  truth <- if (!is.null(fit$keys$truth)) data[[fit$keys$truth]][rows]
  if (!is.null(truth) && !is.null(fit$scale$levels)) {
    truth <- grade_values(truth, fit$scale, "newdata")
  }
  weights <- fit$call$weights
  keys <- list(item = key("item"), oracle = key("oracle"))
  list(
    y = y[rows, , drop = FALSE], x = columns$x[rows, , drop = FALSE], offset = columns$offset[rows],
    rows = rows, keys = keys, oracles = if (!is.null(keys$oracle)) oracle_names(keys$oracle),
    weights = if (is.language(weights) && all(all.vars(weights) %in% names(data))) {
      read_weights(eval(weights, data, baseenv()), nrow(data))[rows]
    },
    side = attr(y, "side")[rows, , drop = FALSE],
    stated = if ("noise_sd" %in% names(fit$keys)) {
      read_stated(fit$keys$noise_sd %||% "noise_sd", data, y, rows, "newdata")
    },
    z = terms("noise"), w = terms("bias"), arg = "newdata",
    known = if (!all(is.na(truth))) list(truth = truth)
  )
}

# The columns that are named for the fit's oracles, or else the left side of its formula.
new_labels <- function(fit, data) {
  columns <- as.list(data)[intersect(colnames(fit$y), names(data))]
  response <- if (identical(attr(fit$terms, "response"), 1L)) fit$terms[[2L]]
  if (length(columns) == 0L && !is.null(response) && all(all.vars(response) %in% names(data))) {
    y <- blame("newdata", eval(response, data, environment(fit$terms)))
    columns <- if (is.null(dim(y))) {
      setNames(list(y), colnames(fit$y))
    } else {
      as.data.frame(unclass(y), optional = TRUE)
    }
  }
  if (length(columns) == 0L) {
    stop_arg("newdata", "has none of the columns of labels: %s.", listing(colnames(fit$y), "`"))
  }
  if (!is.null(fit$scale$levels)) columns[] <- lapply(columns, grade_values, fit$scale, "newdata")
  if (!is.null(fit$table[["side"]])) {
    return(censored_matrix(columns, "newdata"))
  }
  label_matrix(columns, "newdata", censored = TRUE)
}

# The engine's beliefs about new items with these prior means. An oracle that the fit has not seen
# has the oracles' centre, and is in doubt by their spread.
score_labels <- function(labels, frozen, spec, mean) {
  k <- length(frozen$oracles)
  from <- frozen$from[labels$oracles]
  rows <- c(replace(from, is.na(from), k + 1L), k + 1:2)
  free <- c(TRUE, spec$bias, spec$slope, rep(TRUE, ncol(frozen$theta) - 3L))
  frozen$doubt[k + 1L, ] <- free * exp(2 * frozen$theta[k + 2L, ]) * spec$shrink * (k > 1L)
  frozen$theta[k + 1L, 1:3] <- apply(frozen$theta[seq_len(k), 1:3, drop = FALSE], 2L, median)
  n <- labels$n_items
  found <- .Call(
    C_score_labels, labels, engine_columns(replace(mean, is.na(mean), frozen$marginal[1L])), spec,
    c(frozen[c("knots", "steps", "usual_level_noise", "misfit")], list(
      label_share = replace(frozen$label_share[from], is.na(from), median(frozen$label_share)),
      theta = c(frozen$head, frozen$theta[rows, ], frozen$own), ease = frozen$ease,
      doubt = c(0 * frozen$head, frozen$doubt[rows, ], 0 * frozen$own), marginal = frozen$marginal,
      noise_load = replace(frozen$noise_load[from], is.na(from), 0),
      lift = c(frozen$lift, 0)[c(1L, 1L + rows[seq_along(from)])]
    ))
  )
  c(found, frozen[c("gauge_var", "hard_df", "averaged", "marginal")], list(
    response = rep(NA, n), noise = rep(NA, n), excess = joint_excess(found, labels, frozen, from)
  ))
}
