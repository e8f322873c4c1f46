// The tagged messages of dmappx_exchange. Each PE has a ring for each sender, so any two can talk with no
// setup. A thread that waits moves what has come from its sender into a list, where other threads find their
// tags.
#pragma once

#include <map>

#include "internal.hpp"

namespace gnisim::dmapp {

class Exchanges {
 public:
  explicit Exchanges(const ControlPath& path) : path_(path) {}

  dmapp_return_t make(const dmappx_exchange_t& exchange, const void* sent, void* received, size_t bytes);

 private:
  using Body = Control::ExchangeMessage::Body;

  struct Peer {
    uint64_t sent = 0;
    uint64_t received = 0;
    std::vector<Body> unclaimed;
  };

  uint64_t next_stamp(dmapp_pe_t to);
  // Gives DMAPP_RC_NOT_DONE if it has not come.
  dmapp_return_t take(const dmappx_exchange_t& exchange, Body& body);
  dmapp_return_t receive(const dmappx_exchange_t& exchange, InternalPosts& sending, Body& body);

  ControlPath path_;
  std::mutex mutex_;
  std::map<dmapp_pe_t, Peer> peers_;
};

}  // namespace gnisim::dmapp
