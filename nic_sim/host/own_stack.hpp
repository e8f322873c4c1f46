// The calling thread's stack.
#pragma once

#include <cstdint>
#include <vector>

namespace gnisim {

// Unwinding takes microseconds. This remembers where each return address lay, so that the same stack is known
// again by looking there.
class OwnStack {
 public:
  // From the caller of the function whose frame this is.
  static OwnStack unwind(const void* frame);

  // Innermost first.
  const std::vector<const void*>& returns() const { return returns_; }
  // For the thread that unwound it, in the same function.
  bool is_current(const void* frame) const;

 private:
  const void* frame_ = nullptr;
  std::vector<const void*> returns_;
  // Empty where the processor keeps return addresses elsewhere.
  std::vector<const void* const*> slots_;
};

}  // namespace gnisim
