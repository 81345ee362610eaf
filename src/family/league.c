#include "family/league.h"

#include "family/rankings.h"

#include <stdint.h>

#define MOST_STEPS 40
#define MOST_PASSES 300

/* In a ladder or a league, the items that move together are also alike, so
 * their prior is too sure of that direction. It must not pass their trend off
 * as a lean, nor narrow the intervals. For these two, its variance is this many
 * times as great. For the intervals, the bonds are halved as well. */
#define VAGUE 25.0
#define DOUBT 5.0

typedef struct {
  const lw_league *league;
  int size;
  /* n_games each: a game's weight; its score and information by its reading;
   * and the root of its information on the lean. */
  double *weight, *pull, *information, *root;
  /* n_games each: the precision on the items' difference that the prior gives,
   * and that with the doubt about the slope. */
  double *prior_bond, *bond;
  double *prior, *diagonal;     /* size: precisions */
  double *left, *way, *product; /* size: for conjugate gradients */
} state;

static double reading(const lw_league *l, int g, const double *x) {
  return (l->slope[g] * (x[l->first[g]] - x[l->second[g]]) + x[l->n_items]) /
         l->sd[g];
}

static void add_apart(const lw_league *l, int g, double amount, double *out) {
  out[l->first[g]] += amount;
  out[l->second[g]] -= amount;
}

static void add_game(const lw_league *l, int g, double amount, double *out) {
  add_apart(l, g, amount * l->slope[g], out);
  out[l->n_items] += amount;
}

static double density(double z) { return exp(-z * z / 2) / sqrt(LW_TWO_PI); }

/* Sets the information at x, and fills the gradient. A label counts as far as
 * it is no guess, which keeps each step uphill. */
static void linearise(state *s, const double *x, double *gradient) {
  const lw_league *l = s->league;
  for (int i = 0; i < s->size; i++)
    gradient[i] = -s->prior[i] * x[i];
  lw_copy(s->prior, s->size, s->diagonal);
  for (int g = 0; g < l->n_games; g++) {
    const double mean = lw_clamp(l->offset[g] + reading(l, g, x), -25, 25);
    const double a = lw_max(l->low[g] - mean, -37),
                 b = lw_min(l->high[g] - mean, 37);
    const double side = a + b > 0 ? 1 : -1;
    const double chance =
        fabs(erfc(side * a / sqrt(2)) - erfc(side * b / sqrt(2))) / 2 + 1e-300;
    const double pull = (density(a) - density(b)) / chance;
    const double weight = s->weight[g] * chance / (chance + l->guess[g]);
    s->information[g] =
        weight *
        lw_clamp(pull * pull + (b * density(b) - a * density(a)) / chance, 0,
                 1);
    s->pull[g] = weight * pull;
    add_game(l, g, s->pull[g] / l->sd[g], gradient);
    const double precision = s->information[g] / lw_square(l->sd[g]);
    s->root[g] = sqrt(precision);
    s->bond[g] = s->prior_bond[g] + l->slope_var[g] * precision;
    add_apart(l, g, s->bond[g] * (x[l->second[g]] - x[l->first[g]]), gradient);
    const double both = precision * lw_square(l->slope[g]) + s->bond[g];
    s->diagonal[l->first[g]] += both;
    s->diagonal[l->second[g]] += both;
    s->diagonal[l->n_items] += precision;
  }
}

/* out = H x */
static void multiply(const state *s, const double *x, double *out) {
  lw_multiply(s->prior, x, s->size, out);
  const lw_league *l = s->league;
  const double lean = x[l->n_items];
  double on_lean = 0;
  for (int g = 0; g < l->n_games; g++) {
    const double apart = x[l->first[g]] - x[l->second[g]];
    const double amount = lw_square(s->root[g]) * (l->slope[g] * apart + lean);
    add_apart(l, g, amount * l->slope[g] + s->bond[g] * apart, out);
    on_lean += amount;
  }
  out[l->n_items] += on_lean;
}

/* Solves H x = b by conjugate gradients, until the residual's squared length
 * has fallen by `tol`. That length is measured by the prior, which bounds the
 * error. */
static void solve(const state *s, const double *b, double tol, double *x) {
  lw_fill(x, s->size, 0);
  lw_fill(s->way, s->size, 0);
  lw_copy(b, s->size, s->left);
  double last = INFINITY, first = 0;
  for (int pass = 0; pass < MOST_PASSES; pass++) {
    double size = 0, length = 0;
    for (int i = 0; i < s->size; i++) {
      size += lw_square(s->left[i]) / s->diagonal[i];
      length += lw_square(s->left[i]) / s->prior[i];
    }
    first = pass == 0 ? size : first;
    if (length <= tol * first)
      break;
    for (int i = 0; i < s->size; i++)
      s->way[i] = s->left[i] / s->diagonal[i] + size / last * s->way[i];
    multiply(s, s->way, s->product);
    const double step = size / lw_dot(s->way, s->product, s->size);
    lw_axpy(step, s->way, s->size, x);
    lw_axpy(-step, s->product, s->size, s->left);
    last = size;
    lw_check_interrupt();
  }
}

static void exact_root(const state *s, double *root) {
  const lw_league *l = s->league;
  const int n = s->size;
  double *h = lw_doubles(lw_at(0, n, n));
  for (int g = 0; g < l->n_games; g++) {
    const double amount = lw_square(s->root[g]);
    add_game(l, g, amount * l->slope[g], h + lw_at(0, l->first[g], n));
    add_game(l, g, -amount * l->slope[g], h + lw_at(0, l->second[g], n));
    add_game(l, g, amount, h + lw_at(0, l->n_items, n));
    add_apart(l, g, s->bond[g], h + lw_at(0, l->first[g], n));
    add_apart(l, g, -s->bond[g], h + lw_at(0, l->second[g], n));
  }
  for (int i = 0; i < n; i++)
    h[lw_at(i, i, n)] += s->prior[i];
  if (lw_cholesky(h, n))
    lw_triangular_inverse(h, n, root);
  else
    lw_fill(root, lw_at(0, n, n), NAN);
}

/* A fixed stream of signs, which leaves R's random numbers alone. */
static double next_sign(uint64_t *stream) {
  *stream = *stream * 6364136223846793005U + 1442695040888963407U;
  return *stream >> 63U ? 1 : -1;
}

/* If b has covariance H, then H^-1 b has covariance H^-1. */
static void drawn_root(const state *s, double *own, double *root) {
  const lw_league *l = s->league;
  double *b = lw_doubles(s->size);
  uint64_t stream = 1;
  for (int draw = 0; draw < LW_LEAGUE_DRAWS; draw++) {
    double *x = root + lw_at(0, draw, s->size);
    for (int i = 0; i < s->size; i++)
      b[i] = next_sign(&stream) * sqrt(s->prior[i]);
    for (int g = 0; g < l->n_games; g++) {
      add_game(l, g, next_sign(&stream) * s->root[g], b);
      add_apart(l, g, next_sign(&stream) * sqrt(s->bond[g]), b);
    }
    solve(s, b, 0.01 / sqrt(s->size), x);
    for (int i = 0; i < s->size; i++)
      x[i] = (x[i] - b[i] / s->diagonal[i]) / sqrt(LW_LEAGUE_DRAWS);
  }
  for (int i = 0; i < s->size; i++)
    own[i] = 1 / s->diagonal[i];
}

/* Newton's steps from `value`. The lean moves only if it is `free`. */
static void find_mode(state *s, double item_var, bool free, double *value) {
  const int n = s->size;
  double *gradient = lw_doubles(n), *step = lw_doubles(n);
  lw_fill(s->prior, n, 1 / item_var);
  s->prior[n - 1] = free ? 1 / s->league->lean_var : 1e15;
  for (int round = 0; round < MOST_STEPS; round++) {
    linearise(s, value, gradient);
    gradient[n - 1] *= free;
    solve(s, gradient, 0.01, step);
    lw_axpy(1, step, n, value);
    if (lw_dot(step, gradient, n) < 1e-5 * n)
      break;
  }
}

/* Bonds between the items that meet, which give each a precision of about
 * `precision` against its opponents. They leave alone what a ladder or a league
 * has in common, and in a random design they act as a prior about 0. */
static void set_bonds(const state *s, double precision) {
  const lw_league *l = s->league;
  double *games = lw_doubles(l->n_items);
  for (int g = 0; g < l->n_games; g++) {
    games[l->first[g]]++;
    games[l->second[g]]++;
  }
  for (int g = 0; g < l->n_games; g++)
    s->prior_bond[g] =
        2 * precision / (games[l->first[g]] + games[l->second[g]]);
}

void lw_fit_league(const lw_league *league, double *value, double *own,
                   double *root, double *score) {
  const int n = league->n_items + 1;
  state s = {league,
             n,
             lw_doubles(league->n_games),
             lw_doubles(league->n_games),
             lw_doubles(league->n_games),
             lw_doubles(league->n_games),
             lw_doubles(league->n_games),
             lw_doubles(league->n_games),
             lw_doubles(n),
             lw_doubles(n),
             lw_doubles(n),
             lw_doubles(n),
             lw_doubles(n)};
  lw_copy(league->weight, league->n_games, s.weight);
  lw_fill(value, n, 0);
  lw_fill(own, n, 0);
  const double widest = league->item_var + league->more_var;
  find_mode(&s, VAGUE * widest, true, value);
  lw_discount_views(league, s.pull, s.information, s.weight);
  set_bonds(&s, 1 / league->item_var - 1 / widest);
  lw_fill(value, n - 1, 0);
  find_mode(&s, widest, false, value);
  set_bonds(&s, (1 / league->item_var - 1 / widest) / 2);
  lw_fill(s.prior, n, 1 / (DOUBT * widest));
  s.prior[n - 1] = 1 / league->lean_var;
  linearise(&s, value, lw_doubles(n));
  for (int g = 0; g < league->n_games; g++)
    score[g] = s.pull[g] * league->slope[g] / league->sd[g];
  /* Doubt about the slopes must not narrow the intervals. */
  for (int g = 0; g < league->n_games; g++) {
    s.diagonal[league->first[g]] -= s.bond[g] - s.prior_bond[g];
    s.diagonal[league->second[g]] -= s.bond[g] - s.prior_bond[g];
  }
  s.bond = s.prior_bond;
  if (league->n_items <= LW_EXACT_ITEMS)
    exact_root(&s, root);
  else
    drawn_root(&s, own, root);
}
