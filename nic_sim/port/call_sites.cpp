#include "nic_sim/port/call_sites.hpp"

#include <execinfo.h>

#include "nic_sim/port/port.hpp"

namespace gnisim::port {
namespace {

constexpr size_t frames_max = 256;

}  // namespace

SiteId CallSites::current(Port& port) {
  if (!port.channel().wants(Channel::sites)) return {};
  std::array<void*, frames_max> frames;
  std::vector<void*> returns(frames.begin(), frames.begin() + backtrace(frames.data(), frames.size()));
  const NoCancel no_cancel;
  const std::lock_guard lock(mutex_);
  if (const auto found = known_.find(returns); found != known_.end()) return found->second;
  if (known_.size() == sites_max) return {};
  protocol::NoteSite note;
  for (const void* address : returns) note.returns.push_back(locate_code(address));
  return known_[std::move(returns)] = static_cast<SiteId>(port.ask(note).count);
}

}  // namespace gnisim::port
