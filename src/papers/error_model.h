/* What a threshold on the residuals lets through: Li and Zheng, eq. 15 and 16.
 * Noise and gross errors are both taken to be normal. */
#pragma once

typedef struct {
  double noise_sd;
  double rate; /* the share of labels with a gross error */
  double error_mean, error_sd;
} lw_error_moments;

/* Eq. 16: the share of gross errors among the labels within the threshold. */
double lw_screened_rate(const lw_error_moments *errors, double threshold);

/* Eq. 15: the widest threshold that leaves a share `target`. It is infinite if
 * all labels may be kept, and NaN if no threshold reaches the target. */
double lw_screening_threshold(const lw_error_moments *errors, double target);
