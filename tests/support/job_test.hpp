// Tests that are jobs. A program made of JOB_TESTs runs each of them under gnisim run, on both chips and with
// both drivers, and once under --chaos, with seeds that TEST_CHAOS_SEED shifts. It reports in TAP. Given some
// text, it runs only the tests whose names hold that. With --across-hosts, under tools/hosts, it runs them
// through mpirun.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "tests/support/check.hpp"

namespace test {

struct Job {
  int pes = 2;
  // Shell words for gnisim run, and variables to set before it.
  const char* options = "";
  const char* variables = "";
  // Null for both.
  const char* chip = nullptr;
  int status = 0;
  // What standard error must hold.
  const char* says = "";
  // False for what only one host can do.
  bool spans_hosts = true;

  // True for a test that chooses the driver of each post itself. It runs under neither --no-bypass nor
  // --chaos.
  bool compares_drivers = false;
};

bool add_job_test(const char* name, Job job, void (*body)()) noexcept;

int run_job_tests(int count, char** arguments);

int rank();
int size();
int next_rank();
void barrier();
bool on_aries();
bool through_daemon();
bool under_chaos();
bool is_simulated();
// Whether gnisim notices an unmapping, which across hosts takes userfaultfd. If not, says that the test is
// skipped.
bool notices_unmapping();
bool across_hosts();
void sleep_ms(int milliseconds);

// The time that `work` takes, in milliseconds.
double time_of(const std::function<void()>& work);

// A rule for PE 0's traffic, armed for as long as the object lives.
class Fault {
 public:
  explicit Fault(const std::string& rule);
  Fault(const Fault&) = delete;
  ~Fault();

  int64_t hits() const;

 private:
  int id_;
};

void gather_bytes(const void* own, void* all, size_t bytes);

// By rank.
template <class Item>
std::vector<Item> gather(const Item& own) {
  std::vector<Item> all(static_cast<size_t>(size()));
  gather_bytes(&own, all.data(), sizeof own);
  return all;
}

// Loads only: no call to any library but the scheduler.
void spin_until(const volatile uint64_t& word, uint64_t value);

// From now on they fail with EPERM, here and in all children.
void forbid_system_calls(uint32_t one, uint32_t other);
// From now on any other system call kills the calling thread. Unlike strict mode, it works in a container.
void allow_only_exit();
// From now on this process may not reach any other's memory, as under Yama.
void forbid_cross_process_access();

}  // namespace test

#define TEST_JOIN_(left, right) left##right
#define TEST_JOIN(left, right) TEST_JOIN_(left, right)

#define JOB_TEST(name, ...)                                                    \
  static void TEST_JOIN(job_test_, __LINE__)();                                \
  [[maybe_unused]] static const bool TEST_JOIN(added_, __LINE__) =             \
      test::add_job_test(name, {__VA_ARGS__}, TEST_JOIN(job_test_, __LINE__)); \
  static void TEST_JOIN(job_test_, __LINE__)()
