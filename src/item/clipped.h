/* The expected label on a scale with ends. */
#pragma once

/* Adds to label[n] the mean by which a normal reading, with mean[n] and sd[n],
 * is cut back at `end`. `side` is -1 for the lower end, and 1 for the upper. */
void lw_clip_means(const double *mean, const double *sd, int n, double end,
                   double side, double *label);
