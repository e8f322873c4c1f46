// The calls of gnisim.h that are about rules.
#include <gnisim.h>

#include "nic_sim/port/costs.hpp"
#include "nic_sim/port/diagnostics.hpp"
#include "nic_sim/port/loop_proof.hpp"
#include "ugni/entry.hpp"

using namespace gnisim;
using namespace gnisim::ugni;

namespace {

// A test that goes on without its fault would pass for the wrong reason, so failure is never silent.
template <class Ask>
int64_t ask_or_say(const char* call, Ask ask) {
  try {
    return static_cast<int64_t>(ask(Port::open()));
  } catch (const std::exception& error) {
    port::say("%s: %s", call, error.what());
    return -1;
  }
}

}  // namespace

int gnisim_fault_add(const char* rule) {
  return static_cast<int>(ask_or_say(
      __func__, [&](Port& port) { return port.ask(protocol::AddRule{rule != nullptr ? rule : ""}).count; }));
}

int64_t gnisim_fault_hits(int id) {
  return ask_or_say(__func__,
                    [&](Port& port) { return port.ask(protocol::AskHits{static_cast<RuleId>(id)}).count; });
}

int gnisim_fault_remove(int id) {
  return static_cast<int>(ask_or_say(__func__, [&](Port& port) {
    port.ask(protocol::RemoveRule{static_cast<RuleId>(id)});
    return 0;
  }));
}

int gnisim_refusal(const char* call, int pe, uint64_t bytes) {
  if (call == nullptr || !port::may_be_refused()) return 0;
  return static_cast<int>(port::refusal(call, nullptr, {pe < 0 ? no_pe : static_cast<Pe>(pe), {}, bytes}));
}

void gnisim_call_return() {
  port::skip_own_work();
  port::note_program_runs();
}

const volatile uint32_t* gnisim_refusal_word() {
  return reinterpret_cast<const volatile uint32_t*>(port::refusal_word.load());
}
