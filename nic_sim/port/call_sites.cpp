#include "nic_sim/port/call_sites.hpp"

#include <algorithm>

#include "nic_sim/host/own_stack.hpp"
#include "nic_sim/port/port.hpp"

namespace gnisim::port {
namespace {

struct Recent {
  const Port* port;
  std::string call;
  OwnStack stack;
  SiteId site;
};

using Recents = std::vector<Recent>;
constexpr size_t recents_max = 32;

// Not thread_local, whose destructor would run before the program's exit handlers have made their last calls.
Recents& recents() {
  static const pthread_key_t key = [] {
    pthread_key_t made{};
    pthread_key_create(&made, [](void* all) { delete static_cast<Recents*>(all); });
    return made;
  }();
  if (pthread_getspecific(key) == nullptr) pthread_setspecific(key, new Recents);
  return *static_cast<Recents*>(pthread_getspecific(key));
}

}  // namespace

[[gnu::noinline]] SiteId CallSites::current(Port& port, const char* call) {
  if (!port.page().wants(ProcessPage::sites)) return {};
  const void* frame = __builtin_frame_address(0);
  Recents& seen = recents();
  const auto found = std::find_if(seen.begin(), seen.end(), [&](const Recent& recent) {
    return recent.port == &port && recent.stack.is_current(frame) &&
           (call != nullptr ? recent.call == call : recent.call.empty());
  });
  if (found != seen.end()) return found->site;
  const NoCancel no_cancel;
  OwnStack stack = OwnStack::unwind(frame);
  const SiteId site = number(port, stack.returns(), call != nullptr ? call : "");
  if (seen.size() == recents_max) seen.pop_back();
  seen.insert(seen.begin(), {&port, call != nullptr ? call : "", std::move(stack), site});
  return site;
}

// A return address lies behind the instruction that it stands for.
SiteId CallSites::of_instruction(Port& port, const void* instruction) {
  return number(port, {static_cast<const std::byte*>(instruction) + 1}, "");
}

SiteId CallSites::number(Port& port, const std::vector<const void*>& returns, const char* call) {
  const OutsideTurns outside;
  const std::lock_guard lock(mutex_);
  if (const auto found = known_.find({returns, call}); found != known_.end()) return found->second;
  if (known_.size() == sites_max) return {};
  protocol::NoteSite note{{}, call};
  for (const void* address : returns) note.returns.push_back(locate_code(address));
  return known_[{returns, call}] = static_cast<SiteId>(port.ask(note).count);
}

}  // namespace gnisim::port
