/* Standard errors of the label model, from its expected information. */
#include "label/model.h"
#include "numeric/tiles.h"

/* Past these sizes only the diagonal of the variances' information is used.
 * With so many oracles, any two share too few items to matter. */
#define MOST_ORACLES 400
#define MOST_PAIRS 2e8

static bool is_dense(const lw_label_model *m) {
  const lw_label_table *table = &m->labels.table;
  return lw_overlap(m) && table->n_oracles < MOST_ORACLES &&
         (double)table->n_labels * table->most_per_item <= MOST_PAIRS;
}

/* Adds an item's terms, (V^-1)_jl^2 / 2 for its labels' covariance V, to the
 * information on model_var (row 0) and the oracles' variances. A label counts
 * as far as it is clean. */
static void add_item(const lw_label_model *m, const double *theta,
                     double extra_var, int i, bool dense, double *information) {
  const lw_label_table *table = &m->labels.table;
  const int first = table->item_start[i], last = table->item_start[i + 1];
  const int size = table->n_oracles + 1, stride = dense ? size : 0;
  const double var = m->model_var + extra_var;
  double precision = 0;
  for (int j = first; j < last; j++)
    precision += m->clean[j] / m->label_var[j] *
                 lw_square(lw_slope(m, theta, table->oracle[j]));
  const double shrink = 1 / (1 + var * precision);
  information[0] += lw_square(precision * shrink) / 2;
  for (int j = first; j < last; j++) {
    const int k = table->oracle[j];
    const double clean = m->clean[j], own_var = lw_total_var(m, k);
    const double u = lw_square(lw_slope(m, theta, k)) / m->label_var[j];
    const double own = shrink * (1 + var * (precision - clean * u));
    information[lw_at(k + 1, k + 1, stride)] +=
        lw_square(clean * own / own_var) / 2;
    if (!dense)
      continue;
    information[lw_at(0, k + 1, size)] +=
        lw_square(clean * shrink) * u / own_var / 2;
    for (int l = first; l < last; l++) {
      const int o = table->oracle[l];
      const double v = lw_square(lw_slope(m, theta, o)) / m->label_var[l];
      if (l != j && k <= o)
        information[lw_at(k + 1, o + 1, size)] +=
            lw_square(clean * m->clean[l] * var * shrink) * u * v /
            (2 * own_var * lw_total_var(m, o));
    }
  }
}

/* The information on a label's log variance that is left when it is not known
 * whether it is clean, nor how common and wide gross errors are; as a share of
 * what add_item() counts. `count` labels have this law, and the priors add a
 * little. The integral is over residuals on a geometric grid. */
static double mixture_efficiency(const lw_error_law *law, double uncertainty,
                                 int count) {
  const double var = law->noise_var + uncertainty, step = 0.1;
  double information[16] = {[0] = 1, [5] = 0.3, [10] = 0.3}, counted = 0;
  for (int node = -40; node < 100; node++) {
    const double r = sqrt(var) * exp(node * step);
    const lw_error_split s = lw_split_error(law, r, uncertainty);
    const double flat = r < law->range / 2 ? 0 : s.guess;
    const double mass = 2 * count * s.density * (1 - flat) * r * step;
    const double score[4] = {
        1 - s.clean - law->rate, s.wide * (r * r * s.wide_precision - 1) / 2,
        s.guess - (1 - s.clean) * law->guess, s.clean * (r * r / var - 1) / 2};
    for (int j = 0; j < 4; j++)
      lw_axpy(mass * score[j], score, 4, information + lw_at(0, j, 4));
    counted += mass * lw_square(s.clean) / 2;
  }
  return lw_cholesky(information, 4)
             ? lw_min(lw_square(information[15]) / counted, 1)
             : 1;
}

static double oracle_efficiency(const lw_label_model *m, int k) {
  const lw_label_table *table = &m->labels.table;
  const int count = lw_oracle_count(table, k);
  lw_error_law law = m->law[k];
  law.noise_var = lw_total_var(m, k);
  law.range = sqrt(LW_TWO_PI * (1 + law.wide_var));
  law.wide_var += lw_square(LW_GROSS_WIDTH) * law.noise_var;
  /* The typical variance of a label given its item's other labels. */
  double precision = 0;
  for (int at = table->oracle_start[k]; at < table->oracle_start[k + 1]; at++) {
    const int j = table->by_oracle[at];
    const double var = m->item[table->item[j]].posterior_var / m->label_var[j];
    precision +=
        lw_max(1 - m->clean[j] * var, 0.01) / (1 + (1 - m->clean[j]) * var);
  }
  return mixture_efficiency(&law, law.noise_var * (count / precision - 1),
                            count);
}

void lw_variance_errors(const lw_label_model *m, const double *theta,
                        const double *extra_var, double *var_se,
                        double *shrunk_by) {
  const lw_label_table *table = &m->labels.table;
  const int size = table->n_oracles + 1;
  const bool dense = is_dense(m);
  const int stride = dense ? size : 0;
  double *information = lw_doubles(lw_at(size, size, stride));
  for (int i = 0; i < table->n_items; i++)
    add_item(m, theta, extra_var[i], i, dense, information);
  for (int k = 0; k < size; k++) {
    shrunk_by[k] = k > 0 ? -lw_prior_by_var(m, theta, k - 1) : 0;
    var_se[k] = 1 / sqrt(information[lw_at(k, k, stride)]);
    information[lw_at(k, k, stride)] *= 1 + 1e-9;
  }
  if (dense && lw_cholesky(information, size)) {
    lw_cholesky_solve(information, size, shrunk_by);
    lw_cholesky_inverse(information, size, information);
    for (int k = 0; k < size; k++)
      var_se[k] = sqrt(information[lw_at(k, k, size)]);
  } else {
    for (int k = 0; k < size; k++)
      shrunk_by[k] *= lw_square(var_se[k]);
  }
  for (int k = 1; k < size && m->labels.robust; k++) {
    const double efficiency = oracle_efficiency(m, k - 1);
    var_se[k] /= sqrt(efficiency);
    shrunk_by[k] /= efficiency;
  }
}

double lw_average_variance(const lw_label_model *m, const double *theta,
                           const double *share, bool scale, double *se) {
  const lw_label_table *table = &m->labels.table;
  double total = 0, variance = 0;
  for (int k = 0; k < table->n_oracles; k++) {
    const double unseen =
        lw_max(1 - (double)lw_oracle_count(table, k) / table->n_items, 0);
    const double slope = lw_slope(m, theta, k);
    double information = 1e-3;
    for (int at = table->oracle_start[k]; at < table->oracle_start[k + 1];
         at++) {
      const int j = table->by_oracle[at];
      const lw_item *item = m->item + table->item[j];
      const double w = m->clean[j] / m->label_var[j];
      const double others =
          item->posterior_var /
          lw_max(1 - w * slope * slope * item->posterior_var, 1e-8);
      information += (scale ? lw_square(item->posterior) : 1) * w /
                     (1 + w * slope * slope * others * unseen);
    }
    se[k] = 1 / sqrt(information);
    total += information;
    variance += lw_square(share[k]) / information;
  }
  return lw_max(variance - 1 / total, 0);
}

/* Adds c_j c_l (V^-1)_jl for each pair of an item's labels. A group's error is
 * left out: it would cancel among its oracles. */
static void add_effects(const lw_label_model *m, const double *theta,
                        const double *covariate, int i, int stride,
                        double *information) {
  const lw_label_table *table = &m->labels.table;
  const int first = table->item_start[i], last = table->item_start[i + 1];
  double precision = 1 / m->model_var;
  for (int j = first; j < last; j++)
    precision += m->clean[j] / m->label_var[j] *
                 lw_square(lw_slope(m, theta, table->oracle[j]));
  for (int j = first; j < last; j++) {
    const int k = table->oracle[j];
    const double own =
        (covariate ? covariate[j] : 1) * m->clean[j] / m->label_var[j];
    information[lw_at(k, k, stride)] += own * (covariate ? covariate[j] : 1);
    for (int l = stride > 0 ? first : j; l < (stride > 0 ? last : j + 1); l++) {
      const int o = table->oracle[l];
      const double other =
          (covariate ? covariate[l] : 1) * m->clean[l] / m->label_var[l];
      information[lw_at(k, o, stride)] -= own * other * lw_slope(m, theta, k) *
                                          lw_slope(m, theta, o) / precision;
    }
  }
}

void lw_effect_errors(const lw_label_model *m, const double *theta,
                      const double *covariate, const double *share,
                      double *se) {
  const void *mark = lw_mark();
  const lw_label_table *table = &m->labels.table;
  const int n = table->n_oracles, stride = is_dense(m) ? n : 0;
  double *matrix = lw_doubles(lw_at(n, n, stride)), *shared = lw_doubles(n);
  for (int i = 0; i < table->n_items; i++)
    add_effects(m, theta, covariate, i, stride, matrix);
  for (int k = 0; k < n; k++) {
    matrix[lw_at(k, k, stride)] =
        matrix[lw_at(k, k, stride)] * (1 + 1e-9) + 1e-9;
    se[k] = 1 / matrix[lw_at(k, k, stride)];
    shared[k] = share ? share[k] * se[k] : 0;
  }
  if (stride > 0 && lw_cholesky(matrix, n)) {
    lw_cholesky_inverse(matrix, n, matrix);
    for (int k = 0; k < n; k++) {
      se[k] = matrix[lw_at(k, k, n)];
      shared[k] = share ? lw_dot(matrix + lw_at(0, k, n), share, n) : 0;
    }
  }
  const double average = share ? lw_dot(share, shared, n) : 0;
  for (int k = 0; k < n; k++)
    se[k] = sqrt(lw_max(se[k] - 2 * shared[k] + average, 0));
  lw_release(mark);
}
