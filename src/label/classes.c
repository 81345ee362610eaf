/* The EM algorithm, with each item judged by rates that leave it out. */
#include "label/classes.h"

/* An oracle's rates are drawn to the panel's as by this many items. The panel's
 * are drawn to being right four times in five, as by five. */
#define PANEL_ITEMS 8.0
#define PRIOR_ITEMS 5.0
#define PRIOR_RIGHT 0.8

#define MOST_STEPS 200
#define TOLERANCE 1e-5

/* For each class, and each oracle and then the panel: its labels and passes. */
typedef struct {
  double *labels, *passes;
} counts;

static double in_class(double chance, int c) { return c ? chance : 1 - chance; }

static void count_labels(const lw_votes *votes, const lw_classes *fit,
                         counts *n) {
  const lw_label_table *table = &votes->table;
  const int rows = table->n_oracles + 1;
  lw_fill(n->labels, lw_at(0, 2, rows), 0);
  lw_fill(n->passes, lw_at(0, 2, rows), 0);
  for (int c = 0; c < 2; c++) {
    double *labels = n->labels + lw_at(0, c, rows);
    double *passes = n->passes + lw_at(0, c, rows);
    for (int j = 0; j < table->n_labels; j++) {
      const double share = in_class(fit->chance[table->item[j]], c);
      labels[table->oracle[j]] += share;
      passes[table->oracle[j]] += share * table->value[j];
      labels[rows - 1] += share;
      passes[rows - 1] += share * table->value[j];
    }
    const double panel = (passes[rows - 1] + PRIOR_ITEMS * in_class(PRIOR_RIGHT, c)) /
                         (labels[rows - 1] + PRIOR_ITEMS);
    for (int k = 0; k < rows - 1; k++) {
      labels[k] += PANEL_ITEMS;
      passes[k] += PANEL_ITEMS * panel;
      fit->rate[lw_at(k, c, rows)] = passes[k] / labels[k];
    }
    fit->rate[lw_at(rows - 1, c, rows)] = panel;
  }
}

/* The log-likelihood of item i's labels, if it is of class c. `whole` is the same
 * without their weights. */
static double class_loglik(const lw_votes *votes, const counts *n, int i, int c,
                           double chance, double *whole) {
  const lw_label_table *table = &votes->table;
  const double share = in_class(chance, c);
  double loglik = 0;
  *whole = 0;
  for (int j = table->item_start[i]; j < table->item_start[i + 1]; j++) {
    const ptrdiff_t at = lw_at(table->oracle[j], c, table->n_oracles + 1);
    const double rate =
        (n->passes[at] - share * table->value[j]) / (n->labels[at] - share);
    const double own = log(in_class(rate, table->value[j] > 0));
    loglik += votes->weight[j] * own;
    *whole += own;
  }
  return loglik;
}

/* Returns the largest change in a chance. */
static double judge_items(const lw_votes *votes, const counts *n,
                          lw_classes *fit) {
  const double usual = 1 / (1 + exp(-fit->log_odds));
  /* Half an item of each class keeps both possible. */
  double score = 0.5 - usual, information = usual * (1 - usual), moved = 0;
  fit->loglik = 0;
  for (int i = 0; i < votes->table.n_items; i++) {
    double whole[2];
    const double failed = class_loglik(votes, n, i, 0, fit->chance[i], whole);
    const double passed = class_loglik(votes, n, i, 1, fit->chance[i], whole + 1);
    const double before = fit->log_odds + votes->offset[i];
    const double prior = 1 / (1 + exp(-before));
    const double chance = 1 / (1 + exp(failed - passed - before));
    fit->evidence[i] = passed - failed;
    const double most = lw_max(whole[0], whole[1]);
    fit->loglik += most + log((1 - prior) * exp(whole[0] - most) + prior * exp(whole[1] - most));
    moved = lw_max(moved, fabs(chance - fit->chance[i]));
    /* Items that move all at once can swing. */
    fit->chance[i] += 0.7 * (chance - fit->chance[i]);
    score += chance - prior;
    information += prior * (1 - prior);
  }
  fit->log_odds += lw_clamp(score / information, -1, 1);
  return moved;
}

void lw_fit_classes(const lw_votes *votes, lw_classes *fit) {
  const int n = votes->table.n_items;
  const ptrdiff_t size = lw_at(0, 2, votes->table.n_oracles + 1);
  counts seen = {lw_doubles(size), lw_doubles(size)};
  double passes = 0.5, moved = 1;
  for (int i = 0; i < n; i++)
    passes += fit->chance[i];
  fit->log_odds = log(passes / (n + 1 - passes));
  for (int step = 0; step < MOST_STEPS && moved > TOLERANCE; step++) {
    count_labels(votes, fit, &seen);
    moved = judge_items(votes, &seen, fit);
    lw_check_interrupt();
  }
}
