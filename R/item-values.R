# The items' values, from the engine's scale to the user's units.

# One row per item, on the model's scale: the `estimate` from its own labels, and its
# `posterior`. `sound` is the chance that not all its labels are gross errors.
item_values <- function(found, labels, table) {
  at <- match(seq_along(table$items), labels$items)
  known <- if (labels$overlap) 1 else NA
  # An item's hardness is known with these degrees of freedom, and its posterior is Student's t.
  df <- found$hard_df + found$scatter_df
  # Labels that only order the items keep the pull to the mean, which no bias moves.
  excess <- found$excess *
    if (labels$measured) 1 else pmax(1 - found$estimate_var / found$marginal[2L], 0)^2
  se <- function(value, var, own) {
    gauge <- found$gauge_var[1L] + found$gauge_var[2L] * value^2
    var <- pmax(var + excess, var / 2) * (1 + own * (found$averaged[1L] - 1))
    known * labels$unit * sqrt(var * (1 + own / (df - 1)) + gauge)[at]
  }
  own <- pmin(found$posterior_var / found$estimate_var, 1, na.rm = TRUE)
  # Labels that only order the items are regressed through a working response, as in glm().
  working <- if (!labels$measured) list(response = found$response[at], noise = found$noise[at])
  list2DF(c(working, lapply(found[["beliefs"]], `[`, at), list(
    df = replace(1 / (1 / df + 1 / found$averaged[2L])[at], is.na(at), Inf),
    hardness = exp(found$hardness[at]),
    sound = pmin(item_sums(found$clean, labels), 1)[at],
    estimate = labels$centre + labels$unit * found$estimate[at],
    se = se(found$estimate, found$estimate_var, 1),
    posterior = known * (labels$centre + labels$unit * found$posterior[at]),
    posterior_se = se(found$posterior, found$posterior_var, own)
  )))
}

# The items' `estimate` and `se` as mean labels on the model's scale, from the columns `value` and
# `se` of their true values. An unbiased estimate stays so, and a posterior mean stays a mean.
mean_labels <- function(fit, value, se) {
  latent <- fit$latent
  link <- fit[["item_link"]]
  found <- link_moments(latent[[value]], latent[[se]], link)
  mean <- if (value == "posterior") found$mean else along_link(latent[[value]], link)
  list(estimate = freed(mean, latent[[value]], latent), se = freed(found$sd, latent[[se]], latent))
}

# On logs, the standard errors in the user's units are to first order.
#' @export
item_consensus.number_scale <- function(scale, fit) {
  back <- function(value, se) {
    found <- mean_labels(fit, value, se)
    mean <- from_model_scale(found$estimate, scale)
    list(mean, found$se * if (scale$transform == "log") mean else 1)
  }
  estimate <- back("estimate", "se")
  if (!fit$overlap && any(is.finite(scale$ends))) estimate[[1L]] <- lone_labels(fit)
  posterior <- back("posterior", "posterior_se")
  list2DF(list(
    item = fit$table$items, estimate = estimate[[1L]], se = estimate[[2L]],
    n = tabulate(fit$table$item, nrow(fit$latent)), posterior = posterior[[1L]],
    posterior_se = posterior[[2L]]
  ))
}

# Where no item has two labels, its label is its value, and not what the link would expect of it.
lone_labels <- function(fit) {
  table <- fit$table
  own <- true_scale_labels(fit)
  # On logs, a zero has no reading.
  own <- item_sums(replace(own, is.na(own), -1e300), table) / tabulate(table$item, table$n_items)
  value <- from_model_scale(own, fit$scale)
  freed(clamp(value, range(fit$scale$ends)), value, fit$latent) + 0 * fit$latent$estimate
}
