/* What the screening's chances add to a least squares fit with its weights. */
#pragma once

#include "mean/least_squares.h"

/* Adds to out[p x p] the doubt about which labels are sound. sway[n] is the
 * part of that doubt, as an sd, that the labels have in common. */
void lw_add_flag_doubt(const double *sound, const double *sway, lw_squares *fit,
                       double *out);

/* The log-likelihood of normal noise beside gross errors that are Cauchy. */
double lw_line_loglik(const lw_regression *problem, const double *sound,
                      const double *weight, const lw_squares *fit);
