/* Requests for labels: those already made, then those being chosen. */
#pragma once

typedef struct {
  int n_made, n, n_oracles;
  int *row, *oracle; /* n, counting from 0 */
} lw_requests;
