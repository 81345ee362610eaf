# The last step of a fit to numbers: the regression of the items' values (src/fit/regress.h).

# The paper's models are their own fixed point, unless gross errors let items lie far out.
regresses_last <- function(problem) {
  spec <- problem$spec
  robust_line <- spec$robust && inherits(problem$model, "linear_mean")
  problem$labels$measured && (spec$assigned || robust_line)
}

# The `model` and what is `found`, after that step. `values` has each item's `estimate` and `se` on
# the model's scale, in the sense that the regression takes them.
regress_items <- function(problem, found, values) {
  labels <- problem$labels
  model <- problem$model
  y <- (values$estimate[labels$items] - labels$centre) / labels$unit
  var <- if (labels$overlap) (values$se[labels$items] / labels$unit)^2 else found$estimate_var
  sound <- pmin(item_sums(found$clean, labels), 1)
  # A model's error follows the predictors, so its label gives way to any other.
  seeing <- 1 - (labels[["modelled"]] %||% numeric(labels$n_oracles))[labels$oracle] + 1e-6
  several <- tabulate(labels$item) > 1L
  kept <- corrected_mean(labels, found, found$clean * seeing + 1e-100)
  kept[!is.finite(kept)] <- y[!is.finite(kept)]
  y <- y + pmin(item_sums(pmax(1 - seeing, 0), labels), several) * (kept - y)
  # An item's own labels may leave open which of them are the gross errors, and its estimate then
  # leans to the middle. Where the regression reads them otherwise, the item counts for little.
  # The paper's model takes the regression's reading.
  disputed <- pmin(item_sums(1 - found$clean, labels), several)
  if (!problem$spec$assigned) y <- y + disputed * (kept - y)
  own <- usual_variances(labels, found, sound, y)
  usual <- own$usual + disputed * (5 * (kept - y))^2
  var <- var * (1 - disputed * pmax(1 - own$own / found$estimate_var, 0))
  if (labels$overlap) usual <- usual * median(var / found$estimate_var)
  open <- problem$scale$declared || !is.null(labels[["limited"]])
  ends <- if (open) censored_items(labels, found, sound)
  at_end <- which(ends$side != 0)
  y[at_end] <- ends$limit[at_end]
  columns <- regression_columns(model)
  regress <- function(y, sound, chance = NULL) {
    .Call(
      C_regress_items,
      c(columns[c("x", "constant", "ridge")], list(
        y = y - columns$offset, side = ends$side, limit = y - columns$offset, sound = sound,
        chance = chance, sway = found[["sway"]], var = replace(var, at_end, usual[at_end]),
        usual_var = usual, sandwich = problem$spec$robust,
        model_var = if (labels$overlap) found$model_var else NaN, resolution = 1e-6, tol = 0,
        max_iter = 0L
      )),
      c(labels[c("item", "oracle", "n_items", "n_oracles", "unseen")], list(
        value = found$bias_weight, slope = found$slope, biases = joint_doubt(found),
        trust = if (!is.null(labels$trust) || labels$reference > 0L) found$share
      ))
    )
  }
  chance <- found[["sound"]]
  line <- regress(y, sound * (found[["heeded"]] %||% 1) / pmax(chance %||% 1, 1e-300), chance)
  if (inherits(model, "linear_mean") && problem$spec$robust) {
    pull <- corrected_mean(labels, found, seeing) - kept
    whole <- y + replace(pull, c(at_end, which(!is.finite(pull))), 0)
    found$with_flagged <- regress(whole, 1 + 0 * y)$coef
    found$alternative <- if (!is.null(found[["other"]])) regress(y, found$other)$coef
  }
  taken <- c("coef", "model_var", "worth", "weight")
  found[taken] <- line[taken]
  found$bias_covariance <- line$bias_covariance + found$gauge_var[2L] * tcrossprod(line$coef) +
    found$gauge_var[1L] * tcrossprod(columns$constant)
  found$covariance <- line$covariance + found$bias_covariance
  found$mean <- columns$offset + linear_values(columns$x, line$coef)
  found$response <- found$mean + line$residual
  found$noise <- 1 / (line$weight + 1e-9 * max(line$weight))
  found$var_se[1L] <- max(found$var_se[1L], found$model_var * sqrt(2 / labels$n_items))
  if (labels$overlap) mean_refit(model, found, var) else list(model = model, found = found)
}

# The mean of each item's corrected labels, by their precisions times `weight`.
corrected_mean <- function(labels, found, weight) {
  slope <- found$slope[labels$oracle]
  weight <- weight * slope / found$label_var
  item_sums(weight * (labels$value - found$label_bias), labels) / item_sums(weight * slope, labels)
}

# The variance of each item's value `y`: its `own`, and the `usual` one of an item of average
# hardness and level. The latter includes the chance that its several labels are all gross errors.
usual_variances <- function(labels, found, sound, y) {
  slope <- found$slope[labels$oracle]
  own <- (sound + 1e-12) / item_sums((found$clean + 1e-12) * slope^2 / found$label_var, labels)
  wrong <- exp(item_sums(log(pmax(1 - found$clean, 1e-300)), labels)) * (tabulate(labels$item) > 1L)
  usual <- found$mean_hardness / exp(found$hardness) * own + wrong * (y - found$prior_mean)^2
  list(own = own, usual = pmin(usual, 1e100))
}

# An item is censored if all its sound labels lie at one end, which is its `side`. Its value then
# lies beyond the `limit` at which that would happen half the time. NULL if none is.
censored_items <- function(labels, found, sound) {
  if (is.null(labels$code)) {
    return(NULL)
  }
  clean <- found$clean + 1e-9
  count <- item_sums(clean, labels)
  side <- item_sums(clean * labels$code, labels)
  side <- sign(side) * (count - abs(side) < sound / 2)
  average <- function(x) item_sums(clean * x, labels) / count
  slope <- pmax(average(found$slope[labels$oracle]), 0.25)
  beyond <- sqrt(average(found$label_var)) * qnorm(0.5^(1 / pmax(count, 1)))
  limit <- (average(labels$value - found$bias[labels$oracle]) + side * beyond) / slope
  if (any(side != 0)) list(side = side, limit = limit)
}
