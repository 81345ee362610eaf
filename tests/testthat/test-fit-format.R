for (format in 1:4) {
  test_that(sprintf("fits saved in format %d give the results that they gave then", format), {
    saved <- readRDS(test_path("fixtures", sprintf("fits-%d.rds", format)))
    for (name in names(saved$fits)) {
      fit <- saved$fits[[name]]
      then <- saved$results[[name]]
      expect_equal(fit[["format"]] %||% 1L, format)
      predicted <- quietly(predict(fit, saved$data, interval = "prediction"))
      now <- current_fit(fit)
      # Limits for a lone label now reach the ends, where they were those of a mean label.
      if (format < 4 && !is.null(now$link) && !isTRUE(now$overlap) && is.null(now$known)) {
        reading <- quietly(predict(fit, saved$data, interval = "prediction", type = "link"))
        expect_equal(predicted[, -1], clamp(reading[, -1], now$link$ends))
        predicted[, -1] <- in_user_units(reading[, -1], now)$value
      }
      expect_equal(predicted, then$predicted)
      expect_equal(label_errors(fit), then$errors)
      known <- names(Filter(Negate(is.na), then$glance))
      expect_equal(glance(fit)[known], then$glance[known])
      expect_equal(simulate(fit, seed = 1), then$simulated, ignore_attr = "seed")
      if (inherits(fit, "oracle_fit")) {
        expect_equal(oracle_quality(fit)[names(then$quality)], then$quality)
        expect_equal(consensus_labels(fit, cut = 3.2)[names(then$consensus)], then$consensus)
      }
      if (!is.null(then$means)) {
        # A mean is worked out afresh, with today's weight on the oracles and variance.
        means <- consensus_means(fit)
        expect_equal(means$estimate, then$means$estimate, tolerance = 2e-3)
        expect_equal(means$high - means$low, then$means$high - then$means$low, tolerance = 0.12)
      }
      if (!is.null(then$scored)) {
        expect_equal(quietly(consensus_labels(fit, newdata = saved$data[41:50, ])), then$scored)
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
