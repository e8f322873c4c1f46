#include "nic_sim/port/refusal.hpp"

#include "nic_sim/port/costs.hpp"
#include "nic_sim/port/diagnostics.hpp"
#include "nic_sim/port/port.hpp"
#include "nic_sim/port/turns.hpp"
#include "nic_sim/protocol/environment.hpp"

namespace gnisim::port {
namespace {

const std::atomic<uint32_t> unknown{~uint32_t{0}};

// Some calls need no job, so they join one only if it can have rules.
Port* port_with_rules() {
  const bool may_have_rules = getenv(protocol::socket_variable) != nullptr ||
                              getenv(protocol::options_variable) != nullptr ||
                              getenv(protocol::terms_variable) != nullptr;
  return Port::if_open() != nullptr || !may_have_rules ? Port::if_open() : &Port::open();
}

[[gnu::noinline]] uint32_t ask_rules(const char* call, const void* caller, const CallAim& aim) try {
  Port* port = port_with_rules();
  if (port == nullptr || !port->page().armed.has_call(call)) return 0;
  if (!port->is_opening_due() && !port->page().open.has_call(call)) return 0;
  if (caller != nullptr && is_own_code(caller)) return 0;
  const OutsideTurns outside;
  const auto refused =
      port->ask(protocol::AskRefusal{call, aim.target, aim.node, aim.bytes, port->current_site()});
  if (refused && explaining()) say_folded(call + (" is refused by the rule '" + refused->rule) + '\'');
  return refused ? refused->code : 0;
} catch (const std::exception&) {
  // The call itself will meet the same trouble, and report it.
  return 0;
}

}  // namespace

constinit std::atomic<const std::atomic<uint32_t>*> refusal_word{&unknown};

void forget_refusal_word() { refusal_word = &unknown; }

// A simulated run comes here at every call, so like a wait this has no try block and no destructor.
uint32_t refusal(const char* call, const void* caller, const CallAim& aim) {
  if (is_simulated()) {
    count_computation(caller, call);
    count_call();
    count_loop_step(caller);
    if (Port::if_open()->page().armed.refusals.load() == 0) return 0;
  }
  return ask_rules(call, caller, aim);
}

}  // namespace gnisim::port
