// What the PEs of a job trade through PMI: gathers, and keys with values.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "nic_sim/host/unique_fd.hpp"
#include "nic_sim/protocol/job_messages.hpp"

namespace gnisim::daemon {

class PmiStore {
 public:
  explicit PmiStore(const std::vector<NicAddress>& node_of_pe);

  // A PE contributes, passes the barrier, and collects. Both refuse a PE that the job does not have.
  void contribute(Pe pe, protocol::Contribute request);
  std::string collect(Pe pe, bool node_only);

  struct Gathered {
    std::string bytes;
    // It holds the same, and cannot be written.
    UniqueFd file;
  };
  // Of the whole job. All PEs get the same file.
  const Gathered& share(Pe pe);

  void put(protocol::PutValue request) { values_[std::move(request.key)] = std::move(request.value); }
  const std::string& get(const std::string& key) const;

 private:
  // Two contributions are enough: a PE joins gather n + 2 only after all have collected gather n.
  struct Gathers {
    uint64_t joined = 0;
    std::array<std::string, 2> contributions;
  };
  struct Giver {
    Gathers& gathers(bool node_only) { return node_only ? of_node : of_job; }

    NicAddress node;
    Gathers of_job;
    Gathers of_node;
  };

  Giver& giver(Pe pe);
  std::string join(Giver& taker, bool node_only);
  Gathered& gathered_for(Giver& taker);

  std::vector<Giver> givers_;
  // The job's last two, once a PE has collected them.
  std::array<std::optional<Gathered>, 2> gathered_;
  std::map<std::string, std::string> values_;
};

}  // namespace gnisim::daemon
