#include "select/marking.h"

typedef struct {
  lw_requests *requests;
  const double *live, *quota, *room;
  int *latest;  /* per row: its latest request, counting from 1 */
  int *earlier; /* per request: the one before it on its row, likewise */
  int *pairs;   /* n_oracles x n_oracles: shared rows */
  double *given, *held, *met; /* per oracle: new and older requests; scratch */
} sharing;

static bool is_live(const sharing *s, int r) {
  return r >= s->requests->n_made || s->live[r] > 0;
}

static void enter(sharing *s, int r) {
  const int *oracle = s->requests->oracle, i = s->requests->row[r];
  const int n = s->requests->n_oracles;
  for (int at = s->latest[i]; at > 0 && is_live(s, r); at = s->earlier[at - 1])
    if (is_live(s, at - 1)) {
      s->pairs[lw_at(oracle[r], oracle[at - 1], n)]++;
      s->pairs[lw_at(oracle[at - 1], oracle[r], n)]++;
    }
  s->earlier[r] = s->latest[i];
  s->latest[i] = r + 1;
}

static int best_oracle(const sharing *s, int row, int rows_left) {
  const int *oracle = s->requests->oracle, n = s->requests->n_oracles;
  lw_fill(s->met, n, 0);
  for (int at = s->latest[row]; at > 0; at = s->earlier[at - 1]) {
    s->met[oracle[at - 1]] = INFINITY;
    for (int k = 0; k < n && is_live(s, at - 1); k++)
      s->met[k] += s->pairs[lw_at(k, oracle[at - 1], n)];
  }
  int best = -1, best_urgency = -1;
  double least = 0;
  for (int k = 0; k < n; k++) {
    if (isinf(s->met[k]) || s->given[k] >= s->room[k])
      continue;
    /* An oracle that needs every remaining row to fill its quota cannot wait.
     */
    const double left = s->quota[k] - s->given[k];
    const int urgency = (left > 0) + (left >= rows_left);
    const double load = (s->held[k] + s->given[k] + 3 * s->met[k] + 0.5) /
                        (s->held[k] + s->quota[k] + 0.5);
    if (urgency > best_urgency || (urgency == best_urgency && load < least)) {
      best = k;
      best_urgency = urgency;
      least = load;
    }
  }
  return best;
}

void lw_assign_markers(int n_rows, const double *live, const double *quota,
                       const double *room, lw_requests *requests) {
  const int n = requests->n_oracles, *row = requests->row;
  int *oracle = requests->oracle, rows_left = 0;
  sharing s = {requests,
               live,
               quota,
               room,
               lw_ints(n_rows),
               lw_ints(requests->n),
               lw_ints((ptrdiff_t)n * n),
               lw_doubles(n),
               lw_doubles(n),
               lw_doubles(n)};
  for (int r = 0; r < requests->n_made; r++) {
    enter(&s, r);
    s.held[oracle[r]] += live[r];
  }
  for (int r = requests->n_made; r < requests->n; r++)
    rows_left += r + 1 == requests->n || row[r + 1] != row[r];
  for (int r = requests->n_made; r < requests->n; r++) {
    oracle[r] = best_oracle(&s, row[r], rows_left);
    if (oracle[r] >= 0) {
      enter(&s, r);
      s.given[oracle[r]]++;
    }
    rows_left -= r + 1 == requests->n || row[r + 1] != row[r];
    if (r % 1024 == 0)
      lw_check_interrupt();
  }
}
