# Real regression problems, each a data frame whose label is `y`. The method's
# constants were chosen on the first nine; the others were held out.

problem <- function(data, label, drop = NULL) {
  data <- droplevels(na.omit(as.data.frame(data)[setdiff(names(data), drop)]))
  names(data)[names(data) == label] <- "y"
  data
}

ames <- modeldata::ames[c(
  "Sale_Price", "Lot_Area", "Gr_Liv_Area", "Year_Built", "Total_Bsmt_SF", "Garage_Area",
  "Bldg_Type", "Central_Air", "Fireplaces", "Wood_Deck_SF"
)]
data_sets <- list(
  `red wine` = problem(redwine, "quality"),
  housing = problem(housing, "medv"),
  concrete = problem(modeldata::concrete, "compressive_strength"),
  `auto (factor)` = problem(transform(ISLR::Auto, origin = factor(origin)), "mpg", "name"),
  `college (heavy tails)` = problem(ISLR::College, "Grad.Rate"),
  `wage (factors)` = problem(ISLR::Wage, "logwage", c("wage", "region")),
  `ames (both)` = problem(ames, "Sale_Price"),
  `cpus (heavy tails)` = problem(MASS::cpus, "perf", c("name", "estperf")),
  quakes = problem(datasets::quakes, "mag"),
  `car seats (factors)` = problem(ISLR::Carseats, "Sales"),
  `credit (factors)` = problem(ISLR::Credit, "Balance", "ID"),
  `sacramento (both)` = problem(modeldata::Sacramento, "price", c("city", "zip")),
  `biomass (heavy tails)` = problem(modeldata::biomass, "HHV", c("sample", "dataset")),
  `NOx emissions` = problem(robustbase::NOxEmissions, "LNOx", "julday")
)
