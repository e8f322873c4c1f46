#include "nic_sim/daemon/traffic/error_events.hpp"

#include <fmt/format.h>

#include <array>
namespace gnisim::daemon {
namespace {

// The bits of gni_error_mask_t that an error answers to, the most telling first.
std::array<uint8_t, 2> categories_of(Chip chip, Status status) {
  constexpr uint8_t critical = 0x02;
  constexpr uint8_t transaction = 0x04;
  constexpr uint8_t translation = 0x08;
  constexpr uint8_t transient = 0x10;
  if (is_critical(chip, status)) return {critical, transaction};
  if (is_recoverable(chip, status)) return {transient, transaction};
  return {is_translation_error(chip, status) ? translation : transaction, transaction};
}

void notify(Process& listener, protocol::ErrorEvent event, std::array<uint8_t, 2> categories) {
  for (auto& [id, subscription] : listener.subscriptions) {
    const auto& terms = subscription.terms;
    event.category = (terms.mask & categories[0]) != 0 ? categories[0] : categories[1];
    if (terms.ptag != event.ptag || (terms.mask & event.category) == 0 ||
        subscription.events.size() >= terms.capacity)
      continue;
    subscription.events.push_back(event);
    listener.announce_mail();
  }
}

}  // namespace

void report_error(JobTraffic& traffic, const Transfer& failed) {
  Process& initiator = failed.process;
  const Descriptor& descriptor = failed.descriptor;
  const Transaction& transaction = descriptor.transaction;
  const Status status = failed.result.status;
  const Chip chip = initiator.protection_domain().chip();
  const protocol::ErrorEvent event{0,
                                   initiator.protection_domain().credential(transaction.credential).ptag,
                                   initiator.nic().count_error(),
                                   static_cast<uint64_t>(stamp_of(traffic.loop.now())),
                                   cq_entry::make(chip, status, descriptor.source_event),
                                   transaction.target};
  for (Process* listener : traffic.router.processes_on(initiator.nic()))
    notify(*listener, event, categories_of(chip, status));

  const auto domain = initiator.domains.find(descriptor.domain);
  if (domain == initiator.domains.end()) return;
  const protocol::KillMode mode = domain->second.kill_mode;
  if (mode == protocol::KillMode::always ||
      (mode == protocol::KillMode::critical && is_critical(chip, status))) {
    traffic.notices.say(
        fmt::format("PE {} is killed by the error {}; GNI_CDM_MODE_ERR_NO_KILL would let it go on",
                    raw(initiator.pe), describe(chip, status)));
    initiator.kill();
  } else if (descriptor.kind == Descriptor::Kind::post && descriptor.source_events == 0 && traffic.explains) {
    traffic.notices.say(fmt::format("PE {}: a silent {} to node {} failed with {}", raw(initiator.pe),
                                    traffic_names.at(raw(transaction.traffic())), raw(transaction.target),
                                    describe(chip, status)));
  }
}

void subscribe(Process& process, const protocol::Subscribe& terms) {
  if (terms.capacity == 0) {
    process.subscriptions.erase(terms.id);
  } else {
    process.subscriptions[terms.id].terms = terms;
  }
}

std::optional<protocol::ErrorEvent> fetch_error(Process& process, uint64_t subscription) {
  const auto found = process.subscriptions.find(subscription);
  if (found == process.subscriptions.end() || found->second.events.empty()) return std::nullopt;
  const protocol::ErrorEvent event = found->second.events.front();
  found->second.events.pop_front();
  return event;
}

}  // namespace gnisim::daemon
