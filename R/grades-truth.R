# Grades with known true values.

# The known items move the true cuts, make the consensus more or less sharp, and weigh the
# two classes again: an ordered probit regression, whose normal priors are centred on what the panel
# alone says.
#' @export
calibrate_items.grade_scale <- function(scale, fit, at) {
  known <- fit$table$known
  latent <- fit$latent[at, ]
  # Only the two cuts about its own grade matter to a known item.
  cuts <- length(scale$true)
  beside <- outer(match(known$truth[at], scale$values), 1:0, "-")
  open <- beside < 1L | beside > cuts
  # Many cuts move along a line through a few of them.
  knots <- min(cuts, 9L)
  spread <- sqrt(var(c(fit$latent$estimate, 0), na.rm = TRUE) + scale$doubt^2)
  moved <- function(by) {
    own <- if (knots < cuts) approx(by[-(1:3)], n = cuts)$y else by[-(1:3)]
    shift <- spread * (by[2L] + own / 2)
    if (!is.null(scale[["classes"]])) {
      scale$classes$weight <- plogis(qlogis(0.99 * scale$classes$weight) + 2 * by[3L])
    }
    replace(scale, c("blur", "true"), list(exp(by[1L]), sort(scale$true + shift)))
  }
  loss <- function(by) {
    scale <- moved(by)
    scale$true <- matrix(scale$true[clamp(beside, c(1L, cuts))], ncol = 2L)
    above <- replace(averaged_chances(scale, latent), open, (beside < 1L)[open])
    chance <- above[, 1L] - above[, 2L]
    sum(by^2) / 2 - sum(log(chance + 1e-4) * known$weight[at]) / mean(known$weight[at])
  }
  best <- optim(numeric(3L + knots), loss, method = "BFGS")
  fit$scale <- replace(moved(best$par), "bounds", list(range(scale$values)))
  consensus <- item_consensus(fit$scale, fit)
  alone <- averaged_chances(fit$scale, latent)
  list(
    scale = fit$scale, consensus = consensus, left_out = expected_value(scale$values, alone),
    base = fit
  )
}
