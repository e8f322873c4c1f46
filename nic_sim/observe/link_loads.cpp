#include "nic_sim/observe/link_loads.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "nic_sim/observe/words.hpp"

namespace gnisim::observe {

void LinkLoads::add(const TransferRecord& transfer) {
  const std::vector<NicAddress>& nodes = layout_.node_of_pe;
  if (raw(transfer.from) >= nodes.size() || raw(transfer.to) >= nodes.size()) return;
  const bool is_get = transfer.traffic == Traffic::get;
  const NicAddress source = nodes[raw(is_get ? transfer.to : transfer.from)];
  const NicAddress sink = nodes[raw(is_get ? transfer.from : transfer.to)];
  const auto on_wire = static_cast<double>(round_up(std::max<uint64_t>(transfer.bytes, 1), packet_bytes));
  const auto carry = [&](const Key& key, double rate) {
    Load& load = loads_[key];
    ++load.count;
    load.bytes += transfer.bytes;
    load.busy += on_wire / rate * 1e6;
  };
  carry({Kind::out_of_node, raw(source), 0}, layout_.rates.port);
  carry({Kind::into_node, raw(sink), 0}, layout_.rates.port);
  for (const Link& link : layout_.topology.route(source, sink))
    carry({Kind::between_routers, link.from, link.to},
          link.is_narrow ? layout_.rates.narrow_link : layout_.rates.link);
}

std::string LinkLoads::name_of(const Key& key) const {
  const auto [kind, first, second] = key;
  if (kind == Kind::between_routers) {
    const auto place_of = [this](uint32_t router) {
      const Coordinates at =
          layout_.topology.locate(NicAddress{router * layout_.topology.nodes_per_router()});
      return fmt::format("{},{},{}", at.x, at.y, at.z);
    };
    return fmt::format("from router {} to {}", place_of(first), place_of(second));
  }
  std::set<uint32_t> pes;
  for (uint32_t pe = 0; pe < layout_.node_of_pe.size(); ++pe) {
    if (raw(layout_.node_of_pe[pe]) == first) pes.insert(pe);
  }
  return fmt::format("{} node {} ({})", kind == Kind::into_node ? "into" : "out of", first,
                     name_all("PE", pes));
}

std::vector<LinkLoads::Load> LinkLoads::busiest(size_t most) const {
  std::vector<std::pair<Key, Load>> all(loads_.begin(), loads_.end());
  std::stable_sort(all.begin(), all.end(),
                   [](const auto& one, const auto& other) { return one.second.busy > other.second.busy; });
  all.resize(std::min(all.size(), most));
  std::vector<Load> named;
  for (auto& [key, load] : all) named.emplace_back(load).name = name_of(key);
  return named;
}

}  // namespace gnisim::observe
