/* The labelling-error model of Li and Zheng, eq. 3 and 13 to 16. */
#ifndef LW_ERROR_MODEL_H
#define LW_ERROR_MODEL_H

typedef struct {
  double rate;       /* share of labels with a gross error */
  double noise_sd;   /* of every label */
  double error_mean; /* of the gross errors */
  double error_sd;
} lw_error_moments;

/* Eq. 13: the mean of eq. 3's error probability over normal noise. */
double lw_error_rate(double skill, double noise_sd);

/* The skill at which eq. 13 gives `rate`. */
double lw_skill(double rate, double noise_sd);

/* Eq. 15: the widest threshold that leaves a share `target` of gross errors
 * among the labels kept. Infinite if all may be kept; NaN if none does. */
double lw_screening_threshold(const lw_error_moments *errors, double target);

/* Eq. 16: the share of gross errors among labels within the threshold. */
double lw_screened_rate(const lw_error_moments *errors, double threshold);

#endif
