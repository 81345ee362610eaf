# Draws the README's picture. Run it from the repository root.
library(labelwise)
set.seed(1)
blue <- "#0072B2"
png("man/figures/README-overview.png", 1350, 430, res = 150)
par(mfrow = c(1, 3), mar = c(4, 4, 2.5, 1), las = 1, cex = 0.7)

pool <- housing[c("rm", "lstat")]
plot(pool, pch = 16, col = "grey78", main = "Choose the rows to label")
points(pool[select_rows(pool, 20), ], pch = 16, cex = 1.6, col = blue)

x <- runif(150, 0, 10)
label <- simulate_oracle(2 + x, 0.5, error_rate = 0.5, error_mean = 10, error_sd = 10)
fit <- robust_lm(label ~ x)
wrong <- label_errors(fit)$flagged
plot(x, label,
  pch = ifelse(wrong, 4, 16), col = ifelse(wrong, "#D55E00", blue), ylim = c(-16, 40),
  main = "Fit through wrong labels"
)
abline(fit, lwd = 2)
abline(lm(label ~ x), lty = 2)
legend("bottom", c("robust_lm()", "lm()"), lty = 1:2, lwd = 2:1, horiz = TRUE, bg = "white")

noise <- c(expert = 1.5, agent = 3, owner = 5, web = 8)
labels <- sapply(noise, simulate_oracle, truth = housing$medv)
quality <- oracle_quality(oracle_lm(labels ~ rm + lstat, housing))
at <- barplot(noise, col = "grey85", border = NA, ylim = c(0, 9), ylab = "Noise sd")
title("Learn each oracle's noise", xlab = "Bars: truth. Points: estimate")
points(at, quality$sd, pch = 16, cex = 1.4, col = blue)
segments(at, quality$sd_low, at, quality$sd_high, col = blue, lwd = 2)
invisible(dev.off())
