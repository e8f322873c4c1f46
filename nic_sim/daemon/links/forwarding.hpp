// Takes what the services and the monitors of one host have for another host there.
#pragma once

#include <optional>

#include "nic_sim/daemon/links/host_map.hpp"
#include "nic_sim/daemon/links/hosts.hpp"

namespace gnisim::daemon {

class Forwarding : public Forwarder, public RecordSink {
 public:
  Forwarding(Hosts& hosts, const HostMap& map) : hosts_(hosts), map_(map) {}

  void forward(const protocol::Rise& rising) override { hosts_.tell(map_.of(rising.seat.nic), rising); }
  void forward(const protocol::DeliverResult& result) override {
    hosts_.tell(map_.of(result.leaf.node), result);
  }
  void forward(const protocol::DeliverLetter& letter) override {
    hosts_.tell(map_.of(letter.receiver.nic), letter);
  }
  void forward(const protocol::DatagramNews& news) override { hosts_.tell(map_.of(news.node), news); }
  void forward(const protocol::CloseStation& closed) override {
    if (!hosts_.is_head()) hosts_.tell(head_host, closed);
  }

  // The head host writes the trace and the summary.
  void add(const TransferRecord& transfer, std::optional<uint32_t> /*begun*/) override {
    hosts_.tell(head_host, protocol::NoteTransfer{transfer});
  }
  void add(const Hit& hit) override { tell_head(hit); }
  void add(const WaitRecord& wait) override { tell_head(wait); }
  void add(const Life& life) override { tell_head(life); }
  void add(const Ending& ending) override { tell_head(ending); }

 private:
  template <class Record>
  void tell_head(const Record& record) {
    hosts_.tell(head_host, protocol::NoteRecord<Record>{record});
  }

  Hosts& hosts_;
  const HostMap& map_;
};

}  // namespace gnisim::daemon
