#include "label/oracle_model.h"

static lw_oracle_layout layout(const lw_oracle_data *data) {
  const int k = data->table.n_oracles, robust = data->robust ? k : 0;
  lw_oracle_layout at = {.model_sd = data->x.p};
  at.sd = at.model_sd + 1;
  at.centre = at.sd + k;
  at.bias = at.centre + 3;
  at.slope = at.bias + (data->bias ? k : 0);
  at.gamma = at.slope + (data->slope ? k : 0);
  at.rate = at.gamma + k * data->z.p;
  at.wide = at.rate + robust;
  at.flat = at.wide + robust;
  at.size = at.flat + robust;
  return at;
}

lw_oracle_model lw_oracle_model_new(const lw_oracle_data *data) {
  const lw_label_table *table = &data->table;
  lw_oracle_model m = {.data = *data, .at = layout(data)};
  m.theta = lw_doubles(m.at.size);
  m.extra_var = lw_doubles(table->n_items);
  m.order = lw_ints(table->n_labels);
  for (int j = 0; j < table->n_labels; j++)
    m.order[j] = j;
  m.law = lw_structs(table->n_oracles, sizeof(lw_error_law));
  m.mean = lw_doubles(table->n_items);
  m.item = lw_structs(table->n_items, sizeof(lw_item));
  m.item_weight = lw_doubles(table->n_items);
  m.var_gradient = lw_doubles((ptrdiff_t)table->n_oracles + 1);
  m.information = lw_doubles(m.at.size);
  m.label_var = lw_doubles(table->n_labels);
  m.label_clean = lw_doubles(table->n_labels);
  m.label_weight = lw_doubles(table->n_labels);
  m.wls = lw_wls_new(data->x);
  m.wls.ridge = data->ridge;
  m.buffer = lw_structs(table->most_per_item, sizeof(lw_item_label));
  m.work = lw_doubles((ptrdiff_t)table->n_items + table->n_oracles);
  return m;
}

static double logistic(double x) { return 1 / (1 + exp(-x)); }

/* Each oracle's law. Its wide_var is the excess over the least width. */
static void set_laws(lw_oracle_model *m, const double *theta, double *log_var) {
  m->model_var = m->model_floor + lw_square(theta[m->at.model_sd]);
  for (int k = 0; k < m->data.table.n_oracles; k++) {
    lw_error_law *law = m->law + k;
    law->noise_var = m->noise_floor + lw_square(theta[m->at.sd + k]);
    log_var[k] = log(law->noise_var);
    if (m->data.robust) {
      law->rate = logistic(theta[m->at.rate + k]);
      law->wide_var = m->wide_floor + exp(theta[m->at.wide + k]);
      law->flat = logistic(theta[m->at.flat + k]);
      law->range = m->range;
    }
  }
}

static void load_label(const lw_oracle_model *m, const double *theta,
                       const double *log_var, int j, lw_item_label *label) {
  const lw_oracle_data *data = &m->data;
  const int k = data->table.oracle[j], q = data->z.p;
  double effect = 0;
  for (int c = 0; c < q; c++)
    effect +=
        theta[m->at.gamma + k * q + c] * data->z.value[lw_at(j, c, data->z.n)];
  label->value = data->table.value[j] - lw_oracle_bias(m, theta, k);
  label->slope = lw_oracle_slope(m, theta, k);
  label->log_var = log_var[k] + effect - data->log_weight[j];
  label->law = m->law[k];
  label->law.noise_var *= (q > 0 ? exp(effect) : 1) / data->weight[j];
  label->law.wide_var += lw_square(LW_GROSS_WIDTH) * label->law.noise_var;
}

void lw_oracle_spreads(lw_oracle_model *m, double *out) {
  set_laws(m, m->theta, m->work);
  for (int j = 0; j < m->data.table.n_labels; j++) {
    load_label(m, m->theta, m->work, j, m->buffer);
    out[j] = m->buffer->law.noise_var / (lw_square(m->buffer->slope) + 1e-100);
  }
}

/* Fitting the coefficients uses up a `share` p / n of each item's information
 * on the variances. Giving it back is the restricted likelihood, exactly so
 * when items are equally precise. Returns the item's term of the loss. */
static double restrict_item(double share, double var, lw_item_label *label,
                            int n, double *d_var) {
  double precision = 1e-300;
  for (int j = 0; j < n; j++)
    precision += lw_square(label[j].slope) / label[j].law.noise_var;
  const double total = var + 1 / precision, rate = -share / (2 * total);
  *d_var += rate;
  for (int j = 0; j < n; j++) {
    const double part = label[j].slope / (label[j].law.noise_var * precision);
    label[j].score.noise_var += rate * part * part;
    label[j].score.slope -= 2 * rate * part / precision;
  }
  return -share * log(total) / 2;
}

/* The chain rule, from a label's own parameters to its oracle's. */
static void add_label(lw_oracle_model *m, int j, const lw_item_label *label,
                      const lw_item *item, double *gradient) {
  const lw_oracle_data *data = &m->data;
  const lw_label_score *score = &label->score;
  const int k = data->table.oracle[j], q = data->z.p;
  const lw_error_law *law = m->law + k;
  const double var = label->law.noise_var, precision = 1 / var;
  /* The share of the label's variance, given the item's other labels, that is
   * its own noise. */
  const double own =
      lw_max(1 - score->clean * lw_square(label->slope) * item->posterior_var *
                     precision,
             var / (var + lw_square(label->slope) * (m->model_var + 1)));
  const double d_log_var =
      var * (score->noise_var + lw_square(LW_GROSS_WIDTH) * score->wide_var);
  const double log_var_information = score->clean * own * own / 2;
  m->label_var[j] = var;
  m->label_clean[j] = score->clean;
  m->label_weight[j] = score->weight;
  m->var_gradient[1 + k] += d_log_var;
  m->information[m->at.sd + k] += log_var_information;
  for (int c = 0; c < q; c++) {
    const double z = data->z.value[lw_at(j, c, data->z.n)];
    gradient[m->at.gamma + k * q + c] += d_log_var * z;
    m->information[m->at.gamma + k * q + c] += log_var_information * z * z;
  }
  if (data->bias) {
    gradient[m->at.bias + k] += score->bias;
    m->information[m->at.bias + k] += score->weight * own;
  }
  if (data->slope) {
    gradient[m->at.slope + k] += score->slope;
    m->information[m->at.slope + k] +=
        score->weight * own *
        (lw_square(item->posterior) + item->posterior_var);
  }
  if (data->robust) {
    const double gross = 1 - score->clean, wide = gross - score->flat;
    gradient[m->at.rate + k] += law->rate - gross;
    m->information[m->at.rate + k] += law->rate * (1 - law->rate);
    const double excess = law->wide_var - m->wide_floor;
    gradient[m->at.wide + k] += score->wide_var * excess;
    m->information[m->at.wide + k] +=
        wide * lw_square(excess / label->law.wide_var) / 4;
    gradient[m->at.flat + k] += gross * law->flat - score->flat;
    m->information[m->at.flat + k] += gross * law->flat * (1 - law->flat) / 2;
  }
}

double lw_oracle_evaluate(void *model, const double *theta, double *gradient) {
  lw_oracle_model *m = model;
  const lw_oracle_data *data = &m->data;
  const int n_items = data->table.n_items, n_oracles = data->table.n_oracles;
  const double share =
      data->shrink && data->ridge == NULL ? (double)data->x.p / n_items : 0;
  double *d_mean = m->work, *log_var = m->work + n_items, loss = 0;
  set_laws(m, theta, log_var);
  lw_times(data->x, theta, m->mean);
  lw_fill(gradient, m->at.size, 0);
  lw_fill(m->information, m->at.size, 0);
  lw_fill(m->var_gradient, (ptrdiff_t)n_oracles + 1, 0);
  m->loglik = 0;
  for (int i = 0; i < n_items; i++) {
    const int *order = m->order + data->table.item_start[i];
    const int n = data->table.item_start[i + 1] - data->table.item_start[i];
    const double var = m->model_var + m->extra_var[i];
    lw_item *item = m->item + i;
    m->mean[i] += data->offset[i];
    for (int j = 0; j < n; j++)
      load_label(m, theta, log_var, order[j], m->buffer + j);
    *item = (data->robust ? lw_robust_item : lw_normal_item)(m->mean[i], var,
                                                             m->buffer, n);
    m->loglik -= item->loss;
    if (share > 0)
      loss += restrict_item(share, var, m->buffer, n, &item->d_var);
    for (int j = 0; j < n; j++)
      add_label(m, order[j], m->buffer + j, item, gradient);
    d_mean[i] = item->d_mean;
    m->item_weight[i] = item->information;
    m->var_gradient[0] += item->d_var;
    m->information[m->at.model_sd] += lw_square(m->item_weight[i]) / 2;
    if (i % 16384 == 16383)
      lw_check_interrupt();
  }
  lw_cross(data->x, d_mean, gradient);
  loss += lw_oracle_priors(m, theta, gradient) - m->loglik;
  /* So far the oracles' terms are by log var. */
  for (int k = 0; k < n_oracles; k++) {
    m->var_gradient[1 + k] /= m->law[k].noise_var;
    m->information[m->at.sd + k] /= lw_square(m->law[k].noise_var);
  }
  if (!lw_oracle_overlap(m))
    m->var_gradient[0] = 0;
  for (int k = 0; k <= n_oracles; k++)
    gradient[m->at.model_sd + k] =
        2 * theta[m->at.model_sd + k] * m->var_gradient[k];
  return loss;
}
