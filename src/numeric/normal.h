/* The standard normal law, at four points at once. */
#pragma once

#include "numeric/runtime.h"
#include "numeric/simd.h"

#define LW_LEAST_EXPONENT (-240.0)

/* The normal law's distribution function at z is step - tail, where the step is
 * 0 or 1. Keeping the two apart keeps a difference precise in either tail. */
typedef struct {
  lw_four step, tail, density, moment;
} lw_edge;

/* Mills's ratio at |z| is u times a polynomial in u = 1 / (1 + |z| / 4). This
 * one was fitted at Chebyshev's nodes, and its relative error is below 1e-9.
 * If z is in order and all beyond `reach`, the tail is left at 0. */
LW_INLINE void lw_read_edge(const lw_four *z, double reach, lw_edge *e) {
  const lw_four one = {1, 1, 1, 1};
  e->step = (lw_four)((lw_four_bits)one & (lw_four_bits)(*z > 0));
  if (lw_min((*z)[0], (*z)[3]) > reach || lw_max((*z)[0], (*z)[3]) < -reach)
    return;
  const lw_four side = 2 * e->step - 1, u = 1 / (1 + 0.25 * side * *z);
  const lw_four u2 = u * u, u4 = u2 * u2;
  const lw_four low = 0.249999997269164 + 0.249999436360345 * u +
                      u2 * (0.234398233828744 + 0.202744540890318 * u);
  const lw_four middle = 0.162628436624596 + 0.0889469237353547 * u +
                         u2 * (0.130615563796882 - 0.159979772123273 * u);
  const lw_four high = 0.283822849385558 - 0.317067906893818 * u +
                       u2 * (0.155663048995972 - 0.0284572153801231 * u);
  const lw_four ratio = u * (low + u4 * (middle + u4 * high));
  e->density = -0.5 * *z * *z;
  lw_exp_four(&e->density, LW_LEAST_EXPONENT);
  e->density *= 0.3989422804014327;
  e->tail = side * e->density * ratio;
  e->moment = *z * e->density;
}
