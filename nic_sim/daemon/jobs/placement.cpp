#include "nic_sim/daemon/jobs/placement.hpp"

#include <algorithm>

namespace gnisim::daemon {
namespace {

std::vector<NicAddress> free_nodes(const Router& router, const Settings& settings,
                                   const protocol::OpenLaunch& request, uint64_t most_needed) {
  const uint32_t nodes_in_machine = std::min(settings.topology.nodes(), nic_addresses_max);
  std::set<NicAddress> taken(request.excluded_nodes.begin(), request.excluded_nodes.end());
  std::vector<NicAddress> nodes;
  const auto consider = [&](NicAddress node) {
    if (raw(node) < nodes_in_machine && router.nic(node) == nullptr && taken.insert(node).second)
      nodes.push_back(node);
  };
  std::for_each(request.allowed_nodes.begin(), request.allowed_nodes.end(), consider);
  if (!request.allowed_nodes.empty()) return nodes;
  for (uint32_t node = settings.is_shape_given ? 0 : first_node;
       node < nodes_in_machine && nodes.size() < most_needed; ++node)
    consider(NicAddress{node});
  return nodes;
}

}  // namespace

uint64_t count_pes(const std::vector<protocol::CommandShape>& commands) {
  uint64_t pes = 0;
  for (const auto& command : commands) pes += command.pes;
  return pes;
}

Placement place(const Router& router, const Settings& settings, const protocol::OpenLaunch& request,
                const std::vector<protocol::CommandShape>& commands, const std::set<Pe>& node_starts) {
  const uint64_t pes = count_pes(commands);
  if (pes == 0 || pes > pes_max) refuse(Code::invalid_param, "a job has 1 to {} PEs, not {}", pes_max, pes);
  const std::vector<NicAddress> candidates = free_nodes(router, settings, request, pes);
  Placement placement;
  size_t nodes = 0;
  for (const auto& command : commands) {
    const uint32_t per_node = std::max(1U, command.pes_per_node.value_or(settings.pes_per_node));
    for (uint32_t left = command.pes, on_node = 0; left != 0; --left, on_node = (on_node + 1) % per_node) {
      if (node_starts.contains(static_cast<Pe>(placement.node_of_pe.size()))) on_node = 0;
      if (on_node == 0 && ++nodes > candidates.size()) {
        refuse(Code::no_resource,
               "the job needs more than the {} free nodes that it may use; {}, or raise -N",
               candidates.size(), settings.is_shape_given ? "give a larger --shape" : "allow more");
      }
      placement.node_of_pe.push_back(candidates[nodes - 1]);
    }
    placement.command_sizes.push_back(command.pes);
  }
  return placement;
}

}  // namespace gnisim::daemon
