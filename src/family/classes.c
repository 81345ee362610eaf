/* The EM algorithm, with each item assessed by rates that leave it out. */
#include "family/classes.h"

/* An oracle's rates are drawn to the panel's as by this many items. The panel's
 * are drawn to being right four times in five, as by five. */
#define PANEL_ITEMS 8.0
#define PRIOR_ITEMS 5.0
#define PRIOR_RIGHT 0.8

/* The share of passes among an oracle's items is drawn to the usual as by
 * these. */
#define POOL_ITEMS 3.0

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
    const double panel =
        (passes[rows - 1] + PRIOR_ITEMS * in_class(PRIOR_RIGHT, c)) /
        (labels[rows - 1] + PRIOR_ITEMS);
    for (int k = 0; k < rows - 1; k++) {
      labels[k] += PANEL_ITEMS;
      passes[k] += PANEL_ITEMS * panel;
      fit->rate[lw_at(k, c, rows)] = passes[k] / labels[k];
    }
    fit->rate[lw_at(rows - 1, c, rows)] = panel;
  }
}

/* The log-likelihood of item i's labels, if it is of class c. `whole` is the
 * same without their weights. */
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

/* An oracle who is given good items must not seem to pass everything. So while
 * the rates are fitted, an item's log odds have a load: how much more often its
 * oracles' other items pass than they should. Fills load[n_items] from
 * prior[n_items]. */
static void find_loads(const lw_votes *votes, const double *chance,
                       const double *prior, double *load) {
  const void *mark = lw_mark();
  const lw_label_table *table = &votes->table;
  double *seen = lw_doubles(table->n_oracles),
         *due = lw_doubles(table->n_oracles);
  for (int j = 0; j < table->n_labels; j++) {
    seen[table->oracle[j]] += chance[table->item[j]];
    due[table->oracle[j]] += prior[table->item[j]];
  }
  double mean = 0;
  for (int i = 0; i < table->n_items; i++) {
    double sum = 0, total = 0;
    for (int j = table->item_start[i]; j < table->item_start[i + 1]; j++) {
      const int k = table->oracle[j];
      const double all = lw_oracle_count(table, k) - 1 + POOL_ITEMS;
      const double drawn = POOL_ITEMS * prior[i];
      const double share = (double)lw_oracle_count(table, k) / table->n_items;
      const double own = seen[k] - chance[i] + drawn;
      const double usual =
          lw_clamp(due[k] - prior[i] - share * (chance[i] - prior[i]) + drawn,
                   drawn, all - POOL_ITEMS + drawn);
      sum +=
          votes->carries[k] * log(own * (all - usual) / (usual * (all - own)));
      total += votes->carries[k];
    }
    load[i] = sum / lw_max(total, 1);
    mean += load[i] / table->n_items;
  }
  for (int i = 0; i < table->n_items; i++)
    load[i] -= mean;
  lw_release(mark);
}

/* Returns the largest change in a chance. */
static double expect_classes(const lw_votes *votes, const counts *n,
                             lw_classes *fit) {
  const double usual = 1 / (1 + exp(-fit->log_odds));
  /* Half an item of each class keeps both possible. */
  double score = 0.5 - usual, information = usual * (1 - usual), moved = 0;
  const void *mark = lw_mark();
  double *priors = lw_doubles(votes->table.n_items),
         *load = lw_doubles(votes->table.n_items);
  for (int i = 0; i < votes->table.n_items; i++)
    priors[i] = lw_clamp(1 / (1 + exp(-fit->log_odds - votes->offset[i])), 1e-6,
                         1 - 1e-6);
  find_loads(votes, fit->chance, priors, load);
  fit->loglik = 0;
  for (int i = 0; i < votes->table.n_items; i++) {
    double whole[2];
    const double failed = class_loglik(votes, n, i, 0, fit->chance[i], whole);
    const double passed =
        class_loglik(votes, n, i, 1, fit->chance[i], whole + 1);
    const double prior = priors[i];
    const double before = fit->log_odds + votes->offset[i] + load[i];
    const double chance = 1 / (1 + exp(failed - passed - before));
    fit->evidence[i] = passed - failed;
    const double most = lw_max(whole[0], whole[1]);
    fit->loglik += most + log((1 - prior) * exp(whole[0] - most) +
                              prior * exp(whole[1] - most));
    moved = lw_max(moved, fabs(chance - fit->chance[i]));
    /* Items that move all at once can swing. */
    fit->chance[i] += 0.7 * (chance - fit->chance[i]);
    const double loaded = 1 / (1 + exp(-before));
    score += chance - loaded;
    information += loaded * (1 - loaded);
  }
  fit->log_odds += lw_clamp(score / information, -1, 1);
  lw_release(mark);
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
    moved = expect_classes(votes, &seen, fit);
    lw_check_interrupt();
  }
}
