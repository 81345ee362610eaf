/* Helper threads sleep until there is work, and the caller never waits for one
 * that has not begun a chunk. So a busy machine costs nothing: the caller does
 * it all. */
#ifndef _POSIX_C_SOURCE
#define _POSIX_C_SOURCE 200112L /* NOLINT: asks for POSIX under strict C99 */
#endif

#include "numeric/threads.h"

#include "numeric/runtime.h"

#include <pthread.h>
#include <signal.h>
#include <unistd.h>

static int threads = 1;

/* Guarded by `lock`, but for what only the caller writes. */
static struct {
  long process; /* whose helpers these are: a forked child has none */
  pthread_mutex_t lock;
  pthread_cond_t work, finished;
  pthread_t helper[LW_SLOTS];
  int n_helpers, places; /* how many more helpers may join in */
  bool closing;
  int n, chunk, next, end, running;
  lw_chunk_job job;
  void *data;
} pool;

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

/* Holds the lock, except while it runs a chunk. */
static void take_chunks(void) {
  while (pool.next < pool.end) {
    const int index = pool.next++;
    pool.running++;
    pthread_mutex_unlock(&pool.lock);
    run_chunk(pool.n, pool.chunk, index, pool.job, pool.data);
    pthread_mutex_lock(&pool.lock);
    pool.running--;
  }
}

static void *help(void *unused) {
  pthread_mutex_lock(&pool.lock);
  while (!pool.closing) {
    if (pool.places > 0 && pool.next < pool.end) {
      pool.places--;
      take_chunks();
      pthread_cond_signal(&pool.finished);
    } else {
      pthread_cond_wait(&pool.work, &pool.lock);
    }
  }
  pthread_mutex_unlock(&pool.lock);
  return unused;
}

static void start_helpers(int count) {
  if (pool.process != (long)getpid()) {
    pool.process = (long)getpid();
    pool.n_helpers = 0;
    pool.closing = false;
    pthread_mutex_init(&pool.lock, NULL);
    pthread_cond_init(&pool.work, NULL);
    pthread_cond_init(&pool.finished, NULL);
  }
  if (pool.n_helpers >= count)
    return;
#ifndef _WIN32 /* A helper inherits this mask: Ctrl-C is for R. */
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &before);
#endif
  while (pool.n_helpers < count &&
         pthread_create(pool.helper + pool.n_helpers, NULL, help, NULL) == 0)
    pool.n_helpers++;
#ifndef _WIN32
  pthread_sigmask(SIG_SETMASK, &before, NULL);
#endif
}

void lw_stop_threads(void) {
  if (pool.process != (long)getpid())
    return;
  pthread_mutex_lock(&pool.lock);
  pool.closing = true;
  pthread_cond_broadcast(&pool.work);
  pthread_mutex_unlock(&pool.lock);
  for (int k = 0; k < pool.n_helpers; k++)
    pthread_join(pool.helper[k], NULL);
  pool.process = 0;
}

void lw_for_chunks(int n, int chunk, lw_chunk_job job, void *data) {
  const int chunks = count_chunks(n, chunk);
  for (int done = 0; done < chunks; done += LW_SLOTS) {
    const int wave = lw_imin(LW_SLOTS, chunks - done),
              helpers = lw_imin(threads, wave) - 1;
    if (done > 0)
      lw_check_interrupt();
    if (helpers == 0) {
      for (int k = 0; k < wave; k++)
        run_chunk(n, chunk, done + k, job, data);
      continue;
    }
    start_helpers(helpers);
    pthread_mutex_lock(&pool.lock);
    pool.n = n;
    pool.chunk = chunk;
    pool.job = job;
    pool.data = data;
    pool.next = done;
    pool.end = done + wave;
    pool.places = helpers;
    pthread_cond_broadcast(&pool.work);
    take_chunks();
    while (pool.running > 0)
      pthread_cond_wait(&pool.finished, &pool.lock);
    pthread_mutex_unlock(&pool.lock);
  }
}
