#include "tests/support/job_test.hpp"

#include <fcntl.h>
#include <gnisim.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <linux/userfaultfd.h>
#include <pmi.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <sstream>
#include <thread>

#include "tests/support/shell.hpp"

namespace test {
namespace {

struct Case {
  std::string name;
  Job job;
  void (*body)();
};

std::vector<Case>& cases() {
  static std::vector<Case> all;
  return all;
}

enum class Way { poster, daemon, chaos, simulated, timed, hosts };
constexpr std::array way_names = {"poster", "daemon", "chaos", "simulated", "timed", "hosts"};

// ThreadSanitizer holds signals back from a thread that spins, so the simulation could not sample it.
#ifdef __SANITIZE_THREAD__
constexpr bool can_simulate = false;
#else
constexpr bool can_simulate = true;
#endif

uint64_t first_seed() {
  const char* text = getenv("TEST_CHAOS_SEED");
  return text != nullptr ? std::stoull(text) : 0;
}

std::string options_for(Way way, bool is_simulated, int number) {
  if (way == Way::timed) return "--cpu-scale 0";
  if (way != Way::chaos && way != Way::simulated) return way == Way::daemon ? "--no-bypass" : "";

  return (way == Way::chaos ? (is_simulated ? "--chaos --seed " : "--chaos --real-time --seed ")
                            : "--deterministic --seed ") +
         std::to_string(first_seed() + number);
}

// Spreads whole nodes over the hosts.
std::string launcher_for(const Job& job) {
  const char* option = std::strstr(job.options, "-N ");
  const int per_node = option != nullptr ? std::stoi(option + 3) : 1;
  const std::string slots = std::to_string((job.pes + 3 * per_node - 1) / (3 * per_node) * per_node);
  return " -- mpirun.openmpi --host red:" + slots + ",green:" + slots + ",blue:" + slots + " -n " +
         std::to_string(job.pes);
}

bool run(size_t index, const std::string& chip, Way way, int number) {
  const auto& [name, job, body] = cases()[index];
  const std::string program =
      in_quotes(std::filesystem::canonical("/proc/self/exe")) + " --as-pe " + std::to_string(index);
  // The cases take turns at the two kinds of chaos.
  const bool is_simulated = way == Way::simulated || way == Way::timed ||
                            (way == Way::chaos && can_simulate && (index + first_seed()) % 2 == 0);
  const std::string variables =
      job.variables +
      std::string(way == Way::poster || way == Way::simulated ? " " : " TEST_THROUGH_DAEMON=1 ") +
      (way == Way::chaos ? "TEST_UNDER_CHAOS=1 " : "") + (is_simulated ? "TEST_SIMULATED=1 " : "");
  const std::string command = "gnisim run --timeout 60s --chip " + chip + ' ' +
                              options_for(way, is_simulated, number) + ' ' + job.options;
  const Ran ran =
      shell(way == Way::hosts ? command + launcher_for(job) + " env " + variables + program
                              : variables + command + " -n " + std::to_string(job.pes) + ' ' + program);
  const bool passed = ran.status == job.status && ran.says(job.says) && !ran.says("check failed") &&
                      !ran.says("matched nothing");
  std::printf("%s %d - %s [%s, %s]\n", passed ? "ok" : "not ok", number, name.c_str(), chip.c_str(),
              way_names.at(static_cast<size_t>(way)));
  std::istringstream lines("status " + std::to_string(ran.status) + '\n' + ran.err);
  for (std::string line; !passed && std::getline(lines, line);) std::printf("# %s\n", line.c_str());
  std::fflush(stdout);
  return passed;
}

// Each case on one chip, in turn, since mpirun takes its time.
int run_across_hosts(const std::string& wanted) {
  int number = 0;
  bool all_passed = true;
  for (size_t index = 0; index < cases().size(); ++index) {
    const Job& job = cases()[index].job;
    if (job.pes > 1 && job.spans_hosts && cases()[index].name.find(wanted) != std::string::npos)
      all_passed &= run(index, job.chip != nullptr ? job.chip : (index % 2 == 0 ? "aries" : "gemini"),
                        Way::hosts, ++number);
  }
  std::printf("1..%d\n", number);
  return all_passed ? 0 : 1;
}

}  // namespace

bool add_job_test(const char* name, Job job, void (*body)()) noexcept {
  cases().push_back({name, job, body});
  return true;
}

void fail(const char* file, int line, const std::string& what) {
  std::fprintf(stderr, "%s:%d: check failed: %s\n", file, line, what.c_str());
  _exit(EXIT_FAILURE);
}

int rank() {
  int own = 0;
  OK(PMI_Get_rank(&own));
  return own;
}

int size() {
  int all = 0;
  OK(PMI_Get_size(&all));
  return all;
}

bool is_simulated() { return getenv("TEST_SIMULATED") != nullptr; }
bool under_chaos() { return getenv("TEST_UNDER_CHAOS") != nullptr; }

bool notices_unmapping() {
  if (!across_hosts()) return true;
  const long events = syscall(SYS_userfaultfd, O_CLOEXEC | UFFD_USER_MODE_ONLY);
  if (events < 0) std::fprintf(stderr, "skipped: a test needs userfaultfd\n");
  return events >= 0 && close(static_cast<int>(events)) == 0;
}

int next_rank() { return (rank() + 1) % size(); }
void barrier() { OK(PMI_Barrier()); }
void sleep_ms(int milliseconds) { std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds)); }
void gather_bytes(const void* own, void* all, size_t bytes) {
  OK(PMI_Allgather(const_cast<void*>(own), all, static_cast<int>(bytes)));
}

double time_of(const std::function<void()>& work) {
  const auto begin = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - begin).count();
}

Fault::Fault(const std::string& rule) : id_(gnisim_fault_add((rule + " from=0").c_str())) { CHECK(id_ > 0); }
Fault::~Fault() { OK(gnisim_fault_remove(id_)); }
int64_t Fault::hits() const { return gnisim_fault_hits(id_); }

bool through_daemon() { return getenv("TEST_THROUGH_DAEMON") != nullptr; }

bool across_hosts() { return getenv("OMPI_COMM_WORLD_RANK") != nullptr; }

bool on_aries() {
  gni_nic_device_t device = GNI_DEVICE_LAST;
  OK(GNI_GetDeviceType(&device));
  return device == GNI_DEVICE_ARIES;
}

void spin_until(const volatile uint64_t& word, uint64_t value) {
  while (__atomic_load_n(&word, __ATOMIC_ACQUIRE) != value) std::this_thread::yield();
}

static void filter_system_calls(uint32_t one, uint32_t other, uint32_t for_those, uint32_t for_others) {
  std::array<sock_filter, 5> filter = {{
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, one, 2, 0),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, other, 1, 0),
      BPF_STMT(BPF_RET | BPF_K, for_others),
      BPF_STMT(BPF_RET | BPF_K, for_those),
  }};
  const sock_fprog program{filter.size(), filter.data()};
  OK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
  OK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program));
}

void forbid_system_calls(uint32_t one, uint32_t other) {
  filter_system_calls(one, other, SECCOMP_RET_ERRNO | EPERM, SECCOMP_RET_ALLOW);
}

void allow_only_exit() {
  filter_system_calls(SYS_exit, SYS_exit, SECCOMP_RET_ALLOW, SECCOMP_RET_KILL_THREAD);
}

void forbid_cross_process_access() { forbid_system_calls(SYS_process_vm_readv, SYS_process_vm_writev); }

}  // namespace test

int test::run_job_tests(int count, char** arguments) {
  const std::string first = count > 1 ? arguments[1] : "";
  if (first == "--as-pe") {
    cases().at(std::stoul(arguments[2])).body();
    return 0;
  }
  if (first == "--across-hosts") return run_across_hosts(count > 2 ? arguments[2] : "");
  int number = 0;
  bool all_passed = true;
  for (size_t index = 0; index < cases().size(); ++index) {
    for (const std::string chip : {"aries", "gemini"}) {
      const Case& chosen = cases()[index];
      if (chosen.name.find(first) == std::string::npos ||
          (chosen.job.chip != nullptr && chip != chosen.job.chip))
        continue;
      all_passed &= run(index, chip, Way::poster, ++number);
      // Each case is simulated on one chip, in turn.
      if (can_simulate && (chosen.job.chip != nullptr || (chip == "aries") == (index % 2 == 0)))
        all_passed &= run(index, chip, Way::simulated, ++number);
      if (chosen.job.compares_drivers) continue;
      // And timed on the other.
      if (can_simulate && (chosen.job.chip != nullptr || (chip == "aries") != (index % 2 == 0)))
        all_passed &= run(index, chip, Way::timed, ++number);
      all_passed &= run(index, chip, Way::daemon, ++number);
      if (chosen.job.chip != nullptr || chip == "aries") all_passed &= run(index, chip, Way::chaos, ++number);
    }
  }
  std::printf("1..%d\n", number);
  return all_passed ? 0 : 1;
}
