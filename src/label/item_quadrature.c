/* With gross errors the posterior of t may have modes of very different widths.
 * So the integral is split, exactly, into parts. Each takes the most precise
 * label that is left, with those that agree with it, and covers the case that
 * one of these is clean and all labels of earlier parts are gross. The last
 * part covers all that is left. Parts that cannot matter are not visited.
 *
 * That is done first with the labels far from the prior held gross, and then
 * for the case that one of those is clean.
 *
 * t is measured from its prior mean, so that small variances stay precise. */
#include "label/reading.h"
#include "numeric/simd.h"
#include "numeric/tiles.h"

#define LOG_NEGLIGIBLE (-17.0)
#define MOST_NODES 4096

/* Beginning a part costs as much as this many nodes. */
#define PART_NODES 24

/* A label's `part` is one of these. A FREE one may be clean or gross in every
 * part that is left. */
enum { FREE, WAITING, IN_PART, GROSS };

typedef struct {
  double mean, var;
  lw_item_label *label;
  int n;
  double *work;
  /* The sums so far, and the labels' scores, are in units of exp(log_unit). */
  double log_unit, total, first, second;
} integral;

static void rescale(integral *s, double factor) {
  s->total *= factor;
  s->first *= factor;
  s->second *= factor;
  for (int j = 0; j < s->n; j++) {
    lw_label_score *score = &s->label[j].score;
    *score =
        (lw_label_score){score->bias * factor,      score->slope * factor,
                         score->noise_var * factor, score->wide_var * factor,
                         score->clean * factor,     score->wide * factor,
                         score->guess * factor};
  }
}

static double *reading_of(const integral *s, int j) {
  return s->work + lw_at(0, j, LW_READING_ROWS * LW_NODES);
}

/* Multiplies all[count] by the labels' likelihoods, and none[count] by the same
 * with the part's labels gross. Returns the log of the factor taken out. */
LW_VECTORISED static double multiply(const integral *s, int count, double *all,
                                     double *none) {
  double log_unit = 0;
  for (int j = 0; j < s->n; j++) {
    const double *clean = reading_of(s, j), *gross = clean + count;
    const double in_all = s->label[j].part != GROSS;
    const double in_none = s->label[j].part <= WAITING;
    lw_four sum = {0};
    for (int i = 0; i < count; i += 4) {
      sum += LW_SET_FOUR(all + i) *=
          LW_FOUR(gross + i) + in_all * LW_FOUR(clean + i);
      LW_SET_FOUR(none + i) *=
          LW_FOUR(gross + i) + in_none * LW_FOUR(clean + i);
    }
    const double size = LW_SUM_FOUR(sum);
    if (size < 1e-80 || size > 1e80) {
      log_unit += log(size);
      for (int i = 0; i < count; i++) {
        all[i] /= size;
        none[i] /= size;
      }
    }
  }
  return log_unit;
}

/* The part's integrand is all - none. */
LW_VECTORISED static void add_scores(integral *s, const double *node, int count,
                                     const double *all, const double *none) {
  double by_clean[LW_NODES], by_gross[LW_NODES];
  for (int i = 0; i < count; i++) {
    s->total += all[i] - none[i];
    s->first += (all[i] - none[i]) * node[i];
    s->second += (all[i] - none[i]) * node[i] * node[i];
  }
  for (int j = 0; j < s->n; j++) {
    const double *reading = reading_of(s, j);
    const int part = s->label[j].part;
    for (int i = 0; i < count; i += 4) {
      const lw_four gross = LW_FOUR(reading + count + i);
      const lw_four either = gross + LW_FOUR(reading + i);
      const lw_four a = LW_FOUR(all + i), b = LW_FOUR(none + i);
      if (part == IN_PART) {
        LW_SET_FOUR(by_clean + i) = a / either;
        LW_SET_FOUR(by_gross + i) = LW_FOUR(by_clean + i) - b / gross;
      } else {
        LW_SET_FOUR(by_gross + i) = (a - b) / (part == GROSS ? gross : either);
        LW_SET_FOUR(by_clean + i) =
            LW_FOUR(by_gross + i) * (double)(part != GROSS);
      }
    }
    lw_score_label(reading, node, by_clean, by_gross, count,
                   &s->label[j].score);
  }
}

/* Adds up to LW_NODES nodes, whose weights are weight[] exp(log_unit). */
static void add_nodes(integral *s, const double *node, double *weight,
                      double log_unit, int count, bool split) {
  double none[LW_NODES];
  for (int i = 0; i < count; i++)
    none[i] = split ? weight[i] : 0;
  for (int j = 0; j < s->n; j++)
    lw_read_label(s->label + j, s->label[j].part != GROSS, s->mean, node, count,
                  reading_of(s, j));
  log_unit += multiply(s, count, weight, none);
  if (log_unit > s->log_unit) {
    if (s->total != 0)
      rescale(s, exp(s->log_unit - log_unit));
    s->log_unit = log_unit;
  }
  const double factor = exp(log_unit - s->log_unit);
  for (int i = 0; i < count; i++) {
    weight[i] *= factor;
    none[i] *= factor;
  }
  add_scores(s, node, count, weight, none);
}

static void add_window(integral *s, double from, double to, double step,
                       bool split) {
  step = lw_max(step, (to - from) / MOST_NODES);
  const int count = 4 * (int)((to - from) / step / 4 + 1);
  const double start = (from + to - (count - 1) * step) / 2;
  const double log_step = log(step * step / (LW_TWO_PI * s->var)) / 2;
  for (int done = 0; done < count; done += LW_NODES) {
    const int size = lw_imin(LW_NODES, count - done);
    double node[LW_NODES], weight[LW_NODES], least = INFINITY;
    for (int i = 0; i < size; i++) {
      node[i] = start + (done + i) * step;
      least = lw_min(least, node[i] * node[i]);
    }
    for (int i = 0; i < size; i++)
      weight[i] = node[i] * node[i] - least;
    lw_decay(-0.5 / s->var, size, weight);
    add_nodes(s, node, weight, log_step - least / (2 * s->var), size, split);
  }
}

static double clamp(double x, double low, double high) {
  return lw_min(lw_max(x, low), high);
}

/* Sets where t can lie if this label is clean, and by what log factor the prior
 * then keeps its likelihood below its peak. */
static void set_window(const integral *s, lw_item_label *l) {
  const double total = l->law.noise_var + lw_square(l->slope) * s->var;
  const double centre = l->slope * s->mean, far = LW_REACH * sqrt(total);
  const double gain = l->slope * s->var / total;
  const double a = gain * clamp(-far, l->low - centre, l->high - centre);
  const double b = gain * clamp(far, l->low - centre, l->high - centre);
  const double reach = LW_REACH * sqrt(s->var * l->law.noise_var / total);
  l->surprise =
      lw_square(clamp(0, l->low - centre, l->high - centre)) / (2 * total);
  l->from = lw_min(a, b) - reach;
  l->to = lw_max(a, b) + reach;
}

/* The most that a part of the label's law, of this peak density, can give. */
static double peak(const lw_item_label *l, double density) {
  return l->low < l->high ? lw_min((l->high - l->low) * density, 1) : density;
}

static double gross_peak(const lw_item_label *l) {
  const lw_error_law *law = &l->law;
  return law->rate * (peak(l, 0.4 / sqrt(law->wide_var)) + 1 / law->range);
}

/* The log of a bound on all the parts that are left. */
static double log_bound(const integral *s) {
  double log_product = 0, product = 1;
  for (int j = 0; j < s->n; j++) {
    const lw_item_label *l = s->label + j;
    product *= gross_peak(l) +
               (l->part == GROSS ? 0 : peak(l, 0.4 / sqrt(l->law.noise_var)));
    if (product < 1e-100 || product > 1e100) {
      log_product += log(product);
      product = 1;
    }
  }
  return log_product + log(product);
}

/* Whether the parts that are left can matter. Labels too surprising to matter
 * when clean are counted as gross from now on. */
static bool worth_more(integral *s) {
  const double room =
      log_bound(s) - s->log_unit - log(s->total) - LOG_NEGLIGIBLE;
  bool dropped = false;
  for (lw_item_label *l = s->label; l < s->label + s->n && room > 0; l++)
    if (l->part == WAITING && l->surprise > room) {
      l->part = GROSS;
      dropped = true;
    }
  return dropped ? worth_more(s) : !(room < 0);
}

/* Returns false after the last part. That is left out unless `to_the_end`. */
static bool add_part(integral *s, bool to_the_end) {
  const lw_item_label *first = NULL;
  double precision = 1 / s->var, most = -1;
  double high = LW_REACH * sqrt(s->var), low = -high;
  for (lw_item_label *l = s->label; l < s->label + s->n; l++) {
    const double own = lw_square(l->slope) / l->law.noise_var;
    /* Student's t needs closer nodes than a normal law of its width. */
    precision +=
        l->part == GROSS ? 4 * lw_square(l->slope) / l->law.wide_var : own;
    if (l->part != WAITING)
      continue;
    low = lw_min(low, l->from);
    high = lw_max(high, l->to);
    if (own > most) {
      most = own;
      first = l;
    }
  }
  const double step = LW_STEP / sqrt(precision);
  double from = first ? first->from : low, to = first ? first->to : high;
  if (to_the_end && high - low <= to - from + PART_NODES * step) {
    add_window(s, low, high, step, false);
    return false;
  }
  if (first == NULL)
    return false;
  const double widest = to - from + lw_max(to - from, PART_NODES * step);
  for (lw_item_label *l = s->label; l < s->label + s->n; l++)
    if (l->part == WAITING &&
        lw_max(to, l->to) - lw_min(from, l->from) <= widest) {
      l->part = IN_PART;
      from = lw_min(from, l->from);
      to = lw_max(to, l->to);
    }
  add_window(s, from, to, step, true);
  for (lw_item_label *l = s->label; l < s->label + s->n; l++)
    l->part = l->part == IN_PART ? GROSS : l->part;
  return true;
}

static void add_parts(integral *s) {
  const double far = lw_square(LW_REACH) / 2;
  bool any_far = false;
  for (lw_item_label *l = s->label; l < s->label + s->n; l++) {
    set_window(s, l);
    l->part = l->surprise > far ? GROSS : WAITING;
    any_far = any_far || l->part == GROSS;
  }
  while (add_part(s, true) && worth_more(s))
    continue;
  for (lw_item_label *l = s->label; l < s->label + s->n; l++)
    l->part = l->surprise > far ? WAITING : FREE;
  while (any_far && worth_more(s) && add_part(s, false))
    continue;
}

/* Without gross errors the posterior has one mode. A label at an end of the
 * scale counts as a point if t is not yet beyond it. */
static void add_mode(integral *s, double step) {
  double centre = 0, closed = 1 / s->var, slack = 0;
  for (int pass = 0; pass < 3; pass++) {
    double precision = 1 / s->var, sum = 0;
    for (const lw_item_label *l = s->label; l < s->label + s->n; l++) {
      const double reading = l->slope * (s->mean + centre);
      const bool open = isinf(l->high - l->low);
      const double nearest = clamp(reading, l->low, l->high);
      if (open && nearest == reading)
        continue;
      const double weight = l->slope / l->law.noise_var;
      precision += weight * l->slope;
      sum += weight *
             ((open ? nearest : (l->low + l->high) / 2) - l->slope * s->mean);
      if (pass == 0 && !open) {
        const double width = l->high - l->low;
        closed += lw_square(l->slope) / (l->law.noise_var + width * width / 12);
        slack += fabs(weight) * width / 2;
      }
    }
    centre = sum / precision;
    slack /= pass == 0 ? precision : 1;
  }
  const double reach = (LW_REACH + 1) / sqrt(closed) + slack;
  add_window(s, centre - reach, centre + reach, step, false);
}

/* Where the labels say next to nothing beside the prior: Gauss and Hermite's
 * rule.
 */
static void add_prior(integral *s) {
  const double inner = sqrt(s->var * (3 - sqrt(6))), share = (3 + sqrt(6)) / 12;
  const double outer = sqrt(s->var * (3 + sqrt(6)));
  const double node[4] = {-outer, -inner, inner, outer};
  double weight[4] = {0.5 - share, share, share, 0.5 - share};
  add_nodes(s, node, weight, 0, 4, false);
}

lw_item lw_quadrature_item(double mean, double var, lw_item_label *label, int n,
                           double *work) {
  integral s = {mean, var, label, n, NULL, -INFINITY, 0, 0, 0};
  s.work = work;
  const double precision = lw_most_precision(var, label, n);
  for (int j = 0; j < n; j++) {
    label[j].score = (lw_label_score){0};
    label[j].part = WAITING;
  }
  if (var * precision < 1.001) {
    add_prior(&s);
  } else if (label->law.rate == 0) {
    add_mode(&s, LW_STEP / sqrt(precision));
  } else {
    add_parts(&s);
  }
  const double loss = -s.log_unit - log(s.total);
  rescale(&s, 1 / s.total);
  lw_item item = {loss, 0, 0, mean + s.first,
                  lw_max(s.second - s.first * s.first, 0)};
  for (int j = 0; j < n; j++) {
    item.d_mean += label[j].slope * label[j].score.bias;
    item.d_var += label[j].slope * label[j].score.slope / (2 * var);
    label[j].score.slope += label[j].score.bias * mean;
  }
  /* The moments give the same, and more precisely unless the prior is narrow.
   */
  if (var * precision > 2) {
    item.d_mean = -s.first / var;
    item.d_var = (1 - s.second / var) / (2 * var);
  }
  return item;
}
