# A fit carries the number of its format, and every method reads it through current_fit(). No other
# file knows what an earlier one held.
#
# 1: labelwise 0.1.0, which stored no number.
# 2: fits of several oracles gain `scale`, `curve` and `latent`.
# 3: a `scale` has the class of its family and a curve that of its mean model; `spec` is added.
# 4: `frozen` gains the loads, the biases' joint covariance and the average over the noise. A fit
#    holds its `data`, comparisons their `league`, and a fit with known values its whole `panel`.
#    `curve` becomes `link`, and the table's `groups` become `linked_sets`.
# 5: `link` is the regression's, and `item_link` the items'. `frozen` gains the noise by level. No
#    fit takes logs by itself, so the links hold what brought those back to the mean label.
fit_format <- 5L

current_fit <- function(fit, arg = deparse(substitute(fit))) {
  format <- fit[["format"]] %||% 1L
  if (format > fit_format) {
    stop_arg(arg, "was saved by a later labelwise, in format %d; please upgrade.", format)
  }
  if (format == fit_format) {
    return(fit)
  }
  fit$format <- fit_format
  if (format == 4L) {
    return(if (inherits(fit, "oracle_fit")) fit_from_format_4(fit) else fit)
  }
  fit$data_in_call <- TRUE
  names(fit)[names(fit) == "curve"] <- "link"
  if (!inherits(fit, "oracle_fit")) {
    # Before format 3, a fit with a `range` had the model's covariance.
    return(replace(fit, "sandwich", format == 3L || is.null(fit$link)))
  }
  upgrades <- c(fit_from_format_1, fit_from_format_2, fit_from_format_3, fit_from_format_4)
  upgrade <- function(fit) Reduce(function(fit, step) step(fit), upgrades[format:4L], fit)
  # `panel` held only the fields that known values had overwritten.
  stashed <- fit[["panel"]]
  fit$panel <- NULL
  if (is.null(stashed)) {
    return(upgrade(fit))
  }
  panel <- replace(fit, c(names(stashed), "anchored"), c(stashed, list(NULL)))
  replace(upgrade(fit), "panel", list(upgrade(panel)))
}

# The columns that a fit kept of its data. Before format 4 they are those that its call names now.
fit_data <- function(fit) {
  if (isTRUE(fit[["data_in_call"]])) {
    eval(fit$call[["items"]] %||% fit$call[["data"]], environment(terms(fit)))
  } else {
    fit[["data"]]
  }
}

# What scores new items, which formats 1 and 2 lack.
frozen_part <- function(fit) {
  fit[["frozen"]] %||%
    stop_arg("fit", "was saved by an earlier labelwise; refit it to use `newdata`.")
}

fit_from_format_1 <- function(fit) {
  k <- nrow(fit$oracles)
  fit$options$transform <- "none"
  fit$oracles[c("shared", "group", "bias_error")] <- list(0, 0L, NA_real_)
  fit$oracles$slope_error <- fit$oracles$slope_se
  fit$scale <- list(
    transform = "none", coarse = FALSE, step = numeric(k),
    ends = matrix(c(-Inf, Inf), k, 2L, byrow = TRUE), outside = logical(length(fit$table$value))
  )
  fit$latent <- data.frame(
    df = Inf, mean = unname(fit$fitted.values),
    fit$consensus[c("estimate", "se", "posterior", "posterior_se")]
  )
  fit$table[c("n_items", "n_oracles")] <- list(length(fit$table$items), k)
  fit
}

fit_from_format_2 <- function(fit) {
  class(fit$scale) <- "number_scale"
  fit$spec <- fit$options
  for (part in intersect(c("oracles", "anchored"), names(Filter(Negate(is.null), fit)))) {
    fit[[part]]$offset_error <- if (fit$options$slope) NA_real_ else fit[[part]]$bias_error
    # The interval of an sd took the slope's doubt from a column of its own.
    own <- fit[[part]]
    more <- (2 * own$variance / own$slope)^2 * (own$slope_se^2 - own$slope_error^2)
    fit[[part]]$variance_se <- sqrt(pmax(own$variance_se^2 + more, 0))
  }
  fit$oracles$information <- fit$oracles$slope^2 / fit$oracles$variance
  fit$latent$sound <- ifelse(is.na(fit$latent$estimate), NA, 1)
  fit$notes <- c(
    if (isTRUE(fit$mean_share > 0)) {
      sprintf("The plain mean makes up %.0f%% of the consensus.", 100 * fit$mean_share)
    },
    if (any(is.finite(fit$latent$df))) "Items differ in difficulty; their intervals allow for it."
  )
  curve_from_format_2(fit)
}

# Formats 1 and 2 stored each kernel's curve in its own way, and without a class.
curve_from_format_2 <- function(fit) {
  old <- fitted_curve(fit)
  if (!is.null(old$predictor)) {
    class(fit$learner) <- "learner_curve"
  } else if (!is.null(old$logs)) {
    names(fit$learner)[names(old) == "to_features"] <- "explained"
    class(fit$learner) <- c("matern_kernel", "gp_curve")
  } else if (!is.null(old)) {
    root <- suppressWarnings(chol(old$reduction / old$amplitude, pivot = TRUE, tol = 0))
    root <- root[seq_len(attr(root, "rank")), order(attr(root, "pivot")), drop = FALSE]
    fit$kernel <- structure(c(old[c("columns", "means", "spreads", "bandwidth", "anchors")], list(
      centre = old$shift + old$scale * old$centre, unit = old$scale * sqrt(old$amplitude),
      weights = drop(old$weights) / sqrt(old$amplitude), explained = t(root)
    )), class = c("gaussian_kernel", "gp_curve"))
  }
  fit
}

fit_from_format_3 <- function(fit) {
  fit$spec$assigned <- FALSE
  fit$table$linked_sets <- fit$table$groups
  fit$scale$averaged <- NULL
  if (!is.null(fit[["frozen"]])) {
    k <- length(fit$frozen$oracles)
    fit$frozen[c("noise_load", "carries", "load_weight")] <- list(numeric(k))
    fit$frozen$averaged <- c(1, Inf)
  }
  if (!is.null(fit[["suspects"]])) {
    fit$notes <- c(fit$notes, sprintf("May be copies of each other: %s.", listing(fit$suspects)))
  }
  if (inherits(fit$scale, "comparison_scale")) {
    first <- fit$table$sign > 0L
    pairs <- c(fit$table$item[first], fit$table$item[fit$table$partner[first]])
    fit$table$part <- item_parts(pairs, sum(first), fit$table$n_items)
    fit$league <- list(
      root = matrix(0, nrow(fit$latent), 1L), own = fit$latent$se^2, lean = c(0, Inf),
      panel = list(
        share = 1, margin = fit$scale$cuts[2L], slope = 1, slope_var = 0, lean_var = 0, guessed = 0
      )
    )
  }
  if (inherits(fit[["learner"]], "matern_kernel")) {
    fit$learner$components <- 0L
    class(fit$learner) <- c("stored_matern", class(fit$learner))
  }
  fit
}

# Before format 4, the Matern kernel did not draw in the columns' tails.
#' @export
curve_points.stored_matern <- function(kernel, x) kernel_points(x, kernel)

fit_from_format_4 <- function(fit) {
  if (!is.null(fit[["panel"]])) fit$panel <- current_fit(fit$panel)
  fit$spec$levelled <- FALSE
  names(fit$options)[names(fit$options) == "general"] <- "extended"
  if (!is.null(fit[["frozen"]])) {
    names(fit$frozen)[names(fit$frozen) == "seasoned"] <- "load_weight"
    fit$frozen[c("knots", "steps", "usual_level_noise", "misfit")] <- 0
    fit$frozen$label_share <- 0 * fit$frozen$oracles
  }
  if (!is.null(fit$scale[["cuts"]])) {
    return(fit)
  }
  # A link that first multiplies a true value by `rise`, and then adds `shift`.
  moved <- function(link, shift, rise = 1) {
    if (shift == 0 && rise == 1) {
      return(link[c("truth", "value", "ends")])
    }
    link <- link %||% list(truth = -1:1 * 1e3, value = -1:1 * 1e3, ends = c(-Inf, Inf))
    c(list(truth = (link$truth - shift) / rise), link[c("value", "ends")])
  }
  old <- lapply(c(items = "to_mean", mean = "over_items", flat = "flattens"), function(name) {
    fit$scale[[name]] %||% 0
  })
  link <- fit[["link"]]
  fit[c("item_link", "link", "rival")] <- list(
    moved(link, old$items),
    moved(link[["over_items"]] %||% link, old$items + old$mean, 1 - old$flat), NULL
  )
  # Where zeros were among the labels, a lower limit below the least positive one was 0.
  if (!is.null(fit$latent[["nonzero"]]) && is.null(fit$known)) fit$scale$least <- fit$scale$limit
  fit
}
