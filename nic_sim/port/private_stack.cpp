#include "nic_sim/port/private_stack.hpp"

#include <sys/mman.h>
#include <ucontext.h>

#include <cerrno>
#include <new>

#include "nic_sim/host/signal_block.hpp"

namespace gnisim::port {
namespace {

struct ForkDetour {
  pid_t (*fork)() = nullptr;
  pid_t result = -1;
  ucontext_t there{};
  ucontext_t back{};
};

void take_detour(ForkDetour* detour) { detour->result = detour->fork(); }

}  // namespace

pid_t fork_on_private_stack(pid_t (*fork)()) {
  // The program's fork handlers run there too.
  constexpr size_t stack_bytes = size_t{8} << 20;
  constexpr size_t bytes = stack_bytes + sizeof(ForkDetour);
  // The kernel would take a signal stack that we have left to be free, and run another handler on it.
  const SignalBlock no_signals;
  auto* stack = static_cast<char*>(
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0));
  if (stack == MAP_FAILED) return -1;
  auto* detour = new (stack + stack_bytes) ForkDetour{fork};
  getcontext(&detour->there);
  detour->there.uc_stack = {.ss_sp = stack, .ss_size = stack_bytes};
  detour->there.uc_link = &detour->back;
  makecontext(&detour->there, reinterpret_cast<void (*)()>(take_detour), 1, detour);
  swapcontext(&detour->back, &detour->there);
  const pid_t result = detour->result;
  munmap(stack, bytes);
  return result;
}

}  // namespace gnisim::port
