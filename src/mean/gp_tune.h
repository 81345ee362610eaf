/* Chooses the kernel by the marginal likelihood of the model
 *   target ~ N(0, amplitude K + noise_scale diag(noise)),
 * on a low-rank kernel and, past a few thousand items, on a sample of them. */
#ifndef LW_GP_TUNE_H
#define LW_GP_TUNE_H

#include "numeric/kernel.h"

#define LW_TUNING_RANK 400

typedef struct {
  double bandwidth, amplitude, noise_scale;
  bool fixed_bandwidth, fixed_amplitude;
} lw_kernel_settings;

/* With `nearby`, the search starts at the current bandwidth; otherwise it scans
 * from the points' spacing to beyond their spread. */
void lw_tune_kernel(lw_matrix points, const double *target, const double *noise,
                    int rank, bool nearby, lw_kernel_settings *settings);

#endif
