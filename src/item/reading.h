/* A label's likelihood if it is clean, and its scores, at nodes of the true
 * value. The nodes are origin + node[count], and count is a multiple of four.
 */
#pragma once

#include "item/item.h"

/* Fills reading[LW_ITEM_WORK]. Its first `count` values are the likelihood. */
void lw_read_label(const lw_item_label *label, double origin,
                   const double *node, int count, double *reading);

/* Adds to the label's score. weight[count] is the derivative of the item's
 * likelihood by the label's, at each node. */
void lw_score_label(lw_item_label *label, double origin, const double *node,
                    int count, const double *reading, const double *weight);
