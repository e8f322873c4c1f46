// The limited resources of one NIC, and who holds how much of each.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "nic_sim/model/chip.hpp"
#include "nic_sim/protocol/frame.hpp"

namespace gnisim::daemon {

struct Exhausted : protocol::Refusal {
  Exhausted(Resource which, const std::string& text) : Refusal(Code::no_resource, text), resource(which) {}
  Resource resource;
};

class NicResources {
 public:
  // A share of one resource, which is given back when the lease ends.
  class Lease {
   public:
    Lease() = default;
    Lease(Lease&& other) noexcept { *this = std::move(other); }
    Lease& operator=(Lease&& other) noexcept;
    ~Lease();

   private:
    friend NicResources;

    NicResources* from_ = nullptr;
    Pe holder_{};
    Resource resource_{};
    uint64_t amount_ = 0;
  };

  NicResources(NicAddress node, const Amounts& limits) : node_(node), limits_(limits) {}
  NicResources(const NicResources&) = delete;

  const Amounts& limits() const { return limits_; }
  const Amounts& used() const { return used_; }
  // Throws Exhausted, which names the limit and its holders, if too little is left.
  Lease lease(Pe holder, Resource resource, uint64_t amount = 1);
  // One FMA descriptor serves all domains that ask to share it.
  std::shared_ptr<Lease> lease_fma(Pe holder, bool is_shared);

 private:
  NicAddress node_;
  Amounts limits_;
  Amounts used_{};
  std::map<Pe, Amounts> held_;
  std::weak_ptr<Lease> shared_fma_;
};

using Lease = NicResources::Lease;

}  // namespace gnisim::daemon
