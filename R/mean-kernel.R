# The mean model of oracle_gp(): the paper's Gaussian kernel. See engine.R.
kernel_mean <- function(design, kernel) {
  function(labels) {
    x <- design$x[labels$rows, , drop = FALSE]
    rank <- kernel_rank(kernel$rank, nrow(x))
    if (nrow(x) < 3L) {
      stop_arg(design$arg, "has %s; a curve needs three.", counted(nrow(x), "labelled item"))
    }
    scaling <- kernel_scaling(x, kernel$standardise, design$arg)
    offset <- design$offset[labels$rows]
    columns <- engine_columns((offset - median(offset)) / labels$unit)
    given <- list(
      points = kernel_points(x, scaling), rank = rank, bandwidth = kernel$bandwidth,
      amplitude = 1 / (kernel$lambda * labels$unit^2)
    )
    list(
      fit = function(settings) {
        fit <- function(labels, settings) .Call(C_fit_kernel, labels, columns, settings, given)
        lone <- labels$n_oracles == 1L && !labels$overlap && is.null(labels$low)
        if (settings$robust && lone) fit_lone_curve(
          design, labels, settings, fit
        ) else fit(labels, settings)
      },
      parts = function(found) {
        units <- list(scale = labels$unit, shift = labels$centre - median(offset))
        fitted <- c(found$kernel, scaling, units)
        list(
          kernel = fitted, bandwidth = fitted$bandwidth,
          lambda = 1 / (fitted$amplitude * labels$unit^2), rank = nrow(fitted$anchors),
          df.residual = nrow(x) - fitted$df,
          n_parameters = 1L + is.na(kernel$bandwidth) + is.na(kernel$lambda)
        )
      }
    )
  }
}

# Nothing else vouches for a lone oracle's labels, and a curve could settle on one hump of them.
# So robust_lm()'s mixture judges them, about a line and then about the curve.
fit_lone_curve <- function(design, labels, settings, fit) {
  judged <- first_fit(design, labels)
  for (round in 1:3) {
    kept <- replace(labels, "weight", list(labels$weight * ifelse(judged$clean < 0.5, 1e-6, 1)))
    # A label that is left out still must not sway the start.
    kept$value <- ifelse(judged$clean < 0.5, judged$mean, labels$value)
    found <- fit(kept, replace(settings, "robust", FALSE))
    last <- judged
    judged <- fit_about(labels, found$mean, NULL, settings)
    if (identical(judged$clean < 0.5, last$clean < 0.5)) break
  }
  sound <- judged$clean >= 0.5
  found$var <- found$var * length(sound) / max(sum(sound), 1)
  found$loglik <- judged$loglik
  taken <- c("clean", "rate", "response", "label_var", "theta")
  replace(found, taken, judged[taken])
}

kernel_scaling <- function(x, standardise, arg) {
  means <- colMeans(x)
  spreads <- apply(x, 2L, sd)
  columns <- which(spreads > 1e-12 * abs(means))
  if (length(columns) == 0L) {
    stop_arg(arg, "has no predictor that varies; for a consensus use oracle_lm().")
  }
  list(
    columns = columns, means = means[columns], spreads = if (standardise) spreads[columns] else 1
  )
}

kernel_rank <- function(rank, n) {
  rank <- min(rank %||% if (n <= 2000) n else 400, n)
  if (rank > 5000) {
    stop_arg(
      "rank", "asks for a kernel of rank %d, past the limit of 5,000; try `rank = 400`.", rank
    )
  }
  if (rank * as.double(n) > 2.5e8) {
    stop_arg(
      "rank", "of %d on %s would need over 2 GB; use `rank = %d` or fewer items.",
      rank, counted(n, "item"), max(2.5e8 %/% n, 1)
    )
  }
  rank
}

# Eq. 25, and its standard error.
kernel_at <- function(kernel, x, se) {
  found <- .Call(C_kernel_values, kernel_points(x, kernel), kernel, se)
  list(
    value = kernel$shift + kernel$scale * (kernel$centre + found$value),
    se = if (se) kernel$scale * sqrt(pmax(kernel$amplitude - found$reduction, 0))
  )
}
