// The Network is GASPI's domain, the library's own memory that peers write to, and the state of each peer.
// Every wait goes through it. There is no thread: the NIC carries requests out by itself, and a waiting
// thread reaps completions and sends on the messages of collectives.
#pragma once

#include <chrono>
#include <optional>

#include "config.hpp"
#include "ugni/conduit/mailboxes.hpp"

namespace gnisim::gaspi {

// One call's timeout. It counts from the call's first wait, so one that need not wait reads no clock.
class Deadline {
 public:
  explicit Deadline(gaspi_timeout_t timeout) : timeout_(timeout) {}

  gaspi_timeout_t timeout() const { return timeout_; }
  // The clock could not count as far as some timeouts.
  bool is_endless() const { return timeout_ >= uint64_t{1} << 42; }
  uint64_t milliseconds_left();

  // Calls `pause` with the time that is left, until `done` holds. False at the deadline.
  template <class Done, class Pause>
  bool wait(gnisim_wait_t awaited, Done done, Pause pause) {
    if (done()) return true;
    if (timeout_ == GASPI_TEST) {
      gnisim_relax();
      return false;
    }
    awaited.is_endless = is_endless() ? 1 : 0;
    const WaitScope waiting(awaited);
    do {
      const uint64_t left = milliseconds_left();
      if (left == 0) return false;
      pause(left);
    } while (!done());
    return true;
  }

 private:
  gaspi_timeout_t timeout_;
  std::optional<std::chrono::steady_clock::time_point> end_;
};

// What a rank tells a peer of one of its segments.
struct SegmentCard {
  Exposure data;
  Exposure notifications;
  uint64_t notification_count;
  // It lands last, and is 0 for a segment that is not known.
  uint64_t size;
};

// One peer's words for passive messages, which that peer writes.
struct PassiveCounts {
  // The number of its latest message, and below that its size. It lands after the message.
  std::atomic<uint64_t> offer;
  // How many of ours it has received.
  std::atomic<uint64_t> taken;
};

class Network : public Domain {
 public:
  // All ranks construct theirs together. If any fails, all throw Failure.
  Network();

  Transport& transport() { return transport_; }
  Mailboxes& mailboxes() { return *mailboxes_; }

  SegmentCard& segment_card(gaspi_segment_id_t id, int rank) const {
    return reinterpret_cast<SegmentCard*>(memory_.get())[id * static_cast<size_t>(pes()) + rank];
  }
  PassiveCounts& passive_counts(int rank) const { return passive_counts_[rank]; }
  std::byte* passive_buffer(int sender) const { return passive_buffers_ + sender * passive_buffer_bytes; }
  // Gives the address on that rank of the part of the library's memory that lies at `own` here.
  RemoteAddress in_control(int rank, const void* own) const {
    return locate(rank, cards_[rank].control, address_of(own) - address_of(memory_.get()));
  }

  [[gnu::always_inline]] void require_rank(gaspi_rank_t rank) const {
    if (rank >= pes()) [[unlikely]]
      reject(GASPI_ERR_INV_RANK, "there is no rank %u in a job of %d", rank, pes());
  }
  // A rank is corrupt for good once anything has failed with it.
  uint32_t failures_with(int rank) const { return failures_[static_cast<size_t>(rank)]; }
  void note_failure(int rank) { ++failures_.at(static_cast<size_t>(rank)); }

  void advance();
  // For what a completion or a peer's post with a wake-up brings. False at the deadline.
  template <class Done>
  bool wait(const gnisim_wait_t& awaited, Deadline& deadline, Done done) {
    return deadline.wait(
        awaited, [&] { return advance(), done(); },
        [this](uint64_t left) { require_open(), doze({}, left); });
  }
  // For what brings no event.
  template <class Done>
  bool spin(const gnisim_wait_t& awaited, Deadline& deadline, Done done) {
    return deadline.wait(awaited, done, [this](uint64_t /*left*/) { require_open(), gnisim_relax(); });
  }
  // Makes all waits fail.
  void close() { is_closed_ = true; }

 private:
  struct RankCard : Card {
    Exposure control;
  };
  static constexpr size_t passive_buffer_bytes = size_t{passive_bytes_max} + 1;

  void open_memory(RankCard& own);
  void require_open() const;

  MappableMemory memory_;
  PassiveCounts* passive_counts_ = nullptr;
  std::byte* passive_buffers_ = nullptr;
  const RankCard* cards_ = nullptr;
  std::vector<std::atomic<uint32_t>> failures_;
  Transport transport_;
  std::optional<Mailboxes> mailboxes_;
  std::atomic<bool> is_closed_{false};
};

// One thread at a time has this, for as long as its call lasts. Waiting for it counts towards the timeout.
class Hold {
 public:
  Hold(Network& network, std::atomic<bool>& is_taken, Deadline& deadline)
      : taken_(network.spin({"another thread's call", -1}, deadline, [&] { return !is_taken.exchange(true); })
                   ? &is_taken
                   : nullptr) {}
  Hold(const Hold&) = delete;
  ~Hold() {
    if (taken_ != nullptr) *taken_ = false;
  }

  explicit operator bool() const { return taken_ != nullptr; }

 private:
  std::atomic<bool>* taken_;
};

}  // namespace gnisim::gaspi
