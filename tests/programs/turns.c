/* Correct programs whose output shows the order in which their PEs have run. The argument names one. */
#include <assert.h>
#include <dmapp.h>
#include <pmi.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { ROUNDS = 5 };

static dmapp_jobinfo_t job;
static volatile int64_t* words;

static int64_t nanoseconds(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

static int64_t take_ticket(void) {
  int64_t ticket = 0;
  if (dmapp_afadd_qw(&ticket, (void*)words, &job.sheap_seg, 0, 1) != DMAPP_RC_SUCCESS) abort();
  return ticket;
}

static void pass_on(int64_t value) {
  if (dmapp_put((void*)&words[1], &job.sheap_seg, (job.pe + 1) % job.npes, &value, 1, DMAPP_QW) !=
      DMAPP_RC_SUCCESS)
    abort();
}

static void race(void) {
  for (int round = 0; round < ROUNDS; ++round) printf("PE %d has ticket %ld\n", job.pe, (long)take_ticket());
}

static void lock(void) {
  for (int round = 0; round < ROUNDS; ++round) {
    dmapp_lock_handle_t handle = NULL;
    if (dmapp_lock_acquire((dmapp_lock_desc_t*)&words[2], &job.sheap_seg, 0, 0, &handle) != DMAPP_RC_SUCCESS)
      abort();
    printf("PE %d has the lock\n", job.pe);
    dmapp_lock_release(handle, 0);
  }
}

static void ring(void) {
  for (int64_t lap = 1; lap <= ROUNDS; ++lap) {
    printf("PE %d has ticket %ld\n", job.pe, (long)take_ticket());
    while (words[1] < (job.pe == 0 ? lap - 1 : lap)) continue;
    pass_on(lap);
  }
}

static void counting_ring(void) {
  for (int64_t lap = 1; lap <= ROUNDS; ++lap) {
    for (volatile int64_t looks = 0; words[1] < (job.pe == 0 ? lap - 1 : lap);) looks = looks + 1;
    pass_on(lap);
  }
}

static void compute_for(int64_t time) {
  const int64_t end = nanoseconds(CLOCK_THREAD_CPUTIME_ID) + (job.pe == 1 ? time : 0);
  while (nanoseconds(CLOCK_THREAD_CPUTIME_ID) < end) {
    for (volatile int step = 0; step < 100000;) step = step + 1;
  }
  race();
}

static void compute(void) { compute_for(100000000); }
static void long_computation(void) { compute_for(INT64_C(3500000000)); }

static void clocks(void) {
  const int64_t begin = nanoseconds(CLOCK_MONOTONIC);
  sleep(3600 * (unsigned)(job.npes - job.pe));
  const int64_t woken = nanoseconds(CLOCK_MONOTONIC);
  while (nanoseconds(CLOCK_MONOTONIC) < woken + INT64_C(60000000000)) continue;
  printf("PE %d has slept for %ld s, and it is %ld\n", job.pe, (long)((woken - begin) / 1000000000),
         (long)nanoseconds(CLOCK_REALTIME));
}

static void child(void) {
  const pid_t pid = fork();
  if (pid == 0) _exit(usleep(50000));
  int tries = 0;
  for (; waitpid(pid, NULL, WNOHANG) == 0; ++tries) usleep(10000);
  assert(tries < 1000);
}

static void* race_in_thread(void* unused) {
  race();
  return unused;
}

static void threads(void) {
  pthread_t thread = 0;
  pthread_create(&thread, NULL, race_in_thread, NULL);
  race();
  pthread_join(thread, NULL);
}

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_work = PTHREAD_COND_INITIALIZER;
static int jobs_given;
static int jobs_taken;

static void* take_jobs(void* name) {
  for (;;) {
    pthread_mutex_lock(&mutex);
    while (jobs_taken == jobs_given && jobs_given < ROUNDS) pthread_cond_wait(&has_work, &mutex);
    const int taken = jobs_taken < jobs_given ? ++jobs_taken : 0;
    pthread_mutex_unlock(&mutex);
    if (taken == 0) return NULL;
    printf("PE %d: %s has job %d and ticket %ld\n", job.pe, (const char*)name, taken, (long)take_ticket());
  }
}

static void workers(void) {
  pthread_t both[2];
  pthread_create(&both[0], NULL, take_jobs, "one");
  pthread_create(&both[1], NULL, take_jobs, "the other");
  for (int round = 0; round < ROUNDS; ++round) {
    take_ticket();
    pthread_mutex_lock(&mutex);
    ++jobs_given;
    pthread_cond_broadcast(&has_work);
    pthread_mutex_unlock(&mutex);
  }
  pthread_join(both[0], NULL);
  pthread_join(both[1], NULL);
}

static void* race_after(void* barrier) {
  pthread_barrier_wait(barrier);
  return race_in_thread(NULL);
}

/* gnisim does not see this kind of wait, so the host decides when it ends. */
static void barrier(void) {
  pthread_barrier_t both;
  pthread_t thread = 0;
  pthread_barrier_init(&both, NULL, 2);
  pthread_create(&thread, NULL, race_after, &both);
  race();
  race_after(&both);
  pthread_join(thread, NULL);
}

static void* race_under(void* token) {
  for (int round = 0; round < ROUNDS; ++round) {
    sem_wait(token);
    race();
    sem_post(token);
  }
  return NULL;
}

static void semaphore(void) {
  sem_t token;
  pthread_t thread = 0;
  sem_init(&token, 0, 1);
  pthread_create(&thread, NULL, race_under, &token);
  race_under(&token);
  pthread_join(thread, NULL);
}

static void fail(void) {
  if (take_ticket() == 1) exit(3);
}

static void file(void) {
  while (job.pe == 0 && access("go", F_OK) != 0) continue;
}

static int64_t earliest_flag;

static void raise_flag(int signal) {
  if (earliest_flag == 0 || nanoseconds(CLOCK_MONOTONIC) >= earliest_flag) words[1] = signal;
}

static void await_timer(int which, int number) {
  const struct itimerval often = {{0, 50000}, {0, 50000}};
  if (job.pe != 0) return;
  signal(number, raise_flag);
  setitimer(which, &often, NULL);
  while (words[1] == 0) continue;
  signal(number, SIG_IGN);
}

/* Simulated time passes only once the spin has been found, however long a busy host takes over that. */
static void real_timer(void) {
  earliest_flag = nanoseconds(CLOCK_MONOTONIC) + 10000000;
  await_timer(ITIMER_REAL, SIGALRM);
}

static void cpu_timer(void) { await_timer(ITIMER_PROF, SIGPROF); }

static void stuck(void) {
  while (job.pe == 0 && words[1] == 0) continue;
}

int main(int count, char** arguments) {
  const struct {
    const char* name;
    void (*run)(void);
  } programs[] = {{"race", race},
                  {"lock", lock},
                  {"ring", ring},
                  {"counting_ring", counting_ring},
                  {"compute", compute},
                  {"clocks", clocks},
                  {"child", child},
                  {"threads", threads},
                  {"file", file},
                  {"real_timer", real_timer},
                  {"cpu_timer", cpu_timer},
                  {"stuck", stuck},
                  {"workers", workers},
                  {"semaphore", semaphore},
                  {"barrier", barrier},
                  {"fail", fail},
                  {"long_computation", long_computation}};
  setvbuf(stdout, NULL, _IOLBF, 0);
  dmapp_rma_attrs_ext_t wanted = {.max_outstanding_nb = DMAPP_DEF_OUTSTANDING_NB,
                                  .offload_threshold = DMAPP_OFFLOAD_THRESHOLD,
                                  .max_concurrency = 3};
  if (count != 2 || dmapp_init_ext(&wanted, NULL) != DMAPP_RC_SUCCESS) return 2;
  dmapp_get_jobinfo(&job);
  words = memset(dmapp_sheap_malloc(64), 0, 64);
  PMI_Barrier();
  for (size_t index = 0; index < sizeof programs / sizeof *programs; ++index) {
    if (strcmp(programs[index].name, arguments[1]) == 0) programs[index].run();
  }
  PMI_Barrier();
  return dmapp_finalize();
}
