/* The label model: what oracles say, given each item's true value t (Ristovski
 * et al., eq. 1 to 12, extended). It knows t only by its prior mean and
 * variance.
 *
 *   t              = mean + N(0, model_var + extra_var), or else far out
 *   reading        = bias + w'effect + slope (t + its group's error) + noise
 *   noise variance = sd^2 exp(z'gamma + g(level)) hardness / weight
 *   label          = the reading, in the form of its family; or a gross error
 *
 * Labels are scaled to a spread of about 1. */
#pragma once

#include "item/item.h"
#include "numeric/linalg.h"
#include "numeric/threads.h"
#include "oracle/teams.h"

typedef struct lw_label_model lw_label_model;
typedef struct lw_tally lw_tally;

/* The kinds of parameter of which each oracle has one: its log sd, bias, slope
 * and logit rate of gross errors. An effect for each column of w follows, and
 * then a gamma for each column of z. */
enum { LW_NOISE, LW_BIAS, LW_SLOPE, LW_RATE, LW_EFFECT, LW_GAMMA };

/* The oracles' values of one kind are normal about a centre, with a spread that
 * is half-t with this `scale` and `df`. The centre is N(mean, sd^2). A share
 * `odd` of the oracles is unlike the rest, and has a Cauchy law of this
 * `width`.
 */
typedef struct {
  double scale, df, mean, sd, odd, width;
} lw_prior;

/* Labels that read differences couple their items, and leave t without an
 * origin. Each item then has a belief in theta, and each label a message. */
typedef struct {
  /* In place of lw_integrate_item(), for item i. */
  lw_item (*integrate)(const lw_label_model *m, int i,
                       const lw_item_prior *prior, lw_item_label *label);
  /* Takes label j's message. */
  void (*send)(const lw_label_model *m, int j, const lw_item_label *label,
               double shift, double var, lw_tally *sum);
  void (*end_sweep)(lw_label_model *m);
  /* The beliefs' part of lw_label_step(). */
  void (*step)(const lw_label_model *m, double *step, double *precision);
} lw_coupling;

/* A family is all that knows what a label is. */
typedef struct {
  /* Sets theta, and value[n_items] to a first guess at each t. Items with one
   * label are assessed against mean[n_items]. */
  void (*start)(lw_label_model *m, const double *mean, double *value);
  /* Sets the items' levels from the oracles' parameters; NULL if labels have
   * none. */
  void (*find_levels)(lw_label_model *m, const double *mean);
  lw_prior prior[LW_GAMMA + 1];
  /* Given label j's slope and variance, sets its interval, before any bias. */
  void (*likelihood)(const lw_label_model *m, int j, lw_item_label *label);
  /* Adds the label's score for the family's own parameters; NULL if it has
   * none. They are in ascending order, and above 0 if the first starts there.
   */
  void (*score)(const lw_label_model *m, int j, const lw_item_label *label,
                lw_tally *sum);
  /* Their start counts as a prior, with this share of their information. */
  double pull;
  /* Whether each oracle has a factor on them, whose log is the last block. */
  bool personal;
  /* Whether labels measure t in their own units. They can then lie far out, and
   * show that an item is hard. Otherwise t's unit is the oracles' typical
   * noise, and an item's labels say too little to go without a prior. */
  bool measured;
  /* NULL, unless labels read differences between items. */
  const lw_coupling *coupling;
} lw_family;

typedef struct {
  const lw_family *family;
  lw_label_table table;
  lw_teams teams;
  const double *code; /* n_labels, or NULL: what the family makes of each */
  const int *partner; /* n_labels, or NULL: the same label, of another item */
  const double *own;  /* n_own: the start of the family's own parameters */
  int n_own;
  double censored;      /* the share of labels that leave t open on one side */
  const double *weight; /* n_labels */
  const double *gross; /* n_labels: a factor on its likelihood as a gross error;
                          0 if verified */
  const double *given; /* n_labels, if measured: from the user's zero */
  const double *stuck; /* n_labels, or NULL: the odds that it says nothing */
  /* n_labels, or NULL: its rounding beyond its oracle's; and the log of the
   * factor by which its value is too common. */
  const double *coarser, *spike;
  /* n_labels, or NULL: how many repeats a label is the mean of, and the
   * variance by which each of those differs from its oracle's view of the item.
   */
  const double *repeats, *repeat_var;
  /* n_labels, or NULL: 1 if it is censored at a limit of its own. */
  const double *limited;
  /* n_oracles, or NULL: 1 if its variance is known, and is its `rounding`. */
  const double *fixed;
  const double *ends; /* n_oracles x 2, if measured: of its scale */
  const double
      *rounding; /* n_oracles: the part of its variance that is rounding */
  const double *least; /* n_oracles: the least variance of its noise */
  double least_model_var;
  /* n_oracles, or NULL: from 0 to 1, how far it is a model of the predictors.
   */
  const double *modelled;
  double resolution;     /* if measured: the finest step between labels */
  lw_matrix z, w;        /* n_labels rows, standardised */
  const double *of_item; /* w.p: 1 if the column never varies within an item */
  const double *carries; /* n_oracles: see lw_find_carriers() */
  /* n_oracles: near 0 for an oracle with a few items, whose own hardness says
   * all that its load could, and near 1 for one with many. */
  const double *load_weight;
  const int *group;     /* n_oracles: from 1, or 0 for none */
  const double *shared; /* n_groups: its error's variance; NaN: estimate it */
  int n_groups;
  bool overlap; /* whether some item of the fit has two labels */
  bool noise, bias, slope, robust, shrink; /* noise: whether sds are free */
  bool levelled; /* whether the noise follows the items' levels; see level.c */
  bool assigned; /* whether who labels an item may say something of it */
  int reference; /* the oracle with bias 0 and slope 1; -1 for their average */
  /* n_oracles: by how much each counts in that average. NULL for its number of
   * sound labels. */
  const double *trust;
} lw_labels;

/* The parameters lie in one vector, theta. It starts with the model's log sd,
 * the logit of the share of far items, and one over the degrees of freedom of
 * the items' hardness. Then come each group's log sd; a block for each kind,
 * which has a value for every oracle, their centre and their log spread; the
 * family's own parameters; each item's log hardness; if items are coupled,
 * each item's posterior mean; each item's level, and the knots and steps of
 * level.c; and the loads that go with the noises and with the biases. The last
 * three have their log spreads. */
enum { LW_MODEL_SD, LW_FAR, LW_HARD, LW_SHARED };

/* Sums over the labels, for each parameter before the hardnesses. */
typedef struct {
  double *score, *information, *squares; /* the last of the scores */
  double *cross;  /* n_oracles: the information shared by bias and slope */
  double *sound;  /* n_oracles: its labels that are no gross errors */
  double *within; /* n_oracles: the information on its bias from shared items */
  double loglik;
} lw_sums;

typedef struct {
  double score, information, squares;
} lw_score;

/* One thread's part of those sums. Labels meet their oracles in any order, so
 * all of an oracle's sums lie together. */
struct lw_tally {
  lw_score *common; /* for the parameters before the blocks */
  lw_score *own;    /* for the family's */
  /* n_oracles x (n_blocks + 1); the last holds cross, sound and within. */
  lw_score *oracle;
  double loglik;
  lw_item_label *label; /* scratch */
  lw_shared_error *group;
  double *work;
};

/* What a label's item is, given all else: its mean, less the posterior mean,
 * and its variance. */
typedef struct {
  float shift, var;
} lw_message;

/* What joint.h keeps between steps. */
typedef struct {
  lw_teams teams;
  const int *earlier; /* n_labels: see lw_earlier_of_team() */
  /* Each teams.most x n_oracles: the precision of the loads' prior, and the
   * covariance of the biases. */
  double *load_cell, *bias_cell;
  double load_unit;
  bool describing; /* whether only the biases' covariance is wanted */
} lw_joint;

#define LW_KNOTS 11

struct lw_label_model {
  lw_labels labels;
  int n_blocks, size;
  int own, hardness, levels, knots, steps, loads; /* where those begin */
  double *theta;
  /* For each parameter before the hardnesses, its variance given the others.
   * With `doubting`, those of the biases and slopes, and the lifts, add to the
   * labels' noise. */
  double *doubt;
  double *lift; /* 1 + n_oracles: from each variance to its posterior mean */
  bool doubting;
  double usual_level_noise; /* the mean of g over the fit's items */
  bool frozen;              /* whether theta is that of a fit to other items */
  double *origin_share,
      *share; /* n_oracles: the weights of the average bias and slope */
  double
      *label_share; /* n_oracles: a label's weight in its item's plain mean */
  double spread;    /* the variance of all the true values */
  /* The degrees of freedom that each oracle's bias uses, and that all the lines
   * take from the noise. */
  double *bias_df, used_df;
  /* n_labels, for LW_NOISE and LW_BIAS: its oracle's share in its item's load.
   */
  double *load_share[2];
  /* 1 if the oracles' items may differ in spread. Where labels call in a
   * referee, only the whole likelihood is unbiased, and this is 0. */
  double unlike_spreads;
  lw_joint joint;
  /* n_items, or NULL before fit/screened.c has set them: the chance that the
   * item as a whole is sound, and the factor on all that its labels say. */
  const double *sound, *heeded;

  /* The latest evaluation. */
  lw_sums sum;
  lw_item *item;                /* n_items */
  double *scatter, *scatter_df; /* n_items: of its labels, and their df */
  double *load, *noise_load, *level_noise, *prior_var; /* n_items */
  /* n_items: the scores of a shift in all its labels, and in their log sds. */
  double *by_level, *by_hardness;
  double *clean, *var, *precision; /* n_labels, as in item.h */
  double *on_sd; /* n_labels: its information on its oracle's log sd */
  lw_message *message, *next; /* n_labels, if items are coupled */
  lw_tally slot[LW_SLOTS];
  int chunk, n_slots;
};

/* Far items lie this many of the labels' spreads out. A priori their share is
 * near 1 in 100, which has this logit. */
#define LW_FAR_SCALE 3.0
#define LW_FAR_LOGIT (-4.6)

/* Variances are never below what double precision can tell apart. */
#define LW_LEAST_VAR 1e-16

/* Where oracle k's value of a block is. k = n_oracles is the centre. */
static inline int lw_place(const lw_label_model *m, int block, int k) {
  return LW_SHARED + m->labels.n_groups +
         block * (m->labels.table.n_oracles + 2) + k;
}

static inline double *lw_values(const lw_label_model *m, int block) {
  return m->theta + lw_place(m, block, 0);
}

static inline double lw_label_slope(const lw_label_model *m, int j) {
  return lw_values(m, LW_SLOPE)[m->labels.table.oracle[j]];
}

static inline double *lw_own(const lw_label_model *m) {
  return m->theta + m->own;
}

static inline double *lw_levels(const lw_label_model *m) {
  return m->theta + m->levels;
}

static inline double *lw_knots(const lw_label_model *m) {
  return m->theta + m->knots;
}

static inline double *lw_beliefs_of(const lw_label_model *m) {
  return m->theta + m->hardness + m->labels.table.n_items;
}

/* Where the loads begin that go with LW_NOISE or LW_BIAS. */
static inline int lw_load_place(const lw_label_model *m, int block) {
  return m->loads + block * (m->labels.table.n_oracles + 1);
}

static inline bool lw_is_coupled(const lw_labels *labels) {
  return labels->family->coupling != NULL;
}

static inline bool lw_is_fixed(const lw_labels *labels, int k) {
  return labels->fixed != NULL && labels->fixed[k] > 0;
}

static inline bool lw_is_personal(const lw_labels *labels) {
  return labels->family->personal && labels->n_own > 0;
}

/* Whether a block is pooled jointly; see joint.h. */
static inline bool lw_is_joint(const lw_label_model *m, int block) {
  const lw_labels *labels = &m->labels;
  return labels->shrink && !lw_is_coupled(labels) &&
         labels->table.n_oracles > 1 &&
         (block == LW_BIAS ? labels->bias
                           : labels->assigned && labels->family->measured);
}

static inline void lw_add_score(lw_score *sum, double score,
                                double information) {
  sum->score += score;
  sum->information += information;
  sum->squares += score * score;
}

static inline const double *lw_shares(const lw_label_model *m, int block) {
  return block == LW_SLOPE ? m->share : m->origin_share;
}

/* Without an item that has two labels, the model's noise cannot be told from
 * the oracles'. It is then held at zero, and counted as theirs. */
static inline bool lw_overlap(const lw_label_model *m) {
  return m->labels.overlap;
}

/* Items that lie far out would otherwise pass for gross errors, or bend a noise
 * that varies with z. */
static inline bool lw_has_far_items(const lw_label_model *m) {
  const lw_labels *labels = &m->labels;
  return lw_overlap(m) && labels->family->measured &&
         (labels->robust || (labels->shrink && labels->z.p > 0));
}

static inline double lw_model_var(const lw_label_model *m) {
  return LW_LEAST_VAR + (lw_overlap(m) ? exp(2 * m->theta[LW_MODEL_SD]) : 0);
}

static inline double lw_logistic(double x) { return 1 / (1 + exp(-x)); }

/* The mean of a standard normal law above z. */
static inline double lw_mills(double z) {
  return z > 30 ? z + 1 / z
                : 2 * exp(-z * z / 2) / sqrt(LW_TWO_PI) / erfc(z / sqrt(2));
}

/* model.c */
lw_label_model lw_label_model_new(const lw_labels *labels);

/* The prior of item i, if its normal part has this mean and variance. */
lw_item_prior lw_prior_of(const lw_label_model *m, int i, double mean,
                          double var);

/* Evaluates the log-likelihood at theta, with its scores. Item i has the prior
 * mean[i], and the variance `var` plus extra_var[i]. */
void lw_evaluate_labels(lw_label_model *m, const double *mean, double var,
                        const double *extra_var);

/* Item i's log hardness, with its load and its level. */
static inline double lw_whole_hardness(const lw_label_model *m, int i) {
  return m->theta[m->hardness + i] + 2 * m->noise_load[i] + m->level_noise[i];
}

/* Fills m->noise_load and m->level_noise. */
void lw_set_item_noise(lw_label_model *m);

/* level.c: from 0 to 1, how far item i's labels fix its level. They do not if
 * its middle one lies at an end. */
double lw_level_known(const lw_label_model *m, int i);

/* How far they show the noise at that level. They do not if they lie on a
 * spike, which is no reading, nor if one label called in a referee as the
 * second. */
double lw_level_weight(const lw_label_model *m, int i);

/* How far t lies inside the end at which most of item i's several labels lie,
 * or else 0. */
double lw_way_to_end(const lw_label_model *m, int i, double t);

/* Sets the knots from the levels, given a typical label's noise. */
void lw_place_knots(lw_label_model *m, double noise_sd);

/* Fills out[n_items] with g, which is 0 at the lowest knot. Returns its mean.
 */
double lw_level_noise(const lw_label_model *m, double *out);

/* Fills step[LW_KNOTS] and its precision, from each item's score and
 * information for its log variance. */
void lw_smooth_level(const lw_label_model *m, const double *score,
                     const double *information, double *step,
                     double *precision);

/* Its part of lw_label_step(). */
void lw_step_level(const lw_label_model *m, double *step, double *precision);

/* loads.c: fills m->load_share. */
void lw_set_load_shares(lw_label_model *m);

/* out[n_items]: each item's load, from load[n_oracles]. */
void lw_item_loads(const lw_label_model *m, int block, const double *load,
                   double *out);

/* What all items have in common is left to the oracles' sds. */
void lw_centre_noise_loads(const lw_label_model *m, double *load);

/* The bias of label j, with the effects of its columns. */
double lw_label_bias(const lw_label_model *m, int j);

/* prior.c. Each oracle's estimate, less its offset; its variance; and the
 * probability that the oracle is like the rest. */
typedef struct {
  int n;
  double *estimate, *var, *usual;
} lw_estimates;

/* Sets that probability. */
void lw_find_odd(const lw_label_model *m, int block, const lw_prior *prior,
                 lw_estimates *e);

/* Sets the posterior means of the centre and of the spread, given the latter's
 * current value. A prior with the sd LW_FIXED_CENTRE holds the centre. */
#define LW_FIXED_CENTRE 1e-9
void lw_learn_prior(const lw_estimates *e, const lw_prior *prior,
                    double *centre, double *spread);

/* The normal law, about the centre, that acts on oracle k as its prior does,
 * when it lies `now` from there. `odd_var` is what its posterior variance gains
 * because it may or may not be like the rest. */
typedef struct {
  double mean, precision, odd_var;
} lw_normal_prior;
lw_normal_prior lw_prior_at(const lw_label_model *m, int block,
                            const lw_prior *prior, const lw_estimates *e, int k,
                            double centre, double tau, double now);

/* Skewed and tied labels scatter their scores more than their information says.
 * This is the sandwich's inflation, by which they then count for less. */
double lw_inflation(const lw_label_model *m, int block);

/* Pools a block, given the latest scores. Fills its part of
 * step[size] with the way to its posterior means, of m->doubt, and of
 * precision[size] with the curvature of that step. Oracle k's prior mean is the
 * centre plus offset[k]. */
void lw_pool(lw_label_model *m, int block, const lw_prior *prior,
             const double *offset, double *step, double *precision);

/* average.c: sets the weights of the average oracle, from sound[n_oracles]. */
void lw_set_shares(lw_label_model *m, const double *sound);

/* The share of the variance of oracle k's labels that follows the items. With
 * k = n_oracles, that of a typical oracle. */
double lw_reliability(const lw_label_model *m, int k);

/* Corrects a block's step, so that its average is 1 for slopes, and else 0.
 * Each value is then relative to that average, and shares its variance. */
void lw_hold_average(const lw_label_model *m, int block, double *precision,
                     double *step);

/* The average slope, under the weights of the average bias. */
double lw_origin_slope(const lw_label_model *m);

/* Moves t's origin, which the labels cannot see, so that joint biases average
 * 0. Returns how far each t has risen. */
double lw_hold_origin(lw_label_model *m);

/* step.c: moves theta back within its bounds. */
void lw_bound_labels(lw_label_model *m);

/* hardness.c: their part of lw_label_step(). They have at least so many degrees
 * of freedom. */
#define LW_LEAST_HARD_DF 2.5
void lw_step_hardness(const lw_label_model *m, double *step, double *precision);

/* The mean of one over the items' hardnesses, given one over their degrees of
 * freedom. What all items have in common is left to the oracles' sds, so item
 * i's hardness is multiplied by that. */
double lw_hardness_ease(const lw_label_model *m, double spread);
static inline double lw_log_hardness(const lw_label_model *m, int i,
                                     double spread, double ease) {
  return spread > 0 ? log(ease * (1 + spread * m->scatter[i]) /
                          (1 + spread * m->scatter_df[i]))
                    : 0;
}

/* What the items' unknown hardness adds to item i's log-likelihood. */
double lw_hardness_loglik(const lw_label_model *m, int i);

/* information.c: for model_var and each oracle's variance, the standard error
 * and how far shrinkage has moved it. Each array has 1 + n_oracles. Sets
 * m->lift. */
void lw_variance_errors(lw_label_model *m, const double *extra_var,
                        double *var_se, double *shrunk_by);

/* What integrating over the oracles' parameters would take off the
 * log-likelihood, by Laplace's method. */
double lw_complexity(const lw_label_model *m);

/* Averaging over the panel's noise makes an item's error Student's t. Fills
 * out[2] with the factor on its variance, and its degrees of freedom. */
void lw_average_noise(const lw_label_model *m, double *out);

/* se[n_oracles]: the standard error of each oracle's value of a block that
 * shifts its readings, as a difference from the average oracle if `centred`.
 * That average sets t's origin or scale, and is known less well than the
 * average by precision. Returns the excess variance, unless the joint
 * covariance holds it. */
double lw_effect_errors(const lw_label_model *m, int block, bool centred,
                        double *se);
