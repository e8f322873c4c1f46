// The routines of GASPI_Threads.h.
#include <GASPI_Threads.h>
#include <sched.h>

#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>

#include "errors.hpp"

namespace gnisim::gaspi {
namespace {

// The threads between an init and its term.
class Team {
 public:
  Team(unsigned its_size, uint64_t its_number) : size(its_size), number(its_number) {}

  // No thread can come to the next meeting but one before all have left this one.
  void meet() {
    std::unique_lock lock(mutex_);
    const uint64_t meeting = arrivals_ / size;
    const uint64_t object = gnisim_sync_object("gaspi threads", number, meeting % 2);
    gnisim_release(object, GNISIM_SYNC_THREADS);
    if (++arrivals_ % size == 0) all_here_.notify_all();
    all_here_.wait(lock, [&] { return arrivals_ / size != meeting; });
    gnisim_acquire(object, GNISIM_SYNC_THREADS);
  }

  const unsigned size;
  const uint64_t number;
  unsigned registered = 0;
  // That of thread 0's latest barrier.
  gaspi_return_t result = GASPI_SUCCESS;

 private:
  std::mutex mutex_;
  std::condition_variable all_here_;
  uint64_t arrivals_ = 0;
};

struct Membership {
  uint64_t team = 0;
  int id = -1;
};

std::mutex team_mutex;
// Threads may still be at its barrier when the process exits.
auto& current_team = *new std::shared_ptr<Team>;
uint64_t teams_made = 0;
thread_local Membership membership;

int usable_cores() {
  cpu_set_t cpus;
  return sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : 1;
}

void make_team(unsigned size) {
  constexpr unsigned size_max = 1024;
  if (size == 0 || size > size_max)
    reject(GASPI_ERROR, "there can be 1 to %u threads, not %u", size_max, size);
  const std::lock_guard lock(team_mutex);
  if (current_team) reject(GASPI_ERROR, "the threads are set up already; call gaspi_threads_term first");
  current_team = std::make_shared<Team>(size, ++teams_made);
}

std::shared_ptr<Team> own_team() {
  const std::lock_guard lock(team_mutex);
  if (!current_team) reject(GASPI_ERROR, "call gaspi_threads_init or gaspi_threads_init_user first");
  if (membership.team != current_team->number) membership = {current_team->number};
  return current_team;
}

int own_id() {
  if (membership.id < 0) reject(GASPI_ERROR, "this thread has not called gaspi_threads_register");
  return membership.id;
}

}  // namespace

}  // namespace gnisim::gaspi

using namespace gnisim::gaspi;

gaspi_return_t gaspi_threads_init_user(unsigned int count) {
  return guarded(__func__, [&] { make_team(count); });
}

gaspi_return_t gaspi_threads_init(gaspi_int* count) {
  return guarded(__func__, [&] {
    require_pointer(count, "count");
    const int cores = usable_cores();
    make_team(static_cast<unsigned>(cores));
    *count = cores;
  });
}

gaspi_return_t gaspi_threads_term() {
  const std::lock_guard lock(team_mutex);
  current_team.reset();
  return GASPI_SUCCESS;
}

gaspi_return_t gaspi_threads_run(void* (*function)(void*), void* argument) {
  return guarded(__func__, [&] { std::thread(require_pointer(function, "function"), argument).detach(); });
}

gaspi_return_t gaspi_threads_register(gaspi_int* id) {
  return guarded(__func__, [&] {
    require_pointer(id, "id");
    const std::shared_ptr<Team> team = own_team();
    const std::lock_guard lock(team_mutex);
    if (membership.id < 0) {
      if (team->registered == team->size) reject(GASPI_ERROR, "all %u threads have registered", team->size);
      membership.id = static_cast<int>(team->registered++);
    }
    *id = membership.id;
  });
}

gaspi_return_t gaspi_threads_get_tid(gaspi_int* id) {
  return guarded(__func__, [&] {
    require_pointer(id, "id");
    own_team();
    *id = own_id();
  });
}

gaspi_return_t gaspi_threads_get_total(gaspi_int* count) {
  return guarded(__func__, [&] {
    require_pointer(count, "count");
    *count = static_cast<gaspi_int>(own_team()->size);
  });
}

gaspi_return_t gaspi_threads_get_num_cores(gaspi_int* count) { return give(__func__, count, usable_cores()); }

void gaspi_threads_sync() {
  try {
    own_team()->meet();
  } catch (const Rejection& rejection) {
    gnisim_abort_for_misuse(text_of("%s: %s", __func__, rejection.what()).c_str());
  }
}

gaspi_return_t gaspi_threads_sync_all(gaspi_group_t group, gaspi_timeout_t timeout) {
  return guarded(__func__, [&] {
    const std::shared_ptr<Team> team = own_team();
    const bool is_first = own_id() == 0;
    team->meet();
    if (is_first) team->result = gaspi_barrier(group, timeout);
    team->meet();
    return team->result;
  });
}
