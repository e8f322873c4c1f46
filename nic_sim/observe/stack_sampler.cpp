#include "nic_sim/observe/stack_sampler.hpp"

#include <elfutils/libdwfl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include <cstring>
#include <future>
#include <thread>

#include "nic_sim/host/clock.hpp"
#include "nic_sim/host/proc.hpp"

namespace gnisim::observe {
namespace {

using namespace std::chrono_literals;
using Session = std::unique_ptr<Dwfl, decltype(&dwfl_end)>;

constexpr size_t frames_max = 128;
// A thread in an uninterruptible sleep never stops.
constexpr Duration stop_patience = 1s;

int no_debug_file(Dwfl_Module* /*module*/, void** /*data*/, const char* /*name*/, Dwarf_Addr /*base*/,
                  const char* /*file*/, const char* /*link*/, GElf_Word /*checksum*/, char** /*found*/) {
  return -1;
}

Session open_session(pid_t process) {
  static constexpr Dwfl_Callbacks callbacks{dwfl_linux_proc_find_elf, no_debug_file, nullptr, nullptr};
  Session session(dwfl_begin(&callbacks), dwfl_end);
  if (session && (dwfl_linux_proc_report(session.get(), process) != 0 ||
                  dwfl_report_end(session.get(), nullptr, nullptr) != 0))
    session.reset();
  return session;
}

// Seized, not attached: that sends no SIGSTOP, which would stay behind if we died.
class Pause {
 public:
  explicit Pause(pid_t thread) : thread_(thread) {
    if (ptrace(PTRACE_SEIZE, thread, nullptr, nullptr) != 0) {
      trouble_ = errno == EPERM ? "a debugger has it, or the system forbids ptrace" : std::strerror(errno);
      return;
    }
    ptrace(PTRACE_INTERRUPT, thread, nullptr, nullptr);
    int status = 0;
    pid_t changed = 0;
    for (const auto deadline = Clock::now() + stop_patience;
         (changed = waitpid(thread, &status, __WALL | WNOHANG)) == 0 && Clock::now() < deadline;)
      std::this_thread::sleep_for(50us);
    if (changed != thread || !WIFSTOPPED(status)) trouble_ = "it does not stop";
    if (trouble_.empty() && status >> 16 == 0) signal_ = WSTOPSIG(status);
  }

  Pause(const Pause&) = delete;
  ~Pause() { ptrace(PTRACE_DETACH, thread_, nullptr, signal_); }

  const std::string& trouble() const { return trouble_; }

 private:
  pid_t thread_;
  // One that it was about to take.
  long signal_ = 0;
  std::string trouble_;
};

int take_frame(Dwfl_Frame* frame, void* found) {
  auto& returns = *static_cast<std::vector<Dwarf_Addr>*>(found);
  Dwarf_Addr address = 0;
  bool is_current = false;
  if (!dwfl_frame_pc(frame, &address, &is_current)) return DWARF_CB_ABORT;
  // The symbolizer steps back from a return address into its call.
  returns.push_back(is_current ? address + 1 : address);
  return returns.size() < frames_max ? DWARF_CB_OK : DWARF_CB_ABORT;
}

CodePlace locate(Dwfl* session, Dwarf_Addr address) {
  Dwfl_Module* module = dwfl_addrmodule(session, address - 1);
  Dwarf_Addr bias = 0;
  if (module == nullptr || dwfl_module_getelf(module, &bias) == nullptr) return {"", address};
  return {dwfl_module_info(module, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr),
          address - bias};
}

}  // namespace

std::vector<ThreadStack> sample_stacks(pid_t process, Symbolizer& symbolizer) {
  const Session session = open_session(process);
  if (!session || dwfl_linux_proc_attach(session.get(), process, true) != 0)
    return {{process, {}, "its memory map cannot be read"}};
  std::vector<ThreadStack> threads;
  for (const pid_t thread : threads_of(process)) {
    std::vector<Dwarf_Addr> returns;
    std::string trouble;
    // A thread that is killed meanwhile, or has yet to stop, cannot be detached. Nobody could reap its
    // process while its tracer lives, so the tracer is a thread that ends here.
    try {
      std::async(std::launch::async, [&] {
        const Pause pause(thread);
        trouble = pause.trouble();
        if (trouble.empty()) dwfl_getthread_frames(session.get(), thread, take_frame, &returns);
      }).get();
    } catch (const std::system_error& error) {
      trouble = "no thread could be started to look at it: " + error.code().message();
    }
    std::vector<CodePlace> places;
    places.reserve(returns.size());
    for (const Dwarf_Addr address : returns) places.push_back(locate(session.get(), address));
    threads.push_back({thread, symbolizer.resolve(places), trouble});
  }
  return threads;
}

std::string variable_at(pid_t process, Address address) {
  struct Search {
    Dwarf_Addr address;
    std::string name;
  } search{raw(address), ""};
  // Each module in turn, because zeroed variables lie beyond what the map gives as the module's.
  const auto look = [](Dwfl_Module* module, void** /*data*/, const char* path, Dwarf_Addr start,
                       void* argument) -> int {
    auto& wanted = *static_cast<Search*>(argument);
    GElf_Off offset = 0;
    GElf_Sym symbol{};
    const bool may_hold =
        start <= wanted.address && std::string_view(path).find("memfd:") == std::string_view::npos;
    const char* name =
        may_hold ? dwfl_module_addrinfo(module, wanted.address, &offset, &symbol, nullptr, nullptr, nullptr)
                 : nullptr;
    if (name == nullptr || offset >= symbol.st_size) return DWARF_CB_OK;
    wanted.name = plain_name(name) + (offset != 0 ? '+' + std::to_string(offset) : "");
    return DWARF_CB_ABORT;
  };
  if (const Session session = open_session(process)) dwfl_getmodules(session.get(), look, &search, 0);
  return search.name;
}

}  // namespace gnisim::observe
