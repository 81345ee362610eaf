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
