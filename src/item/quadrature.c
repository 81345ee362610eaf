/* The integral over t, by the trapezoid rule. The prior is one more factor,
 * like a label whose gross errors are the prior's far part.
 *
 * With gross errors the posterior may have modes of very different widths. So
 * the integral is split, exactly, into parts. Each takes the most precise
 * factor that is left, with those that agree with it, and covers the case that
 * one of these is clean and all those of earlier parts are gross. */
#include "item/reading.h"
#include "numeric/simd.h"

/* Nodes lie STEP of the least possible posterior sd apart, and reach REACH sds
 * from each factor, for an error near 1e-7. The prior's far part is followed
 * for FAR_REACH of its scales. */
#define STEP 1.1
#define REACH 6.0
#define FAR_REACH 15.0
#define MOST_NODES 4096
#define COARSE 4
#define LOG_NEGLIGIBLE (-17.0)

/* A factor's `part`. An OPEN one is an interval, which
 * starts no part, and may be clean or gross in each. */
enum { OPEN, WAITING, IN_PART, GROSS };

typedef struct {
  const lw_item_prior *prior;
  lw_item_label *factor; /* the labels, and then the prior */
  int n;                 /* of labels */
  double *work;
  /* The total, and the factors' scores, are in units of exp(log_unit). */
  double log_unit, total;
  double mean, var; /* of t, so far */
} integral;

/* A window of nodes. Factors that cannot be clean within it are constant. */
typedef struct {
  double from, to;
  double log_constant;
} window;

static bool varies(const lw_item_label *l, const window *w) {
  return l->part != GROSS && l->from < w->to && l->to > w->from;
}

static void rescale(integral *s, double by) {
  s->total *= by;
  for (lw_item_label *l = s->factor; l <= s->factor + s->n; l++)
    l->score = (lw_label_score){by * l->score.bias,  by * l->score.slope,
                                by * l->score.var,   by * l->score.high,
                                by * l->score.clean, by * l->score.precision};
}

/* The integrand is all - none: the product of the factors, less the same with
 * the part's own factors gross. `far` is the prior's far part. */
typedef struct {
  double origin;
  int count;
  double node[LW_NODES], all[LW_NODES], none[LW_NODES], far[LW_NODES];
} nodes;

/* Returns the log of a factor that was taken out of both products. */
LW_VECTORISED static double multiply(const integral *s, const window *w,
                                     nodes *g) {
  const double peak = lw_far_density(s->prior, 0);
  const double rate = 1 / (5 * s->prior->far_var);
  double log_unit = 0;
  for (int i = 0; i < g->count; i += 4) {
    const lw_four t = g->origin + LW_FOUR(g->node + i), base = 1 + rate * t * t;
    LW_SET_FOUR(g->far + i) = peak / (base * base * base) + LW_LEAST_LIKELIHOOD;
    LW_SET_FOUR(g->all + i) = LW_SET_FOUR(g->none + i) = LW_FOUR(g->far + i);
  }
  for (int j = s->n; j >= 0; j--) {
    const lw_item_label *l = s->factor + j;
    if (!varies(l, w))
      continue;
    double *clean = s->work + lw_at(0, j, LW_ITEM_WORK);
    const double in_none = l->part != IN_PART;
    lw_read_label(l, g->origin, g->node, g->count, clean);
    lw_four sum = {0};
    for (int i = 0; i < g->count && j == s->n; i += 4) {
      sum += LW_SET_FOUR(g->all + i) += LW_FOUR(clean + i);
      LW_SET_FOUR(g->none + i) += in_none * LW_FOUR(clean + i);
    }
    for (int i = 0; i < g->count && j < s->n; i += 4) {
      sum += LW_SET_FOUR(g->all + i) *= l->gross + LW_FOUR(clean + i);
      LW_SET_FOUR(g->none + i) *= l->gross + in_none * LW_FOUR(clean + i);
    }
    const double size = LW_SUM_FOUR(sum);
    if (size < 1e-80 || size > 1e80) {
      log_unit += log(size);
      for (int i = 0; i < g->count; i++) {
        g->all[i] /= size;
        g->none[i] /= size;
      }
    }
  }
  return log_unit;
}

/* Adds the nodes, whose products count `by` times. */
LW_VECTORISED static void add_scores(integral *s, const window *w, nodes *g,
                                     double by) {
  double part[LW_NODES], weight[LW_NODES];
  lw_four zeroth = {0}, first = {0}, second = {0};
  for (int i = 0; i < g->count; i += 4) {
    const lw_four mass = by * (LW_FOUR(g->all + i) - LW_FOUR(g->none + i));
    LW_SET_FOUR(g->all + i) *= by;
    zeroth += LW_SET_FOUR(part + i) = mass;
    first += mass * LW_FOUR(g->node + i);
    second += mass * LW_FOUR(g->node + i) * LW_FOUR(g->node + i);
  }
  const double mass = LW_SUM_FOUR(zeroth);
  if (!(mass > 1e-30 * s->total))
    return;
  const double centre = LW_SUM_FOUR(first) / mass;
  const double share = mass / (s->total + mass);
  const double apart = g->origin - s->mean + centre;
  s->var += share * (LW_SUM_FOUR(second) / mass - centre * centre - s->var +
                     (1 - share) * apart * apart);
  s->mean = share < 1 ? s->mean + share * apart : g->origin + centre;
  s->total += mass;
  for (int j = 0; j <= s->n; j++) {
    lw_item_label *l = s->factor + j;
    if (!varies(l, w))
      continue;
    const double *clean = s->work + lw_at(0, j, LW_ITEM_WORK);
    const double *product = l->part == IN_PART ? g->all : part;
    const double is_prior = j == s->n;
    for (int i = 0; i < g->count; i += 4)
      LW_SET_FOUR(weight + i) =
          LW_FOUR(product + i) /
          (LW_FOUR(clean + i) + l->gross + is_prior * LW_FOUR(g->far + i));
    lw_score_label(l, g->origin, g->node, g->count, clean, weight);
  }
}

/* Moves a product's size into its log, before it can overflow. */
static inline void keep_in_range(double *product, double *log_product) {
  if (*product < 1e-100 || *product > 1e100) {
    *log_product += log(*product);
    *product = 1;
  }
}

static void place_nodes(nodes *g, int first, int count, double step) {
  g->count = lw_imin(LW_NODES, count - first);
  for (int i = 0; i < g->count; i++)
    g->node[i] = (first + i - (count - 1) / 2.0) * step;
}

/* The clamp also holds for the NaN of a fit that has run away. */
static int node_count(double width, double step) {
  return 4 * (int)(lw_clamp(width / step / 4, 0, MOST_NODES) + 1);
}

/* Many labels leave their mass in a small part of the window. Nodes that are
 * COARSE steps apart miss a mode's height by e^2.5 at most, and so find that
 * part. Sets its `middle`, and returns its width. */
static double narrow(const integral *s, const window *w, double step,
                     double *middle) {
  const int count = node_count(w->to - w->from, COARSE * step);
  *middle = (w->from + w->to) / 2;
  if (count <= 8 || count > LW_NODES)
    return w->to - w->from;
  nodes g = {.origin = *middle};
  place_nodes(&g, 0, count, COARSE * step);
  multiply(s, w, &g);
  double least = 0;
  for (int i = 0; i < count; i++)
    least = lw_max(least, 1e-10 * (g.all[i] -= g.none[i]));
  int first = 0, last = count - 1;
  while (first < last && g.all[first] < least)
    first++;
  while (first < last && g.all[last] < least)
    last--;
  *middle += (g.node[first] + g.node[last]) / 2;
  return (last - first + 1.5) * COARSE * step;
}

/* `precision` is that of the factor which starts the part. It counts twice, as
 * its own score needs close nodes. */
static void add_window(integral *s, window w, double precision) {
  double constant = 1, bound = 1, log_bound = 0;
  precision += s->prior->far > 0 ? 3 / s->prior->far_var : 0;
  for (const lw_item_label *l = s->factor; l < s->factor + s->n; l++) {
    const bool in_window = varies(l, &w);
    precision += in_window * l->sharpness;
    constant *= in_window ? 1 : l->gross;
    if (in_window && s->total > 0)
      bound *= l->gross + l->peak;
    keep_in_range(&constant, &w.log_constant);
    keep_in_range(&bound, &log_bound);
  }
  precision += varies(s->factor + s->n, &w) / s->factor[s->n].var;
  /* The prior integrates to 1, so a part is at most its labels' peaks. */
  if (s->total > 0 && w.log_constant + log_bound - s->log_unit +
                              log(constant / s->total) + log(bound) <
                          LOG_NEGLIGIBLE)
    return;
  const double step =
      lw_max(STEP / sqrt(precision), (w.to - w.from) / MOST_NODES);
  nodes g;
  const int count = node_count(narrow(s, &w, step, &g.origin), step);
  w.log_constant += log(constant * step);
  for (int done = 0; done < count; done += LW_NODES) {
    place_nodes(&g, done, count, step);
    const double log_unit = w.log_constant + multiply(s, &w, &g);
    if (log_unit > s->log_unit && s->total > 0)
      rescale(s, exp(s->log_unit - log_unit));
    if (log_unit > s->log_unit || s->total == 0)
      s->log_unit = log_unit;
    add_scores(s, &w, &g,
               log_unit < s->log_unit ? exp(log_unit - s->log_unit) : 1);
  }
}

/* In sds. A label that can hardly be gross stays clean further out. */
static double label_reach(const lw_item_label *l) {
  return l->rate > 0 && l->gross < 1e-8 ? sqrt(-2 * log(l->gross)) : REACH;
}

/* Sets where t can lie if this factor is clean. An oracle who hardly follows
 * the items confines it no more than the prior does. */
static void set_window(const lw_item_prior *prior, double far, double sds,
                       lw_item_label *l) {
  l->precision = 1 / l->var;
  l->sharpness = lw_square(l->slope) * l->precision;
  const double scale = sqrt(l->precision), reach = sds * l->var * scale;
  l->peak = l->low < l->high ? 1 : scale / sqrt(LW_TWO_PI);
  const double by = 1 / (l->slope + 1e-300);
  const double a = (l->low - reach) * by, b = (l->high + reach) * by;
  l->from = lw_min(a, b);
  l->to = lw_max(a, b);
  l->part = l->low < l->high ? OPEN : WAITING;
  if (l->part == OPEN)
    return;
  const double gap = lw_max(l->from - prior->mean, prior->mean - l->to);
  far += 3 * lw_max(gap, 0);
  l->from = lw_max(l->from, prior->mean - far);
  l->to = lw_min(l->to, prior->mean + far);
}

/* Returns false if no part is left. */
static bool add_part(integral *s) {
  lw_item_label *const end = s->factor + s->n + 1;
  const lw_item_label *first = NULL;
  for (const lw_item_label *l = s->factor; l < end; l++)
    if (l->part == WAITING &&
        (first == NULL || l->sharpness > first->sharpness))
      first = l;
  if (first == NULL)
    return false;
  window w = {first->from, first->to, 0};
  const double widest = 1.7 * (w.to - w.from);
  for (lw_item_label *l = s->factor; l < end; l++)
    if (l == first ||
        (l->part == WAITING &&
         lw_max(w.to, l->to) - lw_min(w.from, l->from) <= widest)) {
      l->part = IN_PART;
      w.from = lw_min(w.from, l->from);
      w.to = lw_max(w.to, l->to);
    }
  add_window(s, w, first->sharpness);
  for (lw_item_label *l = s->factor; l < end; l++)
    l->part = l->part == IN_PART ? GROSS : l->part;
  return s->prior->far > 0 || s->factor[s->n].part != GROSS;
}

/* Without gross errors the posterior has one mode. An interval acts on it as a
 * point at its nearest edge, unless the reading lies within it. */
static void add_mode(integral *s) {
  lw_item_label *const end = s->factor + s->n + 1;
  double centre = s->prior->mean, closed = 0, most = 0;
  for (int pass = 0; pass < 4; pass++) {
    double precision = 0, sum = 0;
    closed = 0;
    for (lw_item_label *l = s->factor; l < end; l++) {
      const double reading = l->slope * centre, weight = l->slope / l->var;
      const double nearest = lw_min(lw_max(reading, l->low), l->high);
      const bool acts = nearest != reading || l->low == l->high;
      precision += acts * weight * l->slope;
      sum += acts * weight * nearest;
      closed +=
          lw_square(l->slope) / (l->var + lw_square(l->high - l->low) / 8);
      most = lw_max(most, weight * l->slope);
      l->part = IN_PART;
      l->from = -INFINITY;
      l->to = INFINITY;
    }
    centre = sum / precision;
  }
  const double reach = (REACH + 1) / sqrt(closed);
  add_window(s, (window){centre - reach, centre + reach, 0}, most);
}

lw_item lw_integrate_item(const lw_item_prior *prior, lw_item_label *label,
                          int n, double *work) {
  bool robust = prior->far > 0, exact = true;
  double precision = 0;
  for (const lw_item_label *l = label; l < label + n; l++) {
    robust = robust || l->rate > 0;
    exact = exact && l->low == l->high;
    precision += lw_square(l->slope) / l->var;
  }
  if (exact && !robust)
    return lw_normal_item(prior, label, n);
  /* A prior that is far narrower than the labels can tell needs no less. */
  label[n] = (lw_item_label){.low = prior->mean,
                             .high = prior->mean,
                             .slope = 1,
                             .var = prior->var + 1e-9 / (precision + 1),
                             .rate = prior->far};
  integral s = {prior, label, n, NULL, -INFINITY, 0, prior->mean, 0};
  s.work = work;
  const double far =
      FAR_REACH * sqrt(prior->far_var + prior->var) + fabs(prior->mean);
  for (lw_item_label *l = label; l < label + n; l++) {
    l->score = (lw_label_score){0};
    l->gross = lw_max(l->gross, LW_LEAST_LIKELIHOOD);
    set_window(prior, far, label_reach(l), l);
  }
  set_window(prior, far, n == 1 ? label_reach(label) : REACH, label + n);
  if (!robust)
    add_mode(&s);
  while (robust && add_part(&s))
    continue;
  const double loglik = s.log_unit + log(s.total + 1e-300);
  rescale(&s, s.total > 0 ? 1 / s.total : 0);
  lw_item item = {.loglik = loglik,
                  .by_mean = -label[n].score.bias,
                  .by_var = label[n].score.var,
                  .posterior = s.mean,
                  .posterior_var = lw_max(s.var, 0),
                  .near = lw_min(label[n].score.clean, 1)};
  for (lw_item_label *l = label; l < label + n; l++) {
    l->score.clean = l->rate > 0 ? lw_min(l->score.clean, 1) : 1;
    l->score.precision = lw_max(l->score.precision, 0);
    item.precision += lw_square(l->slope) * l->score.precision;
  }
  return item;
}
