// Asks whether a rule refuses a call of the program.
#pragma once

#include <atomic>
#include <optional>

#include "nic_sim/model/types.hpp"

namespace gnisim::port {

// Points at a word that is 0 while no call need ask. It is not 0 before the process has joined its job.
extern std::atomic<const std::atomic<uint32_t>*> refusal_word;
void forget_refusal_word();

inline bool may_be_refused() {
  return refusal_word.load(std::memory_order_acquire)->load(std::memory_order_relaxed) != 0;
}

// What a rule's to= and size= go by.
struct CallAim {
  // A PE, or with `node` an instance id.
  Pe target = no_pe;
  std::optional<NicAddress> node;
  uint64_t bytes = 0;
};

// The code that the call must give, or 0. Given the address that the call returns to, it lets the calls of
// gnisim's own libraries pass.
[[gnu::cold]] uint32_t refusal(const char* call, const void* caller, const CallAim& aim);

}  // namespace gnisim::port
