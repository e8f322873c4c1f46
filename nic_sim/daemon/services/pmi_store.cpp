#include "nic_sim/daemon/services/pmi_store.hpp"

#include "nic_sim/daemon/refuse.hpp"
#include "nic_sim/faults/values.hpp"
#include "nic_sim/state/shared_memory.hpp"

namespace gnisim::daemon {

PmiStore::PmiStore(const std::vector<NicAddress>& node_of_pe) {
  givers_.reserve(node_of_pe.size());
  for (const NicAddress node : node_of_pe) givers_.push_back({node});
}

PmiStore::Giver& PmiStore::giver(Pe pe) {
  if (raw(pe) >= givers_.size())
    refuse(Code::invalid_param, "there is no PE {} in a job of {}", raw(pe), givers_.size());
  return givers_[raw(pe)];
}

void PmiStore::contribute(Pe pe, protocol::Contribute request) {
  Gathers& gathers = giver(pe).gathers(request.node_only);
  gathers.contributions[++gathers.joined % 2] = std::move(request.bytes);
  if (!request.node_only) gathered_.at(gathers.joined % 2).reset();
}

std::string PmiStore::collect(Pe pe, bool node_only) {
  return node_only ? join(giver(pe), true) : gathered_for(giver(pe)).bytes;
}

const PmiStore::Gathered& PmiStore::share(Pe pe) {
  Gathered& gathered = gathered_for(giver(pe));
  if (!gathered.file) gathered.file = create_constant_memory("gnisim-gather", gathered.bytes);
  return gathered;
}

PmiStore::Gathered& PmiStore::gathered_for(Giver& taker) {
  std::optional<Gathered>& gathered = gathered_.at(taker.of_job.joined % 2);
  if (!gathered) gathered = Gathered{join(taker, false)};
  return *gathered;
}

std::string PmiStore::join(Giver& taker, bool node_only) {
  const size_t turn = taker.gathers(node_only).joined % 2;
  std::string all;
  for (Giver& other : givers_) {
    if (!node_only || other.node == taker.node) all += other.gathers(node_only).contributions[turn];
    if (all.size() > protocol::reply_bytes_max / 2)
      refuse(Code::size_error, "a gather may hold at most {} bytes", protocol::reply_bytes_max / 2);
  }
  return all;
}

const std::string& PmiStore::get(const std::string& key) const {
  const auto found = values_.find(key);
  if (found == values_.end()) refuse(Code::no_match, "no PE has put the key {}", faults::in_quotes(key));
  return found->second;
}

}  // namespace gnisim::daemon
