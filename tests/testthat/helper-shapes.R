# The sweep's regressions on true values of real shapes. The oracles are simulated.

# From a normal score, of which the predictors explain half, to the true value.
value_shapes <- list(
  normal = function(z) 50 + 10 * z,
  long_tail = function(z) exp(3 + z),
  humps = function(z) ifelse(z > 0.5, 80, 20) + 3 * z,
  zeros = function(z) 30 * pmax(z, 0)^1.5,
  counts = function(z) qnbinom(pnorm(z), size = 1, mu = 6)
)

# Each gives a long table of labels, from the true values `t` and their regression's `fitted` ones.
shape_panels <- local({
  panel <- function(t, sd) {
    k <- ncol(sd)
    data.frame(item = seq_along(t), oracle = c(col(sd)), label = t + c(sd) * rnorm(length(t) * k))
  }
  even <- function(t, shares) outer(rep(sd(t), length(t)), shares)
  list(
    alike = function(t, fitted) panel(t, even(t, rep(0.3, 3))),
    unequal = function(t, fitted) panel(t, even(t, c(0.1, 0.3, 0.9))),
    growing = function(t, fitted) panel(t, outer(0.03 * sd(t) + 0.15 * abs(t), c(0.7, 1, 1.4))),
    replicates = function(t, fitted) {
      once <- panel(t, even(t, rep(0.25, 3)))
      thrice <- rbind(once, once, once)
      replace(thrice, "label", list(thrice$label + 0.15 * sd(t) * rnorm(nrow(thrice))))
    },
    model = function(t, fitted) {
      people <- panel(t, even(t, rep(0.3, 2)))
      rbind(people, data.frame(item = seq_along(t), oracle = 3L, label = fitted))
    }
  )
})

# The errors of the fitted line, and of `lm()` on the items' means. The true line is that of `lm()`
# on the true values of the whole population.
run_shapes <- function(study) {
  draw <- function(n) {
    data <- data.frame(a = rnorm(n), b = runif(n, -1, 1))
    score <- 0.6 * data$a + 0.65 * data$b + rnorm(n, sd = sqrt(0.5))
    replace(data, "t", list(value_shapes[[study$shape]](score)))
  }
  items <- draw(study$items)
  line <- predict(lm(t ~ a + b, draw(5000)), items)
  labels <- shape_panels[[study$panel]](items$t, line)
  fit <- oracle_fit(
    label ~ a + b, cbind(labels, items[labels$item, ]), item = "item", oracle = "oracle"
  )
  band <- predict(fit, items, interval = "confidence")
  plain <- fitted(lm(tapply(labels$label, labels$item, mean) ~ a + b, items))
  # A model's labels are the true line itself, which no fit could know.
  if (study$panel == "model") plain <- fitted(lm(t ~ a + b, items))
  data.frame(
    error = band[, "fit"] - line, plain = plain - line, restarted = isTRUE(fit$restarted),
    covered = band[, "lwr"] <= line & line <= band[, "upr"], converged = fit$converged
  )
}
