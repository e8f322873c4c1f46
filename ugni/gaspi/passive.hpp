// Passive messages. Each rank has one buffer for each sender. A send puts its message there, with a flag, and
// ends when the receiver has copied it out and credited that back.
#pragma once

#include "network.hpp"

namespace gnisim::gaspi {

class PassiveMessages {
 public:
  explicit PassiveMessages(Network& network) : network_(network) {}

  gaspi_return_t send(const char* call, std::span<const std::byte> message, int rank, Deadline& deadline);
  gaspi_return_t receive(const char* call, std::span<std::byte> room, gaspi_rank_t& sender,
                         Deadline& deadline);
  // The program gives up the sends that have timed out. Their receivers may still get them.
  void purge();

 private:
  struct Peer {
    // See Hold. It guards all but `received`.
    std::atomic<bool> is_taken{false};
    uint64_t sent = 0;
    bool is_under_way = false;
    // That of a send which has timed out, and which the same call continues.
    std::atomic<const std::byte*> source{nullptr};
    size_t size = 0;
    CompletionCounter posts;
    uint64_t received = 0;
  };

  Peer& peer_of(int rank);
  void post(const char* call, std::span<const std::byte> message, int rank, Peer& peer);
  gaspi_return_t finish(const char* call, int rank, Peer& peer, Deadline& deadline);
  // Gives the sender, or -1.
  int take(const char* call, std::span<std::byte> room);

  Network& network_;
  std::mutex mutex_;
  std::map<int, Peer> peers_;
  int last_sender_ = -1;
};

}  // namespace gnisim::gaspi
