/* The oracles' biases, or their noises, together with their loads. Only the
 * items that oracles share can tell the two apart, so neither can be assessed
 * one oracle at a time. */
#pragma once

#include "oracle/model.h"

/* The items as the regression leaves them. The label model needs no more of it.
 */
typedef struct {
  lw_matrix x;
  const double *root;   /* p x p: its square is the coefficients' covariance */
  const double *weight; /* n_items: the precision of its working response */
  const double *residual; /* n_items: of that response */
  double explained;       /* the variance of the fitted values */
} lw_between;

/* The normal approximation to one block and its loads. Oracle k's value is
 * parameter 2 k, and its load 2 k + 1. */
typedef struct {
  double *score;   /* 2 n_oracles */
  double *cells;   /* the information, a square for each team */
  double *outside; /* n_oracles: what its load shares with other teams' */
  double *common;  /* 2 n_oracles: that shared with the block's common level */
  double common_score, common_information;
  /* 2 n_oracles, or NULL: the information shared with a load that all items
   * have, over the root of that load's own. The loads are centred, and lack it.
   */
  double *all_items;
  double *absorbed; /* 2 n_oracles x p: its square is what x takes away */
  int p;
} lw_joint_information;

static inline ptrdiff_t lw_team_cells(const lw_teams *teams, int g) {
  return lw_at(0, 4 * teams->start[g], teams->most);
}

/* loads.c: the precision of the loads' prior, at a spread of 1. */
void lw_set_load_prior(const lw_label_table *table, lw_joint *joint);

/* out[n_oracles]: that precision times `load`. */
void lw_load_pull(const lw_label_table *table, const lw_joint *joint,
                  const double *load, double *out);

/* joint_information.c: from the latest evaluation. */
lw_joint_information lw_bias_information(const lw_label_model *m,
                                         const lw_between *between);

/* `extra[n_oracles]` is added to the labels' scores. */
lw_joint_information lw_noise_information(const lw_label_model *m,
                                          const double *extra);

/* joint.c */
lw_joint lw_joint_new(const lw_label_table *table, lw_teams teams);

/* Readies a fitted model for the last step, which is not taken. */
void lw_describe_jointly(lw_label_model *m);

/* As lw_pool(), for a block and its loads, whose spread has `load_prior`. The
 * step leaves out that of the block's common level, which is returned.
 * alone[n_oracles] is the step that each oracle would take by itself. */
typedef struct {
  int block;
  const lw_prior *prior;
  lw_prior load_prior;
  const double *offset;
  double *alone;
} lw_joint_block;
double lw_pool_jointly(lw_label_model *m, const lw_joint_block *block,
                       const lw_joint_information *information, double *step,
                       double *precision);

/* The joint covariance of the biases, from the latest step. */
lw_team_covariance lw_bias_covariance(const lw_label_model *m);

/* The weights, out[n_labels], with which the biases of each item's labels move
 * its working response. */
void lw_bias_weights(const lw_label_model *m, double *out);

/* step.c: one step of Fisher's scoring from the latest evaluation. Fills
 * step[size], and scale[size] with one over each parameter's standard error. */
void lw_label_step(lw_label_model *m, const lw_between *between, double *step,
                   double *scale);
