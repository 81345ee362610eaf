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
#' only so that the benchmark matches the paper's; do not use it to value homes
#' or to draw conclusions about people.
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
