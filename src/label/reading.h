/* A label's likelihood, and its derivatives, at nodes of the true value. The
 * nodes are origin + node[count], and count is a multiple of four. */
#ifndef LW_READING_H
#define LW_READING_H

#include "label/item.h"

/* The rows of a reading, each of `count` doubles: the likelihood of the clean
 * part, of the gross parts together and of the wide one, and the derivatives of
 * the clean and wide parts by the reading's mean and by their variance. */
enum {
  LW_CLEAN,
  LW_GROSS,
  LW_WIDE,
  LW_CLEAN_BY_MEAN,
  LW_WIDE_BY_MEAN,
  LW_CLEAN_BY_VAR,
  LW_WIDE_BY_VAR,
  LW_READING_ROWS
};

/* No label is less likely than this, so that products stay positive. */
#define LW_LEAST_LIKELIHOOD 1e-100

/* The clean part is left at 0 unless it is asked for. */
void lw_read_label(const lw_item_label *label, bool with_clean, double origin,
                   const double *node, int count, double *reading);

/* Adds to `score`. by_clean[count] and by_gross[count] are the derivatives of
 * the item's likelihood by those two rows. The slope's score is about t =
 * origin. */
void lw_score_label(const double *reading, const double *node,
                    const double *by_clean, const double *by_gross, int count,
                    lw_label_score *score);

#endif
