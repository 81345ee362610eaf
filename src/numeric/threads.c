#include "numeric/threads.h"

#include "numeric/runtime.h"

#include <unistd.h>

static int threads = 1;
static long home_process = 0;

void lw_init_threads(void) { home_process = (long)getpid(); }

int lw_set_threads(int count) {
  const int previous = threads;
  threads = lw_imax(count, 1);
  return previous;
}

static int count_chunks(int n, int chunk) {
  return n / chunk + (n % chunk > 0);
}

int lw_slots(int n, int chunk) {
  return lw_imax(lw_imin(count_chunks(n, chunk), LW_SLOTS), 1);
}

static void run_chunk(int n, int chunk, int index, lw_chunk_job job,
                      void *data) {
  const int first = index * chunk;
  job(data, index % LW_SLOTS, first, first + lw_imin(chunk, n - first));
}

void lw_for_chunks(int n, int chunk, lw_chunk_job job, void *data) {
  const int chunks = count_chunks(n, chunk);
  for (int done = 0; done < chunks; done += LW_SLOTS) {
    const int wave = lw_imin(LW_SLOTS, chunks - done);
    const int team = lw_imin(threads, wave);
    if (done > 0)
      lw_check_interrupt();
    /* OpenMP hangs in a forked process, such as those of mclapply(). */
    if (team == 1 || (long)getpid() != home_process) {
      for (int k = 0; k < wave; k++)
        run_chunk(n, chunk, done + k, job, data);
      continue;
    }
#ifdef _OPENMP
#pragma omp parallel for num_threads(team) schedule(dynamic)
#endif
    for (int k = 0; k < wave; k++)
      run_chunk(n, chunk, done + k, job, data);
  }
}
