/* The same trapezoid rule, for scores that take few values. Labels of one
 * `kind` have the same oracle, value and weight. On nodes that all items share,
 * each kind is read and scored once. */
#ifndef LW_LATTICE_H
#define LW_LATTICE_H

#include "label/reading.h"

#define LW_MOST_LATTICE_NODES 1024

typedef struct {
  int count, n_kinds, n_slots; /* count is 0 if there is no lattice */
  double step;
  double *node;       /* count */
  double *reading;    /* LW_READING_ROWS x count, for each kind */
  double *likelihood; /* 2 x count, for each kind: it, and its clean share */
  double *posterior; /* count, for each kind and slot: summed over its labels */
} lw_lattice;

/* The number of nodes that saves most work, or 0. needing[n], for n up to
 * LW_MOST_LATTICE_NODES, counts the labels whose item needs just n. */
int lw_lattice_best(const int *needing, int n_kinds);

/* Nodes from `from` to `to`, in workspace. They are multiples of their step. */
lw_lattice lw_lattice_new(double from, double to, double step, int n_kinds,
                          int n_slots);

void lw_lattice_read(lw_lattice *lattice, int kind, const lw_item_label *label);

/* Returns false if the nodes do not suit this item. Of its labels' scores only
 * `clean` is filled: the rest are summed by kind. */
bool lw_lattice_item(lw_lattice *lattice, int slot, double mean, double var,
                     lw_item_label *label, const int *kind, int n,
                     lw_item *item);

lw_label_score lw_lattice_score(lw_lattice *lattice, int kind);

#endif
