/* Pooling a block together with its loads. The joint posterior gives each
 * oracle's estimate with its own prior left out and all else integrated, as in
 * expectation propagation. Those estimates are pooled as prior.c pools any. */
#include "oracle/joint.h"

#include "numeric/tiles.h"

/* The loads' spread is known only roughly, and is slow to settle. It stays
 * where it is while it would change by less than this share. */
#define LOAD_SLACK 0.04

#define MOST_MOVE 3.0

typedef struct {
  const lw_label_model *m;
  const lw_joint_information *information;
  double inflation;
  /* The priors: their score for each parameter, the precision for each value,
   * and the factor on that of the loads. */
  double *force, *precision, load_precision;
  double *step;   /* 2 n_oracles */
  double *data;   /* as the information's cells, with both triangles */
  double *square; /* scratch for one team */
  double *var;    /* n_oracles: of its value */
  double used;    /* the loads' effective number of parameters */
} joint_system;

lw_joint lw_joint_new(const lw_label_table *table, lw_teams teams) {
  lw_joint joint = {.teams = teams};
  joint.earlier =
      lw_earlier_of_team(table, joint.teams.team, joint.teams.count);
  joint.bias_cell = lw_doubles(lw_at(0, table->n_oracles, joint.teams.most));
  lw_set_load_prior(table, &joint);
  return joint;
}

void lw_describe_jointly(lw_label_model *m) {
  const lw_label_table *table = &m->labels.table;
  const int most = lw_team_limit(table, LW_LAST_PANEL);
  /* Teams of nearly the same size would gain little. */
  if (lw_is_joint(m, LW_BIAS) && m->joint.teams.count > 1 &&
      (most == table->n_oracles || most > 2 * m->joint.teams.most))
    m->joint = lw_joint_new(
        table, lw_seat_teams(lw_find_teams(table, most), table->n_oracles));
  m->joint.describing = true;
}

/* The parameter in place `at` of team g. */
static ptrdiff_t parameter(const lw_teams *teams, int g, int at) {
  return lw_at(at % 2, teams->member[teams->start[g] + at / 2], 2);
}

/* The labels' information, net of the columns and the common level. */
static void gather_team(const joint_system *s, int g) {
  const lw_joint_information *info = s->information;
  const lw_teams *teams = &s->m->joint.teams;
  const int size = 2 * lw_team_size(teams, g);
  const ptrdiff_t all = 2 * (ptrdiff_t)s->m->labels.table.n_oracles;
  const double *cells = info->cells + lw_team_cells(teams, g);
  double *data = s->data + lw_team_cells(teams, g), *column = s->square;
  for (int b = 0; b < size; b++)
    for (int a = 0; a < size; a++)
      data[lw_at(a, b, size)] =
          (cells[lw_at(a, b, size)] + cells[lw_at(b, a, size)]) *
          (1 + 1e-10 * (a == b));
  for (int a = 0; a < size && info->all_items != NULL; a++)
    column[a] = info->all_items[parameter(teams, g, a)];
  for (int b = 0; b < size && info->all_items != NULL; b++)
    for (int a = 1 - b % 2; a < size; a += 2 - b % 2)
      data[lw_at(a, b, size)] -= column[a] * column[b];
  for (int c = 0; c <= info->p; c++) {
    const double *from = c < info->p ? info->absorbed + c * all : info->common;
    const double by = c < info->p ? 1 : 1 / info->common_information;
    for (int a = 0; a < size; a++)
      column[a] = from[parameter(teams, g, a)];
    for (int b = 0; b < size; b++)
      lw_axpy(-by * column[b], column, size, data + lw_at(0, b, size));
  }
}

/* All the teams move at once, and each would make up for the same residual. For
 * a `step`, what a load shares with other teams therefore counts as its own.
 *
 * Rounding, or a label that is far from normal, can leave the information a
 * little short of positive. Its diagonal is then raised. */
static void factor_team(const joint_system *s, int g, bool step) {
  const lw_joint *joint = &s->m->joint;
  const int *member = joint->teams.member + joint->teams.start[g];
  const int n = lw_team_size(&joint->teams, g), size = 2 * n;
  const double *data = s->data + lw_team_cells(&joint->teams, g);
  for (int attempt = 0; attempt < 8; attempt++) {
    for (int at = 0; at < size * size; at++)
      s->square[at] = data[at] / s->inflation;
    for (int b = 0; b < n; b++) {
      const double *cell =
          joint->load_cell + lw_at(0, member[b], joint->teams.most);
      s->square[lw_at(2 * b, 2 * b, size)] += s->precision[member[b]];
      s->square[lw_at(2 * b + 1, 2 * b + 1, size)] +=
          step * lw_max(s->information->outside[member[b]], 0) / s->inflation;
      for (int a = 0; a < n; a++)
        s->square[lw_at(2 * a + 1, 2 * b + 1, size)] +=
            s->load_precision * cell[a];
    }
    for (int a = 0; a < size && attempt > 0; a++)
      s->square[lw_at(a, a, size)] =
          fabs(s->square[lw_at(a, a, size)]) * (1 + pow(30, attempt - 5));
    if (lw_cholesky(s->square, size))
      return;
  }
  /* The fit has run away, and a step that is no number ends it. */
  lw_fill(s->square, lw_at(0, size, size), NAN);
}

/* The score of a parameter, net of the common level, with its prior's. */
static double net_score(const joint_system *s, ptrdiff_t at) {
  const lw_joint_information *info = s->information;
  const double common = info->common_score / info->common_information;
  return (info->score[at] - info->common[at] * common) / s->inflation +
         s->force[at];
}

/* Sets the step. With `cell`, also the variances, and there the covariances of
 * the values. */
static void solve(joint_system *s, double *cell) {
  const lw_joint *joint = &s->m->joint;
  const lw_teams *teams = &joint->teams;
  for (int g = 0; g < teams->count; g++) {
    const int *member = teams->member + teams->start[g];
    const int n = lw_team_size(teams, g), size = 2 * n;
    double *step = s->square + lw_at(0, size, size), *inverse = step + size;
    factor_team(s, g, cell == NULL);
    for (int a = 0; a < size; a++)
      step[a] = net_score(s, parameter(teams, g, a));
    lw_cholesky_solve(s->square, size, step);
    for (int a = 0; a < size; a++)
      s->step[parameter(teams, g, a)] = step[a];
    if (cell == NULL)
      continue;
    lw_cholesky_inverse(s->square, size, inverse);
    for (int b = 0; b < n; b++) {
      const ptrdiff_t column = lw_at(0, member[b], teams->most);
      s->var[member[b]] = inverse[lw_at(2 * b, 2 * b, size)];
      s->used += 1;
      for (int a = 0; a < n; a++) {
        cell[column + a] = inverse[lw_at(2 * a, 2 * b, size)];
        s->used -= s->load_precision * joint->load_cell[column + a] *
                   inverse[lw_at(2 * a + 1, 2 * b + 1, size)];
      }
    }
  }
}

/* Sets each value's prior from its estimate. Returns, in `odd`, the variance
 * that it gains because the oracle may or may not be like the rest. */
static void set_priors(joint_system *s, const lw_joint_block *block,
                       const lw_estimates *e, double tau, double *odd) {
  const double *value = lw_values(s->m, block->block);
  for (int k = 0; k < e->n; k++) {
    const double now = value[k] - block->offset[k] - value[e->n];
    const lw_normal_prior own = lw_prior_at(s->m, block->block, block->prior, e,
                                            k, value[e->n], tau, now);
    s->precision[k] = own.precision;
    s->force[lw_at(0, k, 2)] = own.precision * (own.mean - now);
    odd[k] = own.odd_var;
  }
}

static void set_load_prior(joint_system *s, const double *pull, double tau) {
  s->load_precision = 1 / (tau * tau);
  for (int k = 0; k < s->m->labels.table.n_oracles; k++)
    s->force[lw_at(1, k, 2)] = -s->load_precision * pull[k];
}

/* Takes each value's own prior out of its posterior. Where next to no
 * information is left, the approximation still moves no value by more than
 * MOST_MOVE. */
static void leave_out_priors(const joint_system *s, lw_estimates *e) {
  for (int k = 0; k < e->n; k++) {
    const double information = 1 / s->var[k] - s->precision[k];
    const double score =
        s->step[lw_at(0, k, 2)] / s->var[k] - s->force[lw_at(0, k, 2)];
    e->var[k] = 1 / lw_max(information, fabs(score) / MOST_MOVE + 1e-6);
    e->estimate[k] += e->var[k] * score;
  }
}

/* The loads count as a few equally precise estimates, whose likelihood
 * has the same gradient by the spread as the true one. */
static double learn_load_spread(const joint_system *s, const lw_prior *prior,
                                const double *load, double tau) {
  const lw_label_table *table = &s->m->labels.table;
  double count = lw_max(s->used, 0) + 1;
  double *moved = lw_doubles(table->n_oracles);
  double *pull = lw_doubles(table->n_oracles);
  for (int k = 0; k < table->n_oracles; k++)
    moved[k] = load[k] + s->step[lw_at(1, k, 2)];
  lw_load_pull(table, &s->m->joint, moved, pull);
  const double kept = lw_max(s->used / count, 1e-6);
  double estimate =
      sqrt(lw_max(lw_dot(moved, pull, table->n_oracles), 0) / count) / kept;
  double var = tau * tau * (1 / kept - 1), centre = 0;
  lw_learn_prior(&(lw_estimates){1, &estimate, &var, &count}, prior, &centre,
                 &tau);
  return tau;
}

double lw_pool_jointly(lw_label_model *m, const lw_joint_block *block,
                       const lw_joint_information *information, double *step,
                       double *precision) {
  const void *mark = lw_mark();
  const lw_teams *teams = &m->joint.teams;
  const int n = m->labels.table.n_oracles, first = lw_place(m, block->block, 0);
  const int loads = lw_load_place(m, block->block);
  const double *value = m->theta + first, *load = m->theta + loads;
  joint_system s = {.m = m,
                    .information = information,
                    .inflation = lw_inflation(m, block->block),
                    .force = lw_doubles(lw_at(0, n, 2)),
                    .precision = lw_doubles(n),
                    .step = lw_doubles(lw_at(0, n, 2)),
                    .data = lw_doubles(lw_at(0, 4 * n, teams->most)),
                    .square =
                        lw_doubles(lw_at(0, 8 * teams->most + 2, teams->most)),
                    .var = lw_doubles(n)};
  lw_estimates e = {n, lw_doubles(n), lw_doubles(n), lw_doubles(n)};
  double *odd = lw_doubles(n), *pull = lw_doubles(n);
  double tau = exp(value[n + 1]), load_tau = exp(load[n]), centre = 0;
  for (int g = 0; g < teams->count; g++)
    gather_team(&s, g);
  for (int k = 0; k < n; k++)
    e.estimate[k] = value[k] - block->offset[k];
  lw_find_odd(m, block->block, block->prior, &e);
  set_priors(&s, block, &e, tau, odd);
  lw_load_pull(&m->labels.table, &m->joint, load, pull);
  set_load_prior(&s, pull, load_tau);
  solve(&s, block->block == LW_BIAS ? m->joint.bias_cell
                                    : lw_doubles(lw_at(0, n, teams->most)));
  for (int k = 0; k < n && block->block == LW_BIAS; k++)
    m->bias_df[k] = lw_max(1 - s.var[k] * s.precision[k], 0);

  leave_out_priors(&s, &e);
  lw_find_odd(m, block->block, block->prior, &e);
  lw_prior about_centre = *block->prior;
  about_centre.mean = value[n];
  about_centre.sd = LW_FIXED_CENTRE;
  lw_learn_prior(&e, &about_centre, &centre, &tau);
  set_priors(&s, block, &e, tau, odd);
  if (!m->joint.describing)
    solve(&s, NULL);
  load_tau = learn_load_spread(&s, &block->load_prior, load, load_tau);

  step[first + n + 1] = log(tau) - value[n + 1];
  const double stretch = log(load_tau) - load[n];
  step[loads + n] = stretch - lw_clamp(stretch, -LOAD_SLACK, LOAD_SLACK);
  precision[first + n] = precision[first + n + 1] = precision[loads + n] = 1;
  for (int k = 0; k < n; k++) {
    const int g = teams->team[k], size = 2 * lw_team_size(teams, g);
    const double *data = s.data + lw_team_cells(teams, g) +
                         lw_at(2 * teams->seat[k], 2 * teams->seat[k], size);
    const double own = m->sum.information[first + k] / s.inflation;
    step[first + k] = s.step[lw_at(0, k, 2)];
    step[loads + k] = s.step[lw_at(1, k, 2)];
    precision[first + k] = own + s.precision[k];
    precision[loads + k] =
        lw_max(data[size + 1], 0) / s.inflation + s.load_precision;
    block->alone[k] = net_score(&s, lw_at(0, k, 2)) / precision[first + k];
    m->doubt[first + k] = 1 / precision[first + k] + odd[k];
  }
  const double common =
      (information->common_score - lw_dot(information->common, s.step, 2 * n)) /
      information->common_information;
  lw_release(mark);
  return common;
}

lw_team_covariance lw_bias_covariance(const lw_label_model *m) {
  const lw_teams *teams = &m->joint.teams;
  const int n = m->labels.table.n_oracles;
  double *share = lw_doubles(n);
  lw_axpy(1 / lw_origin_slope(m), m->origin_share, n, share);
  return (lw_team_covariance){n,           teams->count, teams->most,
                              teams->team, teams->seat,  m->joint.bias_cell,
                              share};
}
