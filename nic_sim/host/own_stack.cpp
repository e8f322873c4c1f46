#include "nic_sim/host/own_stack.hpp"

#include <unwind.h>

#include "nic_sim/host/memory_tools.hpp"

namespace gnisim {
namespace {

constexpr size_t frames_max = 256;

}  // namespace

__attribute__((no_sanitize("address", "thread"))) OwnStack OwnStack::unwind(const void* frame) {
  OwnStack stack;
  stack.frame_ = frame;
  _Unwind_Backtrace(
      [](_Unwind_Context* context, void* argument) {
        auto& found = *static_cast<OwnStack*>(argument);
        const auto* slot = reinterpret_cast<const void* const*>(_Unwind_GetCFA(context)) - 1;
        const auto* address = reinterpret_cast<const void*>(_Unwind_GetIP(context));
        // A handler's own stack may lie anywhere, but then it comes after frames that count.
        if (address != nullptr && (slot > found.frame_ || !found.returns_.empty())) {
          found.returns_.push_back(address);
          found.slots_.push_back(slot);
        }
        return found.returns_.size() < frames_max ? _URC_NO_REASON : _URC_END_OF_STACK;
      },
      &stack);
  // Valgrind would object to a look at a slot that has gone out of use.
  if (memory_tools::is_under_valgrind() || !stack.is_current(frame)) stack.slots_.clear();
  return stack;
}

__attribute__((no_sanitize("address", "thread"))) bool OwnStack::is_current(const void* frame) const {
  if (frame != frame_ || slots_.empty()) return false;
  // Innermost first: while they agree, the frames have their old sizes, so the next slot is on the stack.
  for (size_t index = 0; index < slots_.size(); ++index) {
    if (*slots_[index] != returns_[index]) return false;
  }
  return true;
}

}  // namespace gnisim
