/* From chances to least squares. A label that is half believed would move the
 * line half way, which may be very far. But if a far label is sound, the line
 * is in doubt anyway. So the loss is squared error in standard errors, under
 * which a label's odds are divided by the factor by which it would raise the
 * noise variance. Its weight is also divided by its leverage. */
#include "numeric/wls.h"
#include "screen/screen.h"

static double at_longer_odds(double chance, double more) {
  return chance / (1 + (1 - chance) * more);
}

void lw_weigh_labels(const lw_screening *problem, lw_verdict *verdict) {
  const lw_matrix x = problem->x;
  const double *precision = problem->precision, *chance = verdict->sound;
  double *weight = verdict->weight = lw_doubles(x.n), moved = 0;
  double *sound = verdict->sound = lw_doubles(x.n);
  const void *mark = lw_mark();
  double *whole = lw_doubles(x.n), *var = lw_doubles(x.n);
  double *coef = lw_doubles(x.p), *residual = lw_doubles(x.n);
  lw_wls wls = lw_wls_new(x);
  for (int i = 0; i < x.n; i++) {
    weight[i] = lw_square(lw_square(lw_square(sound[i] = chance[i])));
    moved = lw_max(moved, chance[i] < 1);
  }
  for (int round = 0; round < 20 && moved > 0.01; round++) {
    const double rounding = x.n * lw_square(problem->resolution) / 12 + 1e-300;
    double squares = 0;
    moved = 0;
    lw_multiply(precision, weight, x.n, whole);
    lw_wls_fit(&wls, whole, problem->y, coef, residual);
    lw_wls_variances(&wls, var);
    for (int i = 0; i < x.n; i++)
      squares += whole[i] * lw_square(residual[i]);
    for (int i = 0; i < x.n; i++) {
      const double left = lw_max(1 - whole[i] * var[i], 1e-12);
      const double leverage = precision[i] * var[i] / left;
      const double own = precision[i] * lw_square(residual[i]) / left;
      const double others = lw_max(squares - weight[i] * own, 1e-12 * squares);
      const double rise = own / (left * (1 + leverage) * (others + rounding));
      sound[i] = at_longer_odds(chance[i], rise);
      const double next = at_longer_odds(sound[i], leverage);
      moved = lw_max(moved, fabs(next - weight[i]) *
                                (precision[i] * var[i] + sqrt(rise)));
      weight[i] = next;
    }
  }
  for (int i = 0; i < x.n && verdict->sway != NULL; i++)
    verdict->sway[i] =
        lw_min(verdict->sway[i] * sound[i] / (chance[i] + 1e-300),
               sqrt(sound[i] * (1 - sound[i])));
  lw_release(mark);
}
