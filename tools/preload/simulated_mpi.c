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

/* ---- Collectives and messages ---- */

#define BY_TWIN(name, twin, count)                                              \
  int MPI_##name(TAKES_##count) {                                               \
    if (!is_in_simulated_code()) return MPI(name)(WORDS_##count);               \
    word request = NULL;                                                        \
    enter();                                                                    \
    return finish_without_status(MPI(twin)(WORDS_##count, &request), &request); \
  }

BY_TWIN(Send, Isend, 6)
BY_TWIN(Ssend, Issend, 6)
BY_TWIN(Rsend, Irsend, 6)

/* A blocking collective does not match its twin, and a rank may come to one before its first call of uGNI. So
 * all ranks use the twin, whether or not they take turns. */
static int finish_collective(int started, word* request) {
  word status[8];
  if (this_thread.mpi_depth == 1 && takes_turns()) return finish(started, request, status);
  return leave(started != SUCCEEDED ? started : MPI(Wait)(request, status), false);
}

/* The time that a thread spends in MPI without turns is the host's doing, so it does not count. */
#define COLLECTIVE(name, twin, count)                                                   \
  int MPI_##name(TAKES_##count) {                                                       \
    if (!is_on_one_host) return MPI(name)(WORDS_##count);                               \
    const int64_t own_time = this_thread.own_time;                                      \
    word request = NULL;                                                                \
    enter();                                                                            \
    const int result = finish_collective(MPI(twin)(WORDS_##count, &request), &request); \
    this_thread.own_time = own_time;                                                    \
    return result;                                                                      \
  }

COLLECTIVE(Barrier, Ibarrier, 1)
COLLECTIVE(Bcast, Ibcast, 5)
COLLECTIVE(Reduce, Ireduce, 7)
COLLECTIVE(Allreduce, Iallreduce, 6)
COLLECTIVE(Reduce_scatter, Ireduce_scatter, 6)
COLLECTIVE(Reduce_scatter_block, Ireduce_scatter_block, 6)
COLLECTIVE(Scan, Iscan, 6)
COLLECTIVE(Exscan, Iexscan, 6)
COLLECTIVE(Gather, Igather, 8)
COLLECTIVE(Gatherv, Igatherv, 9)
COLLECTIVE(Scatter, Iscatter, 8)
COLLECTIVE(Scatterv, Iscatterv, 9)
COLLECTIVE(Allgather, Iallgather, 7)
COLLECTIVE(Allgatherv, Iallgatherv, 8)
COLLECTIVE(Alltoall, Ialltoall, 7)
COLLECTIVE(Alltoallv, Ialltoallv, 9)
COLLECTIVE(Alltoallw, Ialltoallw, 9)

int MPI_Recv(TAKES_6, word status) {
  if (!is_in_simulated_code()) return MPI(Recv)(WORDS_6, status);
  word request = NULL;
  enter();
  return finish(MPI(Irecv)(WORDS_6, &request), &request, status);
}

int MPI_Sendrecv(TAKES_5, word buffer, word count, word type, word source, word tag, word group,
                 word status) {
  if (!is_in_simulated_code()) return MPI(Sendrecv)(WORDS_5, buffer, count, type, source, tag, group, status);
  word request = NULL;
  enter();
  int result = leave(MPI(Isend)(WORDS_5, group, &request), false);
  if (result == SUCCEEDED) result = MPI_Recv(buffer, count, type, source, tag, group, status);
  enter();
  return finish_without_status(result, &request);
}

/* ---- Waits and tests ---- */

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are lists */
#define BY_TESTS(name, parameters, arguments, test)          \
  int MPI_##name parameters {                                \
    if (!is_in_simulated_code()) return MPI(name) arguments; \
    enter();                                                 \
    TEST_UNTIL_DONE(test)                                    \
  }

BY_TESTS(Wait, (TAKES_2), (WORDS_2), MPI(Test)(a, &is_done, b))
BY_TESTS(Waitall, (TAKES_3), (WORDS_3), MPI(Testall)(a, b, &is_done, c))
BY_TESTS(Waitany, (TAKES_4), (WORDS_4), MPI(Testany)(a, b, c, &is_done, d))
BY_TESTS(Probe, (TAKES_4), (WORDS_4), MPI(Iprobe)(a, b, c, &is_done, d))

int MPI_Waitsome(TAKES_5) {
  if (!is_in_simulated_code()) return MPI(Waitsome)(WORDS_5);
  enter();
  TEST_UNTIL_DONE(__extension__({
    const int result = MPI(Testsome)(WORDS_5);
    is_done = *(const int*)c;
    result;
  }))
}

/* `flag` is the argument that points at an int, which is 0 if the test has found nothing. */
#define TEST(name, count, flag)                                            \
  int MPI_##name(TAKES_##count) {                                          \
    if (!is_in_simulated_code()) return MPI(name)(WORDS_##count);          \
    turns->count_computation();                                            \
    ++this_thread.mpi_depth;                                               \
    const int result = MPI(name)(WORDS_##count);                           \
    --this_thread.mpi_depth;                                               \
    turns->note_mpi_test(result == SUCCEEDED && *(const int*)(flag) == 0); \
    return result;                                                         \
  }

TEST(Test, 3, b)
TEST(Testall, 4, c)
TEST(Testany, 5, d)
TEST(Testsome, 5, c)
TEST(Iprobe, 5, d)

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
