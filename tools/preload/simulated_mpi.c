/* Preloaded in a simulated run: keeps MPI's waits inside the turns.
 *
 * A blocking call becomes its non-blocking twin and a loop of tests, between which the turn is given up. So
 * one rank at a time is inside MPI, and even a wildcard matches the same message in each run. A call without
 * such a twin that all ranks make is a meeting: they run side by side in it, and leave it together. */
#include "mpi_calls.h"
#include "simulated_thread.h"

enum { SUCCEEDED = 0, TESTS_PER_LOOK = 16 };

static void enter(void) {
  if (is_in_simulated_code()) turns->enter_mpi();
  ++this_thread.mpi_depth;
}

static int leave(int result, bool is_wait) {
  --this_thread.mpi_depth;
  if (is_in_simulated_code()) turns->leave_mpi(is_wait);
  return result;
}

/* Runs `test`, which sets `is_done`, until it has done so or fails. */
#define TEST_UNTIL_DONE(test)                                            \
  for (int is_done = 0, tests = 1;; ++tests) {                           \
    const int tested = (test);                                           \
    if (tested != SUCCEEDED || is_done != 0) return leave(tested, true); \
    if (tests % TESTS_PER_LOOK == 0) turns->await_mpi();                 \
  }

/* `status` may be the constant that asks for none. */
static int finish(int started, word* request, word status) {
  if (started != SUCCEEDED) return leave(started, false);
  TEST_UNTIL_DONE(MPI(Test)(request, &is_done, status))
}

static int finish_without_status(int started, word* request) {
  word status[8];
  return finish(started, request, status);
}

/* Fortran's bindings call the names for profiling. */
#define BOTH(define, ...) define(MPI, __VA_ARGS__) define(PMPI, __VA_ARGS__)

/* ---- Collectives and messages ---- */

/* A peer must not hear of it before the computation that has led to it is over. */
#define START(API, name, count)                     \
  int API##_##name(TAKES_##count) {                 \
    if (is_in_simulated_code()) turns->start_mpi(); \
    return API(name)(WORDS_##count);                \
  }

#define SEND(API, name, twin)                                             \
  START(API, twin, 7)                                                     \
  int API##_##name(TAKES_6) {                                             \
    if (!is_in_simulated_code()) return API(name)(WORDS_6);               \
    word request = NULL;                                                  \
    enter();                                                              \
    return finish_without_status(API(twin)(WORDS_6, &request), &request); \
  }

BOTH(SEND, Send, Isend)
BOTH(SEND, Ssend, Issend)
BOTH(SEND, Rsend, Irsend)
BOTH(START, Bsend, 6)
BOTH(START, Ibsend, 7)
BOTH(START, Irecv, 7)
BOTH(START, Start, 1)
BOTH(START, Startall, 2)

/* A blocking collective does not match its twin, and a rank may come to one before its first call of uGNI. So
 * all ranks use the twin, whether or not they take turns. */
static int finish_collective(int started, word* request) {
  word status[8];
  if (this_thread.mpi_depth == 1 && takes_turns()) return finish(started, request, status);
  return leave(started != SUCCEEDED ? started : MPI(Wait)(request, status), false);
}

/* The time that a thread spends in MPI without turns is the host's doing, so it does not count. */
#define COLLECTIVE(API, name, twin, count, twin_count)                                  \
  START(API, twin, twin_count)                                                          \
  int API##_##name(TAKES_##count) {                                                     \
    if (!is_on_one_host) return API(name)(WORDS_##count);                               \
    const int64_t own_time = this_thread.own_time;                                      \
    word request = NULL;                                                                \
    enter();                                                                            \
    const int result = finish_collective(API(twin)(WORDS_##count, &request), &request); \
    this_thread.own_time = own_time;                                                    \
    return result;                                                                      \
  }

BOTH(COLLECTIVE, Barrier, Ibarrier, 1, 2)
BOTH(COLLECTIVE, Bcast, Ibcast, 5, 6)
BOTH(COLLECTIVE, Reduce, Ireduce, 7, 8)
BOTH(COLLECTIVE, Allreduce, Iallreduce, 6, 7)
BOTH(COLLECTIVE, Reduce_scatter, Ireduce_scatter, 6, 7)
BOTH(COLLECTIVE, Reduce_scatter_block, Ireduce_scatter_block, 6, 7)
BOTH(COLLECTIVE, Scan, Iscan, 6, 7)
BOTH(COLLECTIVE, Exscan, Iexscan, 6, 7)
BOTH(COLLECTIVE, Gather, Igather, 8, 9)
BOTH(COLLECTIVE, Gatherv, Igatherv, 9, 10)
BOTH(COLLECTIVE, Scatter, Iscatter, 8, 9)
BOTH(COLLECTIVE, Scatterv, Iscatterv, 9, 10)
BOTH(COLLECTIVE, Allgather, Iallgather, 7, 8)
BOTH(COLLECTIVE, Allgatherv, Iallgatherv, 8, 9)
BOTH(COLLECTIVE, Alltoall, Ialltoall, 7, 8)
BOTH(COLLECTIVE, Alltoallv, Ialltoallv, 9, 10)
BOTH(COLLECTIVE, Alltoallw, Ialltoallw, 9, 10)

#define RECEIVE(API, name)                                          \
  int API##_##name(TAKES_6, word status) {                          \
    if (!is_in_simulated_code()) return API(name)(WORDS_6, status); \
    word request = NULL;                                            \
    enter();                                                        \
    return finish(API(Irecv)(WORDS_6, &request), &request, status); \
  }

#define EXCHANGE(API, name)                                           \
  int API##_##name(TAKES_12) {                                        \
    if (!is_in_simulated_code()) return API(name)(WORDS_12);          \
    word request = NULL;                                              \
    enter();                                                          \
    int result = leave(API(Isend)(WORDS_5, k, &request), false);      \
    if (result == SUCCEEDED) result = PMPI_Recv(f, g, h, i, j, k, l); \
    enter();                                                          \
    return finish_without_status(result, &request);                   \
  }

BOTH(RECEIVE, Recv)
BOTH(EXCHANGE, Sendrecv)

/* ---- Waits and tests ---- */

#define BY_TESTS(API, name, count, test)                          \
  int API##_##name(TAKES_##count) {                               \
    if (!is_in_simulated_code()) return API(name)(WORDS_##count); \
    enter();                                                      \
    TEST_UNTIL_DONE(test)                                         \
  }

BOTH(BY_TESTS, Wait, 2, MPI(Test)(a, &is_done, b))
BOTH(BY_TESTS, Waitall, 3, MPI(Testall)(a, b, &is_done, c))
BOTH(BY_TESTS, Waitany, 4, MPI(Testany)(a, b, c, &is_done, d))
BOTH(BY_TESTS, Probe, 4, MPI(Iprobe)(a, b, c, &is_done, d))
BOTH(BY_TESTS, Waitsome, 5, __extension__({
       const int result = MPI(Testsome)(WORDS_5);
       is_done = *(const int*)c;
       result;
     }))

/* `flag` is the argument that points at an int, which is 0 if the test has found nothing. */
#define TEST(API, name, count, flag)                                       \
  int API##_##name(TAKES_##count) {                                        \
    if (!is_in_simulated_code()) return API(name)(WORDS_##count);          \
    turns->count_computation();                                            \
    ++this_thread.mpi_depth;                                               \
    const int result = API(name)(WORDS_##count);                           \
    --this_thread.mpi_depth;                                               \
    turns->note_mpi_test(result == SUCCEEDED && *(const int*)(flag) == 0); \
    return result;                                                         \
  }

BOTH(TEST, Test, 3, b)
BOTH(TEST, Testall, 4, c)
BOTH(TEST, Testany, 5, d)
BOTH(TEST, Testsome, 5, c)
BOTH(TEST, Iprobe, 5, d)

/* ---- Meetings ---- */

static bool has_all_ranks(word group) {
  int size = 0;
  return MPI(Comm_size)(group, &size) == SUCCEEDED && size == turns->pes();
}

static bool is_window_of_all(word window) {
  word group = NULL;
  int size = 0;
  if (MPI(Win_get_group)(window, &group) != SUCCEEDED) return false;
  MPI(Group_size)(group, &size);
  MPI(Group_free)(&group);
  return size == turns->pes();
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are lists */
#define MEETING(name, parameters, arguments, is_of_all)         \
  int MPI_##name parameters {                                   \
    const int64_t own_time = this_thread.own_time;              \
    const bool takes_part = is_in_simulated_code();             \
    if (takes_part && !(is_of_all)) return MPI(name) arguments; \
    if (takes_part) turns->begin_meeting();                     \
    const int result = MPI(name) arguments;                     \
    if (takes_part) turns->end_meeting();                       \
    this_thread.own_time = own_time;                            \
    return result;                                              \
  }

/* NOLINTEND(bugprone-macro-parentheses) */

MEETING(Init, (TAKES_2), (WORDS_2), true)
MEETING(Init_thread, (TAKES_4), (WORDS_4), true)
MEETING(Finalize, (void), (), true)
MEETING(Comm_dup, (TAKES_2), (WORDS_2), has_all_ranks(a))
MEETING(Comm_create, (TAKES_3), (WORDS_3), has_all_ranks(a))
MEETING(Comm_split, (TAKES_4), (WORDS_4), has_all_ranks(a))
MEETING(Comm_split_type, (TAKES_5), (WORDS_5), has_all_ranks(a))
MEETING(Cart_create, (TAKES_6), (WORDS_6), has_all_ranks(a))
MEETING(Win_create, (TAKES_6), (WORDS_6), has_all_ranks(e))
MEETING(Win_allocate, (TAKES_6), (WORDS_6), has_all_ranks(d))
MEETING(Win_fence, (TAKES_2), (WORDS_2), is_window_of_all(b))

/* Open MPI's Fortran bindings call neither MPI_Init nor MPI_Finalize. */
#define FORTRAN_MEETING(name, count)                \
  void name(TAKES_##count) {                        \
    const int64_t own_time = this_thread.own_time;  \
    const bool takes_part = is_in_simulated_code(); \
    if (takes_part) turns->begin_meeting();         \
    find_mpi(#name)(WORDS_##count);                 \
    if (takes_part) turns->end_meeting();           \
    this_thread.own_time = own_time;                \
  }

FORTRAN_MEETING(mpi_init_, 1)
FORTRAN_MEETING(mpi_init_f08_, 1)
FORTRAN_MEETING(mpi_init_thread_, 3)
FORTRAN_MEETING(mpi_init_thread_f08_, 3)
FORTRAN_MEETING(mpi_finalize_, 1)
FORTRAN_MEETING(mpi_finalize_f08_, 1)
