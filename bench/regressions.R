# Real regressions, and ways to make a fifth of their labels wrong. Every third one is reported
# apart.
regression <- function(package, name, formula) {
  found <- new.env()
  utils::data(list = name, package = package, envir = found)
  data <- na.omit(model.frame(formula, as.data.frame(found[[name]])))
  x <- model.matrix(attr(data, "terms"), data)
  list(x = x[, qr(x)$pivot[seq_len(qr(x)$rank)][-1L], drop = FALSE], y = as.double(data[[1L]]))
}

regressions <- list(
  DNase = regression("datasets", "DNase", density ~ conc),
  quakes = regression("datasets", "quakes", depth ~ .),
  airquality = regression("datasets", "airquality", Ozone ~ Solar.R + Wind + Temp),
  Insurance = regression("MASS", "Insurance", Claims ~ Holders),
  Glass = regression("mlbench", "Glass", Mg ~ RI + Na + Al + Si + K),
  Puromycin = regression("datasets", "Puromycin", rate ~ .),
  concrete = regression("modeldata", "concrete", compressive_strength ~ .),
  crime = regression("MASS", "Boston", crim ~ .),
  Indometh = regression("datasets", "Indometh", conc ~ time),
  cpus = regression("MASS", "cpus", perf ~ syct + mmin + mmax + cach),
  Theoph = regression("datasets", "Theoph", conc ~ Time + Dose),
  Soybean = regression("nlme", "Soybean", weight ~ Time + Variety),
  mtcars = regression("datasets", "mtcars", mpg ~ wt + hp + qsec),
  housing = regression("MASS", "Boston", medv ~ .),
  epil = regression("MASS", "epil", y ~ base + age + trt),
  faithful = regression("datasets", "faithful", eruptions ~ waiting),
  geyser = regression("MASS", "geyser", duration ~ waiting),
  mcycle = regression("MASS", "mcycle", accel ~ times),
  ChickWeight = regression("datasets", "ChickWeight", weight ~ Time + Diet),
  quine = regression("MASS", "quine", Days ~ .),
  Sacramento = regression("modeldata", "Sacramento", price ~ beds + baths + sqft),
  cars = regression("datasets", "cars", dist ~ speed),
  swiss = regression("datasets", "swiss", Fertility ~ .),
  GAGurine = regression("MASS", "GAGurine", GAG ~ Age),
  biomass = regression("modeldata", "biomass", HHV ~ carbon + hydrogen + oxygen + nitrogen),
  warpbreaks = regression("datasets", "warpbreaks", breaks ~ .),
  Cars93 = regression("MASS", "Cars93", Price ~ Horsepower + Weight + MPG.city),
  insulin = regression("mlbench", "PimaIndiansDiabetes", insulin ~ glucose + mass + age + triceps),
  Orthodont = regression("nlme", "Orthodont", distance ~ age + Sex),
  Servo = regression("mlbench", "Servo", Class ~ .),
  BodyWeight = regression("nlme", "BodyWeight", weight ~ Time + Diet),
  Wafer = regression("nlme", "Wafer", current ~ voltage),
  birthwt = regression("MASS", "birthwt", bwt ~ age + lwt + smoke + ht + ui),
  iris = regression("datasets", "iris", Petal.Length ~ Sepal.Width),
  Remifentanil = regression("nlme", "Remifentanil", conc ~ Time + Rate + Age),
  car_prices = regression("modeldata", "car_prices", Price ~ Mileage + Cylinder + Doors + Leather)
)

# Each gets the labels that go wrong, and all the labels.
spoilers <- list(
  none = function(y, all) y,
  `one-sided` = function(y, all) y + 10 * sd(all) * rexp(length(y)),
  `two-sided` = function(y, all) y + 10 * sd(all) * rnorm(length(y)),
  sentinel = function(y, all) rep(10^ceiling(log10(max(abs(all))) + 0.3) - 1, length(y)),
  decimals = function(y, all) y * sample(c(10, 0.1), length(y), TRUE, c(0.7, 0.3))
)

# Five folds: the training `x` and spoilt `y`, and `error(coef)`, the squared test errors' sum.
folds <- function(data, spoil) {
  fold <- sample(rep_len(1:5, length(data$y)))
  lapply(1:5, function(k) {
    clean <- y <- data$y[fold != k]
    wrong <- sample(length(y), length(y) / 5)
    y[wrong] <- spoil(y[wrong], clean)
    test <- cbind(1, data$x[fold == k, , drop = FALSE])
    list(
      x = data$x[fold != k, , drop = FALSE], y = y, clean = clean,
      error = function(coef) sum((data$y[fold == k] - test %*% replace(coef, is.na(coef), 0))^2)
    )
  })
}
