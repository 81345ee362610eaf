#include "select/line_rule.h"

typedef struct {
  lw_pool_error error;
  double bend;
} line;

/* pool_error.h counts variances in halves of ours. A label's variance, one over
 * its weight, holds the bend. */
static double label_noise(const line *s, double weight) {
  return lw_max(2 - 2 * s->bend * weight, 0.5) / weight;
}

static double gain(const void *state, int row, double weight) {
  const line *s = state;
  return lw_error_gain(&s->error, row, weight, label_noise(s, weight));
}

static void add(void *state, int row, double weight) {
  line *s = state;
  lw_add_label(&s->error, row, weight, label_noise(s, weight));
}

static void start(void *state, const int *row, const double *weight,
                  int count) {
  line *s = state;
  double *noise = lw_doubles(count);
  for (int k = 0; k < count; k++)
    noise[k] = label_noise(s, weight[k]);
  lw_start_labels(&s->error, row, weight, noise, count);
}

static bool needs(const void *state, int row) {
  const line *s = state;
  return lw_raises_rank(&s->error, row);
}

lw_rule lw_line_rule(lw_shortlist rows, double bend) {
  line *s = lw_structs(1, sizeof(line));
  rows.amplitude *= 2 * bend;
  *s = (line){lw_pool_error_new(rows), bend};
  return (lw_rule){s, rows.w.n, start, gain, add, needs};
}
