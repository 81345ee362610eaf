/* A line through one oracle's labels: least squares, with the weights that
 * follow from each label's chance of being sound. */
#pragma once

#include "mean/least_squares.h"

/* Fills weight[n] from the chances sound[n], and fits. A label that is half
 * believed has half its influence, which is less than half its weight where its
 * leverage is high. */
void lw_fit_sound(const lw_regression *problem, const double *sound,
                  double *weight, lw_squares *fit);

/* Adds to out[p x p] the doubt about which labels are sound. sway[n] is the
 * part of that doubt, as an sd, that the labels have in common. */
void lw_add_flag_doubt(const double *sound, const double *sway,
                       const double *weight, lw_squares *fit, double *out);

/* The log-likelihood of normal noise beside gross errors that are Cauchy. */
double lw_line_loglik(const lw_regression *problem, const double *sound,
                      const double *weight, const lw_squares *fit);
