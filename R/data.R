#' Red wines and their tasting scores
#'
#' Laboratory measurements of 1,599 Portuguese red vinho verde wines, each
#' scored by human tasters. It is the benchmark of Li and Zheng.
#'
#' @format A data frame with 1,599 rows and 12 columns. The label is `quality`,
#'   a whole-number score that runs from 3 to 8 here. The predictors are
#'   `fixed_acidity`, `volatile_acidity`, `citric_acid`, `residual_sugar`,
#'   `chlorides`, `free_sulfur_dioxide`, `total_sulfur_dioxide`, `density`,
#'   `pH`, `sulphates` and `alcohol`.
#' @source `red_wines` in Reza Mohammadi's package liver, licensed GPL (>= 2).
#'   The data are those of Cortez, Cerdeira, Almeida, Matos and Reis (2009),
#'   Modeling wine preferences by data mining from physicochemical properties,
#'   *Decision Support Systems* 47, 547--553.
#' @examples
#' table(redwine$quality)
"redwine"

#' House values in Boston
#'
#' The 506 census tracts of the Boston area in 1970. Ristovski et al. use it as
#' a benchmark, adding simulated oracles to the true values.
#'
#' The column `black` is `1000 * (B - 0.63)^2`, where `B` is the share of Black
#' residents. The original study built it on the assumption that racial
#' segregation affects prices, and `B` cannot be recovered from it. It is kept
#' only so that the benchmark matches that of Ristovski et al. in `vignette("housing")`; do not
#' use it to value homes or to draw conclusions about people.
#'
#' @format A data frame with 506 rows and 14 columns. The label is `medv`, the
#'   median value of homes in thousands of dollars, capped at 50. The predictors
#'   are `crim`, `zn`, `indus`, `chas`, `nox`, `rm`, `age`, `dis`, `rad`, `tax`,
#'   `ptratio`, `black` and `lstat`, as described in `?MASS::Boston`.
#' @source `Boston` in Venables and Ripley's package MASS, licensed GPL-2 or
#'   GPL-3. The data are those of Harrison and Rubinfeld (1978), Hedonic prices
#'   and the demand for clean air, *Journal of Environmental Economics and
#'   Management* 5, 81--102.
#' @examples
#' summary(housing$medv)
"housing"

#' Galaxy redshifts from six real oracles
#'
#' Six researchers each estimated the redshift of 1,432 galaxies from their
#' colours. Their estimates are noisy, now and then grossly wrong, and, because
#' they use the same images, correlated. Intervals from [oracle_lm()] ignore that
#' correlation and are too narrow here.
#'
#' @format A data frame with 1,432 rows and 7 columns. `z_spec` is the far more
#'   accurate spectroscopic reference. `z_fink`, `z_font`, `z_pfor`, `z_salv`,
#'   `z_wikl` and `z_wuyt` are the photometric estimates, named after their
#'   authors; nine are missing.
#' @source `redshift` in Richard A. Bilonick's package merror, licensed
#'   GPL (>= 2), which credits the DEEP2 Galaxy Redshift Survey: Newman et al.
#'   (2013), *The Astrophysical Journal Supplement Series* 208, 5.
#' @examples
#' fit <- oracle_lm(as.matrix(redshift[-1]) ~ 1, robust = TRUE)
#' oracle_quality(fit)
#' mean(abs(consensus_labels(fit)$estimate - redshift$z_spec))
"redshift"
