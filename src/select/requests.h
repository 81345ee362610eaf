/* Requests for labels: those already made, then those being chosen. */
#ifndef LW_REQUESTS_H
#define LW_REQUESTS_H

typedef struct {
  int n_made, n, n_oracles;
  int *row, *oracle; /* n, counting from 0 */
} lw_requests;

#endif
