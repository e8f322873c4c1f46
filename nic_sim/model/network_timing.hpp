// When transfers land and complete on the real chips.
//
// A transfer goes in chunks. Each chunk takes its turn at every resource on its way: the engine, the two
// nodes' ports, the links and the AMO unit. The next chunk follows when this one has got its turn at all of
// them, so the slowest sets the pace and those who contend for it take turns.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <unordered_map>

#include "nic_sim/model/timing_parameters.hpp"
#include "nic_sim/model/topology.hpp"
#include "nic_sim/model/transaction.hpp"

namespace gnisim {

// From one node's engine to the other's memory, for a packet that meets no other.
ExactTime latency_between(const Topology& topology, const Timing& timing, NicAddress from, NicAddress to);

class NetworkTiming {
 public:
  struct Transfer {
    uint64_t ticket = 0;
    Pe issuer{};
    NicAddress from{};
    NicAddress to{};
    Action action{};
    Unit unit{};
    // It may not be spread over several paths.
    bool is_ordered = false;
    uint64_t bytes = 0;
  };

  struct Passage {
    uint64_t ticket = 0;
    ExactTime reaches_target{};
    ExactTime completes{};
  };

  NetworkTiming(const Topology& topology, const Timing& timing) : topology_(topology), timing_(timing) {}

  void post(const Transfer& transfer, ExactTime now);
  // When there is next a chunk to send.
  std::optional<ExactTime> next_step() const;
  // Sends it. With a transfer's last chunk, its times are known.
  std::optional<Passage> step();

 private:
  // Serves one chunk at a time, in the order of asking.
  struct Server {
    ExactTime free_at{};
  };

  struct Flow {
    Transfer transfer;
    std::vector<Link> links;
    uint64_t bytes_sent = 0;
    ExactTime last_chunk_through{};
  };

  // A PE's FMA window, or a node's BTE.
  struct Engine : Server {
    uint32_t active = 0;
    std::deque<Flow> waiting;
    // Sent since it last waited for the network.
    uint64_t bytes_ahead = 0;
  };

  struct Node {
    Engine bte;
    Server out;
    Server in;
    Server amo_unit;
  };

  struct Connection {
    Server all_paths;
    Server direct_path;
  };

  Engine& engine_of(const Transfer& transfer);
  ExactTime time(Parameter parameter) const { return ExactTime(timing_[parameter]); }
  ExactTime time_to_send(uint64_t bytes, Parameter rate) const;
  ExactTime engine_time(const Flow& flow, uint64_t bytes) const;
  // Gives the time at which the engine may go on.
  ExactTime send_chunk(Flow& flow, ExactTime now);

  Topology topology_;
  Timing timing_;
  std::multimap<ExactTime, Flow> flows_;
  std::unordered_map<Pe, Engine> fma_windows_;
  std::unordered_map<NicAddress, Node> nodes_;
  std::map<std::pair<uint32_t, uint32_t>, Connection> connections_;
};

}  // namespace gnisim
