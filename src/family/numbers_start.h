/* The fields `start` and `find_levels` of the family of numbers. */
#pragma once

#include "oracle/model.h"

void lw_start_numbers(lw_label_model *m, const double *mean, double *value);
void lw_find_levels(lw_label_model *m, const double *mean);
