#include "tools/gnisim/run/doctor_command.hpp"

#include <dlfcn.h>
#include <dmapp.h>
#include <fcntl.h>
#include <pmi.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "nic_sim/host/pipe.hpp"
#include "nic_sim/host/proc.hpp"
#include "nic_sim/host/remote_fence.hpp"
#include "nic_sim/host/scheduling.hpp"
#include "nic_sim/host/unmap_events.hpp"
#include "nic_sim/observe/words.hpp"
#include "nic_sim/state/process_memory.hpp"
#include "nic_sim/state/shared_memory.hpp"
#include "tools/gnisim/daemon/daemons.hpp"
#include "tools/gnisim/programs.hpp"
#include "tools/gnisim/sdk/sdk.hpp"

namespace gnisim::command {
namespace {

constexpr const char* trial_pe_flag = "--trial-pe";

struct Opinion {
  enum Grade { ok, warning, failed };

  Grade grade;
  std::string text;
};

rlimit limit_of(int resource) {
  rlimit limit{};
  getrlimit(resource, &limit);
  return limit;
}

Opinion try_runtime_folder() {
  return {Opinion::ok, fmt::format("sockets lie in {}", socket_of("run-4194304").parent_path().string())};
}

Opinion try_shared_memory() try {
  constexpr uint64_t heap_bytes = uint64_t{4} << 30;
  const UniqueFd memory = create_shared_memory("gnisim-doctor", heap_bytes);
  if (limit_of(RLIMIT_AS).rlim_cur != RLIM_INFINITY)
    return {Opinion::warning,
            "the address space is limited, and each heap takes 4 GiB of it in many processes; run ulimit -v "
            "unlimited, or set XT_SYMMETRIC_HEAP_SIZE=64M"};
  if (read_file("/proc/sys/vm/overcommit_memory").starts_with('2'))
    return {Opinion::warning,
            "the kernel counts untouched memory too; set XT_SYMMETRIC_HEAP_SIZE=64M, or sysctl "
            "vm.overcommit_memory=0"};
  const Mapping heap(memory.get(), heap_bytes);
  return {Opinion::ok, "a heap of 4 GiB can be mapped"};
} catch (const std::system_error& error) {
  return {Opinion::failed, fmt::format("{}; allow memfd_create in the container's seccomp profile, raise "
                                       "ulimit -f, or use WSL2 in place of WSL1",
                                       error.what())};
}

// Tries what one PE does to another: it reaches the memory of a process that is not its child, but has named
// their launcher as its tracer.
Opinion try_reaching_memory() {
  prctl(PR_SET_PTRACER, getpid());
  const pid_t child = fork();
  if (child == 0) {
    uint64_t word = 0;
    _exit(ProcessMemory{getppid()}.transfer(Direction::read, address_of(&word), sizeof word,
                                            reinterpret_cast<std::byte*>(&word)) == Reach::ok
              ? 0
              : 1);
  }
  int status = 1;
  TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
  if (status == 0) return {Opinion::ok, "PEs can reach each other's private memory"};
  const std::string scope = read_file("/proc/sys/kernel/yama/ptrace_scope");
  const char* cure =
      scope.empty() || scope[0] < '2'
          ? "allow process_vm_readv and process_vm_writev, as docker run --cap-add SYS_PTRACE does"
          : "run sudo sysctl kernel.yama.ptrace_scope=1";
  if (UniqueFd(open("/proc/self/mem", O_RDWR | O_CLOEXEC)))
    return {
        Opinion::warning,
        fmt::format("transfers to private memory go through the daemon, which is slower; for full speed, {}",
                    cure)};
  return {Opinion::failed,
          fmt::format("no process can reach another's private memory; mount /proc, or {}", cure)};
}

Opinion try_noticing_unmaps() {
  const UniqueFd events = unmap_events::open();
  const auto page_bytes = static_cast<size_t>(getpagesize());
  // The page stays mapped, since unmapping it would wait for a reader of the event.
  const Address page =
      address_of(mmap(nullptr, page_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  if (events && unmap_events::watch(events.get(), raw(page), raw(page) + page_bytes))
    return {Opinion::ok, "a handle never reaches what is mapped in place of its memory"};
  return {Opinion::warning,
          "without userfaultfd, an unmapping inside free() or under another launcher goes unnoticed, so an "
          "old handle reaches what is mapped there next; use Linux 5.11 or later, and allow that call in the "
          "container's seccomp profile"};
}

Opinion try_kernel() {
  if (!UniqueFd(static_cast<int>(syscall(SYS_pidfd_open, getpid(), 0))))
    return {Opinion::warning,
            "without pidfd_open, the end of a PE whose child holds its socket shows late; use Linux 5.3 or "
            "later, and allow that call"};
  if (!make_remote_fence())
    return {Opinion::warning,
            "without membarrier, small transfers take a few nanoseconds more; allow that call in the seccomp "
            "profile"};
  return {Opinion::ok, "it has pidfd_open and membarrier"};
}

Opinion try_limits() {
  constexpr uint64_t files_per_pe = 6;
  constexpr uint64_t spare = 32;
  constexpr uint64_t large_job = 1024;
  const auto less_spare = [=](uint64_t limit) { return limit - std::min(limit, spare); };
  const uint64_t by_files = less_spare(limit_of(RLIMIT_NOFILE).rlim_max) / files_per_pe;
  uint64_t processes = geteuid() == 0 ? UINT64_MAX : limit_of(RLIMIT_NPROC).rlim_cur;
  if (const uint64_t of_container = std::strtoull(read_file("/sys/fs/cgroup/pids.max").c_str(), nullptr, 10);
      of_container != 0)
    processes = std::min(processes, of_container);
  const uint64_t most = std::min<uint64_t>({by_files, less_spare(processes), pes_max});
  if (most >= large_job)
    return {Opinion::ok, fmt::format("room for {} PEs, on {}", most,
                                     observe::counted(static_cast<uint64_t>(usable_cores()), "core"))};
  return {most < 2 ? Opinion::failed : Opinion::warning,
          fmt::format("room for only {} PEs; {}", most,
                      most == by_files
                          ? "raise the hard limit of ulimit -Hn, as docker run --ulimit nofile=20000 does"
                          : "raise ulimit -u, or the container's --pids-limit")};
}

Opinion try_compiler() {
  const Sdk sdk = Sdk::find();
  if (!find_program("gcc") && getenv("GNISIM_CC") == nullptr)
    return {Opinion::warning, "gnisim cc needs a compiler; install gcc, or name another in GNISIM_CC"};
  return {Opinion::ok, fmt::format("libraries in {}, and a compiler", sdk.lib.string())};
}

Opinion try_job() {
  const std::string own = std::filesystem::canonical("/proc/self/exe");
  unsetenv("GNISIM_OPTIONS");
  const auto passes = [&](const char* driver) {
    return output_of({own, "run", "-n", "2", "--timeout", "20s", driver, own, "doctor", trial_pe_flag}) ==
           "++";
  };
  if (passes("--") && passes("--no-bypass"))
    return {Opinion::ok,
            "2 PEs have put to each other's heap, static data and stack, directly and through the daemon"};
  return {Opinion::failed,
          fmt::format("mend the above; to see how it fails, run gnisim run -n 2 --explain gnisim doctor {}",
                      trial_pe_flag)};
}

int be_trial_pe() {
  void* library = dlopen((Sdk::find().lib / "libdmapp.so.0").c_str(), RTLD_NOW);
  if (library == nullptr) fail("{}", dlerror());
#define GNISIM_CALL(name) reinterpret_cast<decltype(&(name))>(dlsym(library, #name))
  static long in_data = 0;
  dmapp_jobinfo_t job{};
  if (GNISIM_CALL(dmapp_init)(nullptr, nullptr) != DMAPP_RC_SUCCESS ||
      GNISIM_CALL(dmapp_get_jobinfo)(&job) != DMAPP_RC_SUCCESS)
    return 1;
  auto* in_heap = static_cast<long*>(GNISIM_CALL(dmapp_sheap_malloc)(sizeof(long)));
  long one = 1;
  GNISIM_CALL(dmapp_put)(in_heap, &job.sheap_seg, 1 - job.pe, &one, 1, DMAPP_QW);
  GNISIM_CALL(dmapp_put)(&in_data, &job.data_seg, 1 - job.pe, &one, 1, DMAPP_QW);
  long on_stack = 0;
  auto* own = static_cast<dmapp_seg_desc_t*>(GNISIM_CALL(dmapp_sheap_malloc)(sizeof(dmapp_seg_desc_t)));
  dmapp_seg_desc_t other{};
  GNISIM_CALL(dmapp_mem_register)(&on_stack, sizeof on_stack, own);
  GNISIM_CALL(PMI_Barrier)();
  GNISIM_CALL(dmapp_get)(&other, own, &job.sheap_seg, 1 - job.pe, sizeof other, DMAPP_BYTE);
  GNISIM_CALL(dmapp_put)(other.addr, &other, 1 - job.pe, &one, 1, DMAPP_QW);
  if (GNISIM_CALL(dmapp_finalize)() != DMAPP_RC_SUCCESS || *in_heap != one || in_data != one ||
      on_stack != one)
    return 1;
#undef GNISIM_CALL
  fmt::print("+");
  return 0;
}

}  // namespace

int doctor(const Words& words) {
  if (words == Words{trial_pe_flag}) return be_trial_pe();
  if (!words.empty()) {
    fmt::print(words[0] == "--help" ? stdout : stderr,
               "gnisim doctor checks that this machine can run jobs, and exits with 1 if it cannot. It takes "
               "no arguments.\n");
    return words[0] == "--help" ? 0 : own_error_status;
  }
  constexpr std::array grades = {"ok", "warning", "FAILED"};
  bool has_failed = false;
  for (const auto& [subject, attempt] :
       {std::pair<const char*, Opinion (*)()>{"runtime folder", try_runtime_folder},
        {"shared memory", try_shared_memory},
        {"private memory", try_reaching_memory},
        {"unmapped memory", try_noticing_unmaps},
        {"kernel", try_kernel},
        {"limits", try_limits},
        {"installation", try_compiler},
        {"a real job", try_job}}) {
    Opinion opinion{};
    try {
      opinion = attempt();
    } catch (const std::exception& error) {
      opinion = {Opinion::failed, error.what()};
    }
    fmt::print("{:8} {}: {}\n", grades.at(opinion.grade), subject, opinion.text);
    std::fflush(stdout);
    has_failed |= opinion.grade == Opinion::failed;
  }
  return has_failed ? 1 : 0;
}

}  // namespace gnisim::command
