#pragma once

#include <set>

#include "nic_sim/daemon/refuse.hpp"

namespace gnisim::daemon {

// Hands out the numbers below a limit. The lowest free one comes first, which keeps tables dense.
class IndexPool {
 public:
  // `what` names the things, for the refusal when none is left.
  IndexPool(uint32_t limit, const char* what) : limit_(limit), what_(what) {}

  uint32_t take() {
    if (!returned_.empty()) return returned_.extract(returned_.begin()).value();
    if (fresh_ == limit_) refuse(Code::no_resource, "all {} {} are in use", limit_, what_);
    return fresh_++;
  }
  void give_back(uint32_t index) { returned_.insert(index); }

 private:
  uint32_t limit_;
  const char* what_;
  uint32_t fresh_ = 0;
  std::set<uint32_t> returned_;
};

}  // namespace gnisim::daemon
