#include "nic_sim/model/network_timing.hpp"

#include <algorithm>

namespace gnisim {
namespace {

constexpr uint64_t chunk_bytes = 4096;

}  // namespace

ExactTime latency_between(const Topology& topology, const Timing& timing, NicAddress from, NicAddress to) {
  return ExactTime(timing[Parameter::request_latency] +
                   timing[Parameter::hop] * static_cast<double>(topology.route(from, to).size()));
}

NetworkTiming::Engine& NetworkTiming::engine_of(const Transfer& transfer) {
  return transfer.unit == Unit::bte ? nodes_[transfer.from].bte : fma_windows_[transfer.issuer];
}

ExactTime NetworkTiming::time_to_send(uint64_t bytes, Parameter rate) const {
  return std::chrono::duration<double>(static_cast<double>(bytes) / timing_[rate]);
}

ExactTime NetworkTiming::engine_time(const Flow& flow, uint64_t bytes) const {
  const bool is_bte = flow.transfer.unit == Unit::bte;
  const Parameter fma_rate =
      flow.transfer.action == Action::get ? Parameter::fma_get_rate : Parameter::fma_put_rate;
  return time_to_send(bytes, is_bte ? Parameter::injection : fma_rate) +
         (flow.bytes_sent != 0 ? ExactTime{}
                               : time(is_bte ? Parameter::bte_descriptor : Parameter::fma_issue));
}

void NetworkTiming::post(const Transfer& transfer, ExactTime now) {
  // The data of a get flows towards the initiator.
  Flow flow{transfer, transfer.action == Action::get ? topology_.route(transfer.to, transfer.from)
                                                     : topology_.route(transfer.from, transfer.to)};
  Engine& engine = engine_of(transfer);
  if (engine.active >= (transfer.unit == Unit::bte ? timing_[Parameter::bte_channels] : 1)) {
    engine.waiting.push_back(std::move(flow));
    return;
  }
  ++engine.active;
  flows_.emplace(now, std::move(flow));
}

std::optional<ExactTime> NetworkTiming::next_step() const {
  return flows_.empty() ? std::nullopt : std::optional(flows_.begin()->first);
}

ExactTime NetworkTiming::send_chunk(Flow& flow, ExactTime now) {
  const Transfer& transfer = flow.transfer;
  const uint64_t bytes = std::min(transfer.bytes - flow.bytes_sent, chunk_bytes);
  const uint64_t on_wire = round_up(std::max<uint64_t>(bytes, 1), packet_bytes);
  ExactTime last_turn = now;
  const auto take_turn = [&](Server& server, ExactTime needed) {
    const ExactTime turn = std::max(now, server.free_at);
    server.free_at = turn + needed;
    last_turn = std::max(last_turn, turn);
    flow.last_chunk_through = std::max(flow.last_chunk_through, server.free_at);
    return turn;
  };

  Engine& engine = engine_of(transfer);
  const ExactTime engine_turn = take_turn(engine, engine_time(flow, bytes));
  const bool is_get = transfer.action == Action::get;
  take_turn(nodes_[is_get ? transfer.to : transfer.from].out, time_to_send(on_wire, Parameter::injection));
  take_turn(nodes_[is_get ? transfer.from : transfer.to].in, time_to_send(on_wire, Parameter::injection));
  for (const Link& link : flow.links) {
    Connection& connection = connections_[{link.from, link.to}];
    const ExactTime needed = time_to_send(on_wire, link.is_narrow ? Parameter::narrow_link : Parameter::link);
    take_turn(connection.all_paths, needed / timing_[Parameter::paths]);
    if (transfer.is_ordered) take_turn(connection.direct_path, needed);
  }
  if (transfer.action == Action::amo) take_turn(nodes_[transfer.to].amo_unit, time(Parameter::amo_interval));
  flow.bytes_sent += bytes;

  // Small transfers wait once for each chunk's worth, or large ones would starve them.
  engine.bytes_ahead += on_wire;
  if (engine.bytes_ahead < chunk_bytes) return engine_turn;
  engine.bytes_ahead = 0;
  return last_turn;
}

std::optional<NetworkTiming::Passage> NetworkTiming::step() {
  auto current = flows_.extract(flows_.begin());
  Flow& flow = current.mapped();
  const Transfer& transfer = flow.transfer;
  current.key() = send_chunk(flow, current.key());
  if (flow.bytes_sent < transfer.bytes) {
    flows_.insert(std::move(current));
    return std::nullopt;
  }
  if (Engine& engine = engine_of(transfer); engine.waiting.empty()) {
    --engine.active;
  } else {
    flows_.emplace(current.key(), std::move(engine.waiting.front()));
    engine.waiting.pop_front();
  }
  const ExactTime hops = time(Parameter::hop) * static_cast<double>(flow.links.size());
  const ExactTime arrival = flow.last_chunk_through + time(Parameter::request_latency) + hops +
                            (transfer.unit == Unit::bte ? time(Parameter::bte_startup) : ExactTime{});
  return Passage{transfer.ticket, arrival, arrival + time(Parameter::response_latency) + hops};
}

}  // namespace gnisim
