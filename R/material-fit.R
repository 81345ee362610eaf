# One material, measured by several laboratories. Each one's replicates are merged into a result,
# the results are screened as lone labels, and src/oracle/material.h combines them.

is_material <- function(fit) !is.null(fit[["material"]])

# Whether the design is of one item. Without `item`, the arguments that describe several items say
# that each row is one.
of_one_material <- function(design, options, learner) {
  plain <- is.null(design[["kind"]]) && identical(colnames(design$x), "(Intercept)") &&
    all(design$offset == 0) && design$arg != "campaign" && is_linear(learner)
  items <- design$keys$item %||% if (is.null(design$keys$oracle)) design$rows
  if (!plain || length(unique(items)) > 1L) {
    return(FALSE)
  }
  for_items <- names(Filter(length, list(
    truth = design$known$truth, cluster = design$keys$cluster, noise = design[["z"]],
    bias = design[["w"]] %||% options$bias, slope = options$slope, groups = options$groups,
    reference = options$reference
  )))
  if (length(items) > 0L && length(for_items) > 0L) {
    stop_arg(for_items[1L], "needs several items, and these labels are all of one.")
  }
  length(for_items) == 0L && length(unique(given_labels(design)$oracle)) > 1L
}

fit_material <- function(design, options, call) {
  design$keys$item <- design$keys$item %||% rep(1L, nrow(design$y))
  table <- oracle_table(design)
  options$range <- options$range %||% c(-Inf, Inf)
  scale <- label_scale(NULL, table, options)
  spec <- engine_spec(options)
  cells <- merge_repeats(scale, table, spec)
  labels <- engine_labels(cells, scale, list(), NULL)
  side <- labels$code %||% (0 * labels$value)
  if (sum(side == 0) < 2L) {
    stop_arg(design$arg, "needs two laboratories whose results are numbers, and not only limits.")
  }
  among <- (cells[["among"]] %||% 1) * !scale$outside
  results <- laboratory_results(table, scale, labels, among)
  results$side <- side
  results$sound <- if (spec$robust) screen_results(results, labels) else 1 + 0 * side
  found <- .Call(C_fit_material, results)
  table$among <- among
  table$clean <- among * by_label(cells, labels$used, results$sound, 0)
  warn_outside(design$rows[table$source[scale$outside]], scale$transform == "log")
  fit <- c(material_parts(found, results, labels, table), list(
    options = options, spec = spec, scale = scale, keys = design$key_names, overlap = TRUE,
    converged = TRUE, iterations = 1L, sigma = NA_real_, method = "one material"
  ))
  every <- .Call(C_fit_material, replace(results, "sound", list(1 + 0 * side)))
  fit$with_flagged <- c(`(Intercept)` = labels$centre + labels$unit * every$value)
  fit$consensus <- item_consensus(scale, fit)
  fit$labels <- flagged_labels(fit, design$rows)
  design[c("x", "offset")] <- list(design$x[1L, , drop = FALSE], 0)
  if (!is.null(design$na.action)) class(design$na.action) <- "omit"
  new_fit(
    fit, design, fit$consensus$estimate, 0, 1L, call, c("oracle_fit", "labelwise_linear"),
    names = table$items
  )
}

# Each laboratory's result `y`, on the engine's scale, with the known part of its `var`, and that of
# a `single` label. A stated uncertainty is the whole of one label's, so replicates average out only
# the part that is their pooled repeatability.
laboratory_results <- function(table, scale, labels, among) {
  own <- replicate_cells(table, replace(label_readings(scale, table), among < 0.5, NA))
  within <- repeat_variances(own, rep(1L, length(own$n)), 1L) / labels$unit^2
  within <- if (is.na(within)) 0 else within
  single <- labels[["stated"]] %||% rep(within, labels$n_oracles)
  known <- (scale[["known_sd"]][labels$oracles] / labels$unit)^2
  single[!is.na(known)] <- known[!is.na(known)]
  n <- labels$repeats %||% 1
  list(
    y = labels$value, var = pmax(single - (1 - 1 / n) * within, single / n), single = single,
    weight = labels$weight
  )
}

# Each result's chance of being sound. Its precision rests on a robust first spread. Results
# that differ by less than their known noise count as tied, and not as a precise pair.
screen_results <- function(results, labels) {
  var <- max(label_spread(results$y)^2 - median(results$var), 0) + results$var
  precision <- results$weight / (var + positive_or(median(var), 1) / 100)
  ones <- matrix(1, length(precision), 1L)
  step <- sqrt(2 * pi * min(results$var))
  label <- if (step > labels$resolution) step * round(results$y / step) else labels$given
  .Call(C_screen_line, list(
    x = ones, columns = ones, y = results$y, label = label,
    precision = precision / mean(precision), resolution = max(step, labels$resolution),
    side = labels$code, prone = 0 + (labels$gross > 0)
  ))$sound
}

# The fields of a fit, from what was `found`. Each laboratory's bias is its distance from the value.
material_parts <- function(found, results, labels, table) {
  unit <- labels$unit
  value <- labels$centre + unit * found$value
  se <- unit * sqrt(found$var)
  k <- match(seq_len(table$n_oracles), labels$oracles)
  n <- tabulate(table$oracle, table$n_oracles)
  variance <- unit^2 * ((found$between + results$single) / results$weight)[k]
  table$variance <- variance[table$oracle]
  measured <- ifelse(results$side == 0, 1, NA)
  own <- ifelse(results$var > 0, results$var * pmax(1 - 2 * found$share, 0) + found$var, NA)
  list(
    coefficients = c(`(Intercept)` = value), vcov_root = matrix(se), rank = 1L,
    null_space = matrix(0, 1L, 0L), df.residual = found$df, n_parameters = 2, table = table,
    latent = data.frame(
      df = found$df, sound = 1, estimate = value, se = se, posterior = value, posterior_se = se,
      mean = value, weight = 1 / se^2, response = value
    ),
    oracles = data.frame(n = n, variance = variance, bias = 0, slope = 1, shared = 0, group = 0L),
    material = list(
      between = unit * sqrt(found$between) * (found$between > 1e-12),
      weight = replace(found$share[k], is.na(k), 0),
      offset = unit * (measured * (results$y - found$value))[k],
      offset_se = unit * (measured * sqrt(own))[k]
    )
  )
}
