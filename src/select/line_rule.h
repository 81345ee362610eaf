/* The rule for a line: the fall in the expected error of pool_error.h. It needs
 * the rows that raise the rank. */
#pragma once

#include "select/greedy.h"
#include "select/pool_error.h"

/* `bend` is the smooth part of the model's variance, in greedy.h's units. */
lw_rule lw_line_rule(lw_shortlist rows, double bend);
