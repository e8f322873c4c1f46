// The tagged messages of dmappx_exchange.
#pragma once

#include "internal.hpp"

namespace gnisim::dmapp {

class Exchanges {
 public:
  explicit Exchanges(const ControlPath& path);

  dmapp_return_t make(const dmappx_exchange_t& exchange, const void* sent, void* received, size_t bytes);

 private:
  ControlPath path_;
  Mailboxes mailboxes_;
};

}  // namespace gnisim::dmapp
