/* The kinds of label. Each fills the lw_family of oracle/model.h. */
#pragma once

#include "oracle/model.h"

extern const lw_family lw_numbers, lw_grades, lw_comparisons;
