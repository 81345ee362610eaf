# A fit that took logs by itself once averaged in a second fit, and allowed for each item's variance
# and zeros. Its limits and chances, and its scores of new items, are now near what they were.
expect_near_then <- function(now, then) {
  values <- intersect(c("estimate", "posterior", "low", "high"), names(then))
  expect_equal(now[values], then[values], tolerance = 0.05)
  expect_equal(now[c("se", "posterior_se")], then[c("se", "posterior_se")], tolerance = 0.08)
  expect_true(all(now$low <= now$estimate & now$estimate <= now$high, na.rm = TRUE))
  expect_lt(max(abs(now[["p_above"]] - then[["p_above"]]), 0), 0.05)
}

for (format in 1:4) {
  test_that(sprintf("fits saved in format %d give the results that they gave then", format), {
    saved <- readRDS(test_path("fixtures", sprintf("fits-%d.rds", format)))
    for (name in names(saved$fits)) {
      fit <- saved$fits[[name]]
      then <- saved$results[[name]]
      expect_equal(fit[["format"]] %||% 1L, format)
      predicted <- quietly(predict(fit, saved$data, interval = "prediction"))
      now <- current_fit(fit)
      took_logs <- isTRUE(fit$scale$to_mean != 0) || !is.null(fit[["rival"]])
      expect_as_then <- if (took_logs) expect_near_then else expect_equal
      # Limits for a lone label now reach the ends, where they were those of a mean label.
      if (format < 4 && !is.null(now$link) && !isTRUE(now$overlap) && is.null(now$known)) {
        reading <- quietly(predict(fit, saved$data, interval = "prediction", type = "link"))
        expect_equal(predicted[, -1], clamp(reading[, -1], now$link$ends))
        predicted[, -1] <- in_user_units(reading[, -1], now)$value
      }
      expect_equal(predicted, then$predicted)
      expect_equal(label_errors(fit)[names(then$errors)], then$errors)
      known <- names(Filter(Negate(is.na), then$glance))
      expect_equal(glance(fit)[known], then$glance[known])
      then$simulated[] <- lapply(then$simulated, as_given, fit$scale)
      expect_equal(simulate(fit, seed = 1), then$simulated, ignore_attr = "seed")
      if (inherits(fit, "oracle_fit")) {
        expect_equal(oracle_quality(fit)[names(then$quality)], then$quality)
        found <- consensus_labels(fit, cut = 3.2)[names(then$consensus)]
        stored <- intersect(names(found), names(now$consensus))
        expect_equal(found[stored], then$consensus[stored])
        expect_as_then(found, then$consensus)
      }
      if (!is.null(then$means)) {
        # A mean is worked out afresh, with today's weight on the oracles and variance.
        means <- consensus_means(fit)
        expect_equal(means$estimate, then$means$estimate, tolerance = 2e-3)
        expect_equal(means$high - means$low, then$means$high - then$means$low, tolerance = 0.12)
      }
      if (!is.null(then$scored)) {
        expect_as_then(quietly(consensus_labels(fit, newdata = saved$data[41:50, ])), then$scored)
      }
      expect_output(print(summary(fit)), "Call")
      expect_equal(nrow(augment(fit)), length(fitted(fit)))
      expect_plot(plot(fit))
    }
  })
}

test_that("a fit from a later release is refused", {
  fit <- robust_lm(quality ~ alcohol, redwine[1:50, ])
  fit$format <- fit$format + 1L
  for (method in c(predict, summary, label_errors, glance, logLik, vcov, plot)) {
    expect_refusal(method(fit), "later labelwise")
  }
})
