# The default method of robust_lm(); src/fit/mixture.h describes it.
fit_mixture <- function(problem) {
  found <- .Call(C_fit_mixture, problem)
  basis <- problem$basis
  names <- colnames(problem$columns)
  if (found$has_rival == 1) {
    warn(paste(
      "A quite different fit is also plausible; its coefficients are in",
      "`fit$alternative`. Check the labels on which the two disagree, or get more."
    ))
  }
  c(linear_parts(basis, found$coef, found$covariance, names), list(
    probability = found$probability, sigma = found$sigma,
    df.residual = found$df, loglik = found$loglik,
    n_parameters = basis$rank + 1 + 3 * found$is_mixture,
    alternative = if (found$has_rival == 1) unmap(basis, found$rival, names),
    iterations = as.integer(found$iterations), converged = found$converged == 1
  ))
}
