#pragma once

#include "nic_sim/model/chip.hpp"
#include "nic_sim/protocol/frame.hpp"

namespace gnisim::daemon {

class Nic;

struct Exhausted : protocol::Refusal {
  Exhausted(Resource which, const std::string& text) : Refusal(Code::no_resource, text), resource(which) {}
  Resource resource;
};

// A share of a NIC's resource, given back when the lease ends.
class Lease {
 public:
  Lease() = default;
  // Throws Exhausted, which names the limit and its holders, if too little is left.
  Lease(Nic& nic, Pe holder, Resource resource, uint64_t amount = 1);
  Lease(Lease&& other) noexcept { *this = std::move(other); }
  Lease& operator=(Lease&& other) noexcept;
  ~Lease();

 private:
  Nic* nic_ = nullptr;
  Pe holder_{};
  Resource resource_{};
  uint64_t amount_ = 0;
};

}  // namespace gnisim::daemon
