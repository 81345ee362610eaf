#include "oracle/copies.h"

#include "numeric/linalg.h"

/* The search costs the fourth power of the oracles that it seats. Copies that
 * matter look precise, so those with the most weight are seated. */
enum { SEATS = 12, PAIRS = SEATS * (SEATS - 1) / 2, SPREADS = 5 };

/* The sds of the oracles' slopes, which are equally likely a priori. */
static const double slope_spreads[SPREADS] = {0.5, 0.15, 0.05, 0.015, 0.005};

/* Where an oracle's expected readings have this variance, the slope of its
 * labels on them is drawn halfway to 1. */
static const double line_prior = 0.01;

/* An item counts half when its mean square is this many times the median. */
static const double far_out = 8;

/* Any two real oracles have errors with a correlation of about this size. */
static const double stray_correlation = 0.1;

/* The prior odds of copies, which the sets of one size divide among them. */
static const double copy_odds = 2;

/* Those of one careless outsider. They fall as the square of their number. */
static const double careless_odds = 1.5;

/* Those odds are doubled if copies would share an error with this part of the
 * true values' variance, since few panels are so bad. */
static const double great_share = 0.65;

typedef unsigned seat_set; /* a bit for each seat */

typedef struct {
  int n_items, n_seats, oracle[SEATS];
  double *value, *clean; /* n_seats x n_items; both 0 without a label */
  double *count;         /* n_items: how far it counts, up to 1 */
  double *weight;        /* n_items: that, over its hardness */
  double explained;      /* a typical seat's variance along its line */
} residuals;

typedef struct {
  int seat[2];
  double mean[2]; /* of each one's residuals, on the items that they share */
  double df;      /* of those items */
  double covariance;
  double apart;    /* the variance of their difference, at equal spreads */
  double kurtosis; /* of their difference */
} pair;

typedef struct {
  int n_pairs;
  pair pair[PAIRS];
  double level, apart; /* a typical pair's covariance, and its `apart` */
  double tails; /* so many items tell as much as one with normal errors */
  double *factor[SPREADS]; /* of the covariances' covariance, at each spread */
} covariances;

typedef struct {
  double odds, shared, own;
} verdict;

static double ratio(double a, double b) { return b > 0 ? a / b : 0; }

static bool has(seat_set set, int seat) { return (set >> seat) & 1U; }

static int members(seat_set set, const pair *p) {
  return has(set, p->seat[0]) + has(set, p->seat[1]);
}

/* Seats oracle k's labels, less their line on the expected readings. Grades are
 * not in their readings' units, so that line's slope need not be 1. */
static void seat_oracle(const lw_fitted_panel *panel, int k, int seat,
                        residuals *r) {
  const lw_label_table *t = &panel->table;
  const int *label = t->by_oracle + t->oracle_start[k];
  double total = 0, x = 0, y = 0, xx = 0, xy = 0;
  for (int at = 0; at < lw_oracle_count(t, k); at++) {
    const int j = label[at];
    const double w = panel->clean[j] * exp(-panel->hardness[t->item[j]]);
    total += w;
    x += w * panel->expected[j];
    y += w * t->value[j];
    xx += w * panel->expected[j] * panel->expected[j];
    xy += w * panel->expected[j] * t->value[j];
  }
  x = ratio(x, total);
  y = ratio(y, total);
  const double slope = (ratio(xy, total) - x * y + line_prior) /
                       (ratio(xx, total) - x * x + line_prior);
  for (int at = 0; at < lw_oracle_count(t, k); at++) {
    const int j = label[at];
    const ptrdiff_t cell = lw_at(seat, t->item[j], r->n_seats);
    const double residual = t->value[j] - y - slope * (panel->expected[j] - x);
    /* An oracle's repeats make one label. */
    r->clean[cell] += panel->clean[j];
    r->value[cell] +=
        ratio(panel->clean[j], r->clean[cell]) * (residual - r->value[cell]);
  }
  r->explained += slope * slope * (ratio(xx, total) - x * x) / r->n_seats;
  r->oracle[seat] = k;
}

/* Items that lie far out count for less, so that a few make no group. */
static void weigh_items(const double *hardness, residuals *r) {
  double *size = lw_doubles(r->n_items), *seen = lw_doubles(r->n_items);
  int n_seen = 0;
  for (int i = 0; i < r->n_items; i++) {
    double total = 0;
    for (int seat = 0; seat < r->n_seats; seat++) {
      const ptrdiff_t cell = lw_at(seat, i, r->n_seats);
      total += r->clean[cell] = lw_min(r->clean[cell], 1);
      size[i] += r->clean[cell] * r->value[cell] * r->value[cell];
    }
    size[i] = ratio(size[i], total) * exp(-hardness[i]);
    if (total > 0)
      seen[n_seen++] = size[i];
  }
  const double far = n_seen > 0 ? far_out * lw_median(seen, n_seen) : 0;
  for (int i = 0; i < r->n_items; i++) {
    r->count[i] = 1 / (1 + ratio(size[i], far));
    r->weight[i] = r->count[i] * exp(-hardness[i]);
  }
}

static residuals seat_panel(const lw_fitted_panel *panel) {
  const int n = panel->table.n_items, k = panel->table.n_oracles;
  residuals r = {.n_items = n, .count = lw_doubles(n), .weight = lw_doubles(n)};
  for (int oracle = 0; oracle < k && r.n_seats < SEATS; oracle++)
    r.n_seats += panel->weight[oracle] > 0;
  r.value = lw_doubles(lw_at(0, n, r.n_seats));
  r.clean = lw_doubles(lw_at(0, n, r.n_seats));
  const int *order = lw_order(panel->weight, k);
  for (int seat = 0; seat < r.n_seats; seat++)
    seat_oracle(panel, order[k - 1 - seat], seat, &r);
  return r;
}

/* The chance that the pair gave item i two sound labels. Fills y[2] with their
 * residuals about the pair's means. */
static double read_pair(const residuals *r, const pair *p, int i, double *y) {
  double both = 1;
  for (int side = 0; side < 2; side++) {
    const ptrdiff_t cell = lw_at(p->seat[side], i, r->n_seats);
    y[side] = r->value[cell] - p->mean[side];
    both *= r->clean[cell];
  }
  return both;
}

/* Moments about the pair's own means: two oracles who give one answer to all
 * the items that they share have no covariance. */
static pair measure_pair(const residuals *r, int a, int b) {
  pair p = {.seat = {a, b}};
  double y[2], sum[2] = {0, 0}, total = 0, count = 0, squares = 0;
  for (int i = 0; i < r->n_items; i++) {
    const double both = read_pair(r, &p, i, y), w = both * r->weight[i];
    count += both * r->count[i];
    squares += lw_square(both * r->count[i]);
    total += w;
    sum[0] += w * y[0];
    sum[1] += w * y[1];
  }
  p.mean[0] = ratio(sum[0], total);
  p.mean[1] = ratio(sum[1], total);
  p.df = lw_max(count - ratio(squares, count), 1e-6);
  double var[2] = {0, 0}, second = 0, fourth = 0;
  for (int i = 0; i < r->n_items; i++) {
    const double w = read_pair(r, &p, i, y) * r->weight[i] / p.df;
    const double square = lw_square(y[0] - y[1]);
    p.covariance += w * y[0] * y[1];
    var[0] += w * y[0] * y[0];
    var[1] += w * y[1] * y[1];
    second += w * square;
    fourth += w * r->weight[i] * square * square;
  }
  p.apart = lw_max(2 * (sqrt(var[0] * var[1]) - p.covariance), 0);
  p.kurtosis = ratio(fourth, second * second);
  return p;
}

/* The weight of a typical pair in a pair's moments: that of one item. */
static double pull(const covariances *c, const pair *p) {
  return c->tails / (c->tails + p->df);
}

static covariances measure_pairs(const residuals *r) {
  covariances c = {0};
  double total = 0, kurtosis = 0;
  for (int b = 1; b < r->n_seats; b++)
    for (int a = 0; a < b; a++) {
      const pair p = c.pair[c.n_pairs++] = measure_pair(r, a, b);
      total += p.df;
      c.level += (p.covariance - c.level) * p.df / total;
      c.apart += (p.apart - c.apart) * p.df / total;
      kurtosis += (p.kurtosis - kurtosis) * p.df / total;
    }
  c.tails = lw_max(kurtosis / 3, 1);
  for (pair *p = c.pair; p < c.pair + c.n_pairs; p++)
    p->apart += pull(&c, p) * (c.apart - p->apart);
  return c;
}

/* The upper triangle of the covariances' sampling covariance. It is the
 * sandwich over items, so it holds for skewed labels and for rare grades. Few
 * items leave that singular, and its diagonal gains the product of the pair's
 * noises, with a typical pair's for one item. */
static double *sampling_law(const residuals *r, const covariances *c) {
  const int n = c->n_pairs;
  double *law = lw_doubles(lw_at(0, n, n)), centre[PAIRS], part[PAIRS], y[2];
  for (int p = 0; p < n; p++) {
    const pair *own = c->pair + p;
    const double df = own->df / c->tails;
    centre[p] = own->covariance + pull(c, own) * (c->level - own->covariance);
    law[lw_at(p, p, n)] =
        lw_square(own->apart / 2) * (1 / df + lw_square(stray_correlation)) +
        lw_square(c->apart / 2 / df);
  }
  for (int i = 0; i < r->n_items; i++) {
    if (i % 4096 == 0)
      lw_check_interrupt();
    for (int p = 0; p < n; p++) {
      const double both = read_pair(r, c->pair + p, i, y);
      part[p] = both / c->pair[p].df *
                (r->weight[i] * y[0] * y[1] - r->count[i] * centre[p]);
      for (int q = 0; both > 0 && q <= p; q++)
        law[lw_at(q, p, n)] += part[q] * part[p];
    }
  }
  return law;
}

/* Adds the priors of var(t), which is wide, and of the slopes' products. False
 * if the residuals do not vary. */
static bool factor_laws(const double *sampling, covariances *c) {
  const int n = c->n_pairs;
  const double wide = 4 * lw_square(fabs(c->level) + c->apart);
  for (int s = 0; s < SPREADS; s++) {
    const double var = lw_square(slope_spreads[s]);
    double *law = c->factor[s] = lw_doubles(lw_at(0, n, n));
    for (int p = 0; p < n; p++) {
      const seat_set own = 1U << c->pair[p].seat[0] | 1U << c->pair[p].seat[1];
      for (int q = 0; q <= p; q++)
        law[lw_at(q, p, n)] =
            sampling[lw_at(q, p, n)] + wide +
            lw_square(c->level) * (pow(1 + var, members(own, c->pair + q)) - 1);
    }
    if (!lw_cholesky(law, n))
      return false;
  }
  return true;
}

/* The mean of `apart` between the seats of two sets, or within one. */
static double distance(const covariances *c, seat_set a, seat_set b) {
  double sum = 0, count = 0;
  for (const pair *p = c->pair; p < c->pair + c->n_pairs; p++)
    if (members(a | b, p) == 2 && members(a, p) > 0 && members(b, p) > 0) {
      sum += p->apart;
      count++;
    }
  return sum / count;
}

/* sets[n_seats - 2]: the clusters of average linkage, short of all seats. */
static void cluster_seats(const covariances *c, int n_seats, seat_set *sets) {
  seat_set cluster[SEATS];
  for (int seat = 0; seat < n_seats; seat++)
    cluster[seat] = 1U << seat;
  for (int left = n_seats; left > 2; left--) {
    int first = 0, second = 1;
    for (int b = 2; b < left; b++)
      for (int a = 0; a < b; a++)
        if (distance(c, cluster[a], cluster[b]) <
            distance(c, cluster[first], cluster[second])) {
          first = a;
          second = b;
        }
    sets[n_seats - left] = cluster[first] |= cluster[second];
    cluster[second] = cluster[left - 1];
  }
}

/* The log of the sum of exp(x[SPREADS]). */
static double log_sum(const double *x) {
  double sum = x[0];
  for (int s = 1; s < SPREADS; s++)
    sum = lw_max(sum, x[s]) + log1p(exp(-fabs(sum - x[s])));
  return sum;
}

/* The log of the Bayes factor for a term that adds an `excess` to the
 * covariances within the set, and takes `outside` times that from those without
 * it. Its prior is N(expected, (expected / 2)^2). Sets its posterior mean. */
static double log_evidence(const covariances *c, seat_set set, double outside,
                           double expected, double *excess) {
  const int n = c->n_pairs;
  const double term[3] = {-outside * expected, 0, expected};
  double without[SPREADS], with[SPREADS], mean[SPREADS];
  for (int s = 0; s < SPREADS; s++) {
    double value[PAIRS], added[PAIRS], squares = 0, score = 4, precision = 4;
    for (int p = 0; p < n; p++) {
      value[p] = c->pair[p].covariance - c->level;
      added[p] = term[members(set, c->pair + p)];
    }
    lw_cholesky_solve(c->factor[s], n, value);
    lw_cholesky_solve(c->factor[s], n, added);
    for (int p = 0; p < n; p++) {
      squares += value[p] * (c->pair[p].covariance - c->level);
      score += value[p] * term[members(set, c->pair + p)];
      precision += added[p] * term[members(set, c->pair + p)];
    }
    mean[s] = score / precision;
    without[s] = -(lw_log_determinant(c->factor[s], n) + squares) / 2;
    with[s] = without[s] + (score * mean[s] - 4 - log(precision / 4)) / 2;
  }
  const double total = log_sum(with);
  *excess = 0;
  for (int s = 0; s < SPREADS; s++)
    *excess += exp(with[s] - total) * mean[s] * expected;
  return total - log_sum(without);
}

/* A set's prior odds are halved if its gap to the nearest outsider is this many
 * times the distance within it. Few oracles leave wider gaps by chance. */
static double chance_gap(int n_oracles) {
  return 4 + 6 / lw_square(n_oracles - 2);
}

/* If the set are copies, the true values are what they have in common with the
 * outsiders. */
static double true_variance(const residuals *r, const covariances *c,
                            seat_set set, int size) {
  double sum = 0;
  for (const pair *p = c->pair; p < c->pair + c->n_pairs; p++)
    sum += p->covariance * (members(set, p) == 1);
  return lw_max(r->explained + sum / (size * (r->n_seats - size)), 0);
}

/* Copies are about as noisy as their nearest outsider, and seem better only by
 * what they share. The rivals are that nothing is amiss, and that the outsiders
 * are careless. The set was picked from all those of its size among the
 * `n_oracles`, seated or not. */
static verdict weigh_set(const residuals *r, const covariances *c, seat_set set,
                         int n_oracles) {
  const int n_seats = r->n_seats;
  const double within = distance(c, set, set);
  double across = INFINITY, log_choices = 0;
  int size = 0;
  for (int seat = 0; seat < n_seats; seat++)
    if (has(set, seat)) {
      log_choices += log((n_oracles - size) / (size + 1.0));
      size++;
    } else {
      across = lw_min(across, distance(c, set, 1U << seat));
    }
  const double gap = lw_max(across - within, 0);
  verdict v = {.own = within / 2 / size};
  const double copies = log_evidence(c, set, 0, gap / 2, &v.shared);
  /* Outsiders with this share of the set's slope would give the same excess. */
  const double slope = lw_max(ratio(c->level, c->level + gap / 2), 0);
  double excess = 0;
  const double careless = log_evidence(c, set, slope, gap / 2, &excess);
  const double share =
      gap / 2 / (true_variance(r, c, set, size) + gap / 100 + 1e-300);
  const double against = exp(log_choices - copies) +
                         careless_odds * (1 + pow(share / great_share, 4)) /
                             lw_square(n_seats - size) * exp(careless - copies);
  if (v.shared > 0)
    v.odds = copy_odds / (1 + pow(chance_gap(n_oracles) * within / gap, 4)) /
             (against + 1e-300);
  return v;
}

lw_suspects lw_suspect_copies(const lw_fitted_panel *panel) {
  const int n_oracles = panel->table.n_oracles;
  lw_suspects found = {0, lw_ints(n_oracles), lw_doubles(SEATS),
                       lw_doubles(SEATS), lw_doubles(SEATS)};
  residuals r = seat_panel(panel);
  if (r.n_seats < 3)
    return found;
  weigh_items(panel->hardness, &r);
  covariances c = measure_pairs(&r);
  if (!factor_laws(sampling_law(&r, &c), &c))
    return found;
  seat_set sets[SEATS] = {0}, taken = 0;
  cluster_seats(&c, r.n_seats, sets);
  for (;;) {
    verdict best = {0};
    seat_set chosen = 0;
    for (int at = 0; at < r.n_seats - 2; at++) {
      const verdict v = weigh_set(&r, &c, sets[at], n_oracles);
      if ((sets[at] & taken) == 0 && v.odds > best.odds) {
        best = v;
        chosen = sets[at];
      }
    }
    if (chosen == 0)
      return found;
    taken |= chosen;
    const double chance = best.odds / (1 + best.odds);
    found.chance[found.n_sets] = chance;
    found.own[found.n_sets] = best.own;
    found.shared[found.n_sets++] = best.shared;
    for (int seat = 0; seat < r.n_seats; seat++)
      if (has(chosen, seat))
        found.set[r.oracle[seat]] = found.n_sets;
    for (pair *p = c.pair; p < c.pair + c.n_pairs; p++)
      p->covariance -= chance * best.shared * (members(chosen, p) == 2);
  }
}
