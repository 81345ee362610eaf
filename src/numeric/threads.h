/* Loops over chunks of rows, on several threads. The chunks and the order in
 * which their results are added never depend on the number of threads, and so
 * neither does any result. */
#pragma once

#define LW_SLOTS 8

/* Doubles by which to pad what two threads write. */
#define LW_CACHE_LINE 16

/* Handles rows from `first` to before `last`. It must call neither R nor BLAS.
 * Calls that run at once have different slots, for scratch and partial sums. */
typedef void (*lw_chunk_job)(void *data, int slot, int first, int last);

/* Lets the user interrupt after every LW_SLOTS chunks. */
void lw_for_chunks(int n, int chunk, lw_chunk_job job, void *data);

/* How many slots that loop uses. */
int lw_slots(int n, int chunk);

/* Ends the helper threads, before the library is unloaded. */
void lw_stop_threads(void);

/* Returns the previous number. */
int lw_set_threads(int count);
