// What a registration must find out about a range of this process's memory, as the driver's pinning would.
#pragma once

#include <vector>

#include "nic_sim/port/wait.hpp"
#include "nic_sim/protocol/nic_messages.hpp"

namespace gnisim::port {

// In rising order.
enum class PageAccess : uint8_t { unmapped, none, read, write };

// The least that holds for all of the range.
PageAccess page_access(protocol::Range range);
// The same before a registration. It also adds the range's mappings that peers cannot map.
PageAccess survey_pages(Port& port, protocol::Range range, std::vector<MemoryArea>& private_areas);

// For a request that the daemon refuses while another thread is unmapping watched memory.
template <class Message>
typename Message::Reply ask_between_unmappings(Port& port, const Message& message) {
  for (uint32_t round = 0;; back_off(round++)) {
    try {
      return port.ask(message);
    } catch (const protocol::Refusal& refusal) {
      if (refusal.code != Code::not_done) throw;
    }
  }
}

}  // namespace gnisim::port
