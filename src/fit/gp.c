#include "fit/gp.h"

/* Up to this many items, every round of an exact fit is exact. Above it, only
 * the last; and the search for the kernel starts at half the rank. */
#define EXACT_ROUNDS 800
#define FIRST_ROUNDS 3

typedef struct {
  lw_engine *engine;
  lw_gp *gp;
  bool joint;
  double *target, *noise;      /* n_items */
  const double *given;         /* n_items: the user's offset */
  double *offset;              /* n_items: the prior mean that the model sees */
  double *previous, *gradient; /* engine->size */
} alternation;

static double working_label(const alternation *a, int i) {
  return lw_working_response(a->engine, i) - a->given[i];
}

/* Reads the items' estimates. Returns how far they moved, in standard
 * deviations, and sets `growth` to the mean change in log noise. */
static double read_items(alternation *a, double *growth) {
  const lw_engine *e = a->engine;
  const int n = e->model.labels.table.n_items;
  double total = 0, sum = 0, moved = 0;
  *growth = 0;
  for (int i = 0; i < n; i++) {
    /* The floor keeps the kernel matrix positive definite. */
    const double noise = lw_max(1 / e->weight[i] - e->extra_var[i],
                                1e-9 * a->gp->kernel.amplitude);
    const double change = log(noise / a->noise[i]);
    moved += change * change;
    *growth += change / n;
    a->noise[i] = noise;
    total += 1 / noise;
    sum += working_label(a, i) / noise;
  }
  a->gp->centre = sum / total;
  for (int i = 0; i < n; i++) {
    const double target = working_label(a, i) - a->gp->centre;
    moved += lw_square(target - a->target[i]) / a->noise[i];
    a->target[i] = target;
  }
  return sqrt(moved / n);
}

static void smooth(alternation *a) {
  lw_smoother *s = &a->gp->smoother;
  lw_smooth(s, a->target, a->noise, a->gp->kernel.amplitude);
  for (int i = 0; i < s->points.n; i++) {
    a->offset[i] = a->given[i] + a->gp->centre +
                   (a->joint ? s->fitted[i] : s->left_mean[i]);
    a->engine->extra_var[i] = a->joint ? 0 : s->left_var[i];
  }
}

static void alternate(alternation *a, int rounds) {
  lw_engine *e = a->engine;
  lw_gp *gp = a->gp;
  const double tol = gp->tol;
  double damping = 1, last_growth = 0, last_df = 0;
  gp->progress.converged = false;
  for (int round = 0; round < rounds && !gp->progress.converged; round++) {
    smooth(a);
    const double df = gp->smoother.df;
    if (!gp->kernel.fixed_amplitude) /* MacKay's update */
      gp->kernel.amplitude = lw_max(gp->smoother.norm / df, 1e-10);
    lw_copy(e->theta, e->size, a->previous);
    lw_engine_maximise(e, lw_max(tol, 1e-6));
    for (int j = 0; j < e->size; j++) {
      const bool root = j <= e->model.labels.table.n_oracles;
      const double from = root ? fabs(a->previous[j]) : a->previous[j];
      e->theta[j] =
          from + damping * ((root ? fabs(e->theta[j]) : e->theta[j]) - from);
    }
    lw_engine_loss(e, e->theta, a->gradient);
    double growth = 0;
    const double moved = read_items(a, &growth);
    gp->progress.iterations++;
    gp->progress.converged =
        lw_max(moved / damping, fabs(df - last_df) / (1 + df)) < tol;
    /* Refitting all items at once overshoots when the kernel is flexible. The
     * ratio of two successive changes shows by how much. */
    if (growth * last_growth < 0)
      damping = lw_max(damping / (1 + lw_min(-growth / last_growth, 1)), 0.15);
    else
      damping = lw_min(1.2 * damping, 1);
    last_growth = growth;
    last_df = df;
  }
}

/* Tunes the kernel, and passes the noise scale that it found to the model. */
static void tune(alternation *a, lw_matrix points, int rank, bool nearby) {
  lw_engine *e = a->engine;
  lw_tune_kernel(points, a->target, a->noise, rank, nearby, &a->gp->kernel);
  const double scale = a->gp->kernel.noise_scale;
  if (lw_overlap(&e->model)) {
    const double noise = lw_median(a->noise, points.n);
    e->theta[0] = sqrt(
        lw_max(e->model.model_var + (scale - 1) * noise, 0.05 * scale * noise));
  } else {
    for (int k = 0; k < e->model.labels.table.n_oracles; k++)
      e->theta[e->model.at.sd + k] *= sqrt(scale);
  }
  for (int i = 0; i < points.n; i++)
    a->noise[i] = lw_max(scale * a->noise[i], 1e-9 * a->gp->kernel.amplitude);
}

void lw_fit_gp(lw_engine *engine, lw_matrix points, int rank, lw_gp *gp) {
  const int n = points.n;
  lw_kernel_settings *kernel = &gp->kernel;
  alternation a = {engine,
                   gp,
                   kernel->fixed_bandwidth && kernel->fixed_amplitude,
                   lw_doubles(n),
                   lw_filled(n, 1),
                   engine->columns.offset,
                   lw_doubles(n),
                   lw_doubles(engine->size),
                   lw_doubles(engine->size)};
  const int working_rank =
      !a.joint && rank >= n && n > EXACT_ROUNDS ? LW_TUNING_RANK : rank;
  double growth = 0;
  read_items(&a, &growth);
  engine->columns.offset = a.offset;
  if (!a.joint) {
    const bool large = n > EXACT_ROUNDS;
    const int first_rank = large ? lw_imin(rank, LW_TUNING_RANK / 2) : rank;
    tune(&a, points, first_rank, false);
    /* Once the oracles are better known, so are the targets. A lone oracle's
     * labels are the targets throughout. */
    const bool relearn =
        engine->model.labels.table.n_oracles > 1 || engine->model.labels.robust;
    if (relearn) {
      const void *mark = lw_mark();
      gp->smoother = lw_smoother_new(points, kernel->bandwidth, first_rank);
      alternate(&a, FIRST_ROUNDS);
      lw_release(mark);
    }
    if (relearn || large)
      tune(&a, points, rank, true);
  }
  gp->smoother = lw_smoother_new(points, kernel->bandwidth, working_rank);
  alternate(&a, engine->max_iter);
  if (working_rank != rank)
    gp->smoother = lw_smoother_new(points, kernel->bandwidth, rank);
  smooth(&a);
  lw_engine_loss(engine, engine->theta, a.gradient);
  /* The labels' likelihood given the estimates, times the estimates'. */
  gp->loglik = gp->smoother.loglik + engine->model.loglik;
  for (int i = 0; i < n; i++) {
    const double var = a.noise[i] + engine->extra_var[i];
    const double miss = a.target[i] + a.given[i] + gp->centre - a.offset[i];
    gp->loglik += (log(LW_TWO_PI * var) + miss * miss / var) / 2;
  }
}
