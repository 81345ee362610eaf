# Each method, with how far it may lie from lm()'s, relatively. A sandwich is itself noisy.
method <- function(read, within = 0.02) list(read = read, within = within)
new_rows <- data.frame(g = factor(c(1, 2, 2)), x = -1:1)
lm_methods <- list(
  coef = method(coef, 0.03), fitted = method(\(fit) sort(fitted(fit))),
  residuals = method(\(fit) sort(residuals(fit))), sigma = method(sigma, 0.03), nobs = method(nobs),
  r_squared = method(\(fit) unlist(summary(fit)[c("r.squared", "adj.r.squared")]), 0.03),
  names = method(\(fit) lengths(list(variable.names(fit), case.names(fit), labels(fit)))),
  deviance = method(deviance, 0.06), matrix = method(\(fit) colSums(model.matrix(fit))),
  leverage = method(\(fit) sort(hatvalues(fit)), 0.05),
  standardised = method(\(fit) sort(rstandard(fit)), 0.03),
  cook = method(\(fit) sort(cooks.distance(fit)), 0.2),
  simulate = method(\(fit) sd(as.matrix(simulate(fit, 20))), 0.05),
  terms = method(\(fit) predict(fit, new_rows, type = "terms")),
  prediction = method(\(fit) predict(fit, new_rows, interval = "prediction"), 0.05),
  se_fit = method(\(fit) predict(fit, new_rows, se.fit = TRUE)$se.fit, 0.25),
  vcov = method(\(fit) sqrt(diag(vcov(fit))), 0.25),
  confint = method(\(fit) confint(fit) %*% c(-1, 1), 0.25),
  t = method(\(fit) coef(summary(fit))[, "t value"], 0.25),
  anova = method(\(fit) 1 + sqrt(anova(fit)[1L, "F value"]), 0.25),
  nested = method(\(fit) 1 + sqrt(anova(update(fit, . ~ . - g), fit)[2L, "F"]), 0.25),
  drop1 = method(\(fit) 1 + sqrt(drop1(fit, test = "F")["g", "F value"]), 0.25),
  aic = method(\(fit) AIC(update(fit, . ~ . - x)) - AIC(fit), 0.1),
  step = method(\(fit) length(coef(step(fit, trace = 0))))
)

test_that("on clean normal data, every method of every line agrees with lm()'s or refuses", {
  set.seed(1)
  designs <- list(
    blocks = data.frame(g = gl(2, 1, 400), x = rep(qnorm(ppoints(200)), each = 2)),
    lopsided = data.frame(g = factor(rep(1:3, c(250, 90, 60))), x = rnorm(400) + (1:400 > 250))
  )
  for (data in designs) {
    data <- transform(data, y = x + 0.7 * (g == 2) + rnorm(400), e = rnorm(400, sd = 0.05))
    data <- transform(data, id = 1:400, known = ifelse(1:400 %% 3 == 0, y, NA))
    long <- rbind(transform(data, y = y + e, by = "a"), transform(data, y = y - e, by = "b"))
    formula <- y ~ g + x
    wide <- cbind(y + e, y - e) ~ g + x
    fits <- list(
      robust = robust_lm(formula, data), clustered = robust_lm(formula, data, cluster = "id"),
      ranged = robust_lm(formula, data, range = c(-9, 9)), one = oracle_fit(formula, data),
      wide = oracle_fit(wide, data), long = oracle_fit(formula, long, item = "id", oracle = "by"),
      known = oracle_fit(wide, data, truth = "known"), paper = oracle_lm(wide, data),
      loop = active_lm(~ g + x, data, \(rows) data$y[rows], 400, batch_size = 200)
    )
    plain <- lm(formula, data)
    refused <- character()
    for (name in names(lm_methods)) {
      read <- lm_methods[[name]]$read
      # update() and step() look for the data where they are called.
      if (!isNamespace(environment(read))) environment(read) <- environment()
      expected <- c(read(plain))
      for (kind in setdiff(names(fits), if (name == "r_squared") "loop")) {
        found <- tryCatch(c(read(fits[[kind]])), labelwise_error = \(e) NULL)
        if (is.null(found)) refused <- c(refused, paste(name, kind))
        expect_equal(
          unname(found %||% expected), unname(expected), tolerance = lm_methods[[name]]$within,
          info = paste(name, kind)
        )
      }
    }
    expect_setequal(refused, c(
      paste("terms", names(fits)), paste("step", c("clustered", "known", "loop"))
    ))
  }
})
