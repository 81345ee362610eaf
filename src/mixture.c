#include "mixture.h"

#include "mixture_search.h"

static void average(lw_em *em, const lw_candidate *best,
                    const lw_candidate *plain, lw_mixture *fit) {
  const int n = em->problem->x.n, p = em->problem->x.p;
  const lw_candidate *part[2] = {best, plain};
  const double odds = exp(plain->score - best->score);
  fit->share = odds < 1e-3 ? 1 : odds < 1e3 ? 1 / (1 + odds) : 0;
  double *covariance = lw_doubles((ptrdiff_t)p * p), variance = 0;
  for (int k = 0; k < 2; k++) {
    const double share = k == 0 ? fit->share : 1 - fit->share;
    if (share == 0)
      continue;
    lw_axpy(share, part[k]->coef, p, fit->coef);
    lw_em_covariance(em, part[k], covariance);
    lw_axpy(share, covariance, p * p, fit->covariance);
    for (int i = 0; i < n; i++)
      fit->probability[i] += share * (1 - part[k]->clean[i]);
    variance += share * lw_square(part[k]->sigma);
    fit->df += share * part[k]->df;
  }
  fit->sigma = sqrt(variance);
  fit->law = best->law;
}

void lw_fit_mixture(const lw_regression *problem, const double *label,
                    const double *distance, lw_mixture *fit) {
  lw_em em = lw_em_new(problem, label);
  lw_candidate plain = lw_candidate_new(problem->x), found[2];
  lw_em_least_squares(&em, &plain);
  lw_mixture_search(&em, distance, NULL, found);
  lw_em_run(&em, problem->max_iter, problem->tol, found);
  average(&em, found, &plain, fit);
  fit->loglik = fit->share > 0.5 ? found->loglik : plain.loglik;
  fit->iterations = found->iterations;
  fit->converged = found->converged || fit->share == 0;
}
