// How much each node's port and each link between routers has carried, along the timing model's routes.
#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "nic_sim/model/records.hpp"

namespace gnisim::observe {

class LinkLoads {
 public:
  struct Load {
    // As in "into node 8 (PE 0)".
    std::string name;
    uint64_t count = 0;
    uint64_t bytes = 0;
    // For how many microseconds the chip's link would be busy with that.
    double busy = 0;
  };

  explicit LinkLoads(Layout layout) : layout_(std::move(layout)) {}

  void add(const TransferRecord& transfer);
  std::vector<Load> busiest(size_t most) const;

 private:
  enum class Kind : uint8_t { into_node, out_of_node, between_routers };
  // With a node's address, or the numbers of two routers.
  using Key = std::tuple<Kind, uint32_t, uint32_t>;

  std::string name_of(const Key& key) const;

  Layout layout_;
  std::map<Key, Load> loads_;
};

}  // namespace gnisim::observe
