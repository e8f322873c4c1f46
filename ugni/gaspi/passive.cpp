#include "passive.hpp"

namespace gnisim::gaspi {
namespace {

constexpr unsigned offer_size_bits = 16;
static_assert(passive_bytes_max >> offer_size_bits == 0);

// Under --check each side learns what the other knew, since neither call ends without the other.
uint64_t object_between(const char* side, int sender, int receiver) {
  return gnisim_sync_object(side, static_cast<uint64_t>(sender), static_cast<uint64_t>(receiver));
}

}  // namespace

PassiveMessages::Peer& PassiveMessages::peer_of(int rank) {
  const std::lock_guard lock(mutex_);
  return peers_[rank];
}

void PassiveMessages::post(const char* call, std::span<const std::byte> message, int rank, Peer& peer) {
  const int own = network_.pe();
  gnisim_access(message.data(), message.size(), GNISIM_ACCESS_LOAD);
  gnisim_release(object_between("gaspi send", own, rank), 0);
  const RemoteAddress buffer = network_.in_control(rank, network_.passive_buffer(own));
  gni_post_descriptor_t descriptor =
      signal_post(buffer, message, network_.in_control(rank, &network_.passive_counts(own).offer).address,
                  (peer.sent + 1) << offer_size_bits | message.size());
  network_.transport().post_unchecked(
      buffer.endpoint, descriptor, peer.posts,
      std::make_shared<Operation>(call, message.size(), Operation::Kind::blocking));
  ++peer.sent;
  peer.is_under_way = true;
  peer.source = message.data();
  peer.size = message.size();
}

gaspi_return_t PassiveMessages::finish(const char* call, int rank, Peer& peer, Deadline& deadline) {
  bool has_ended = false;
  const auto is_taken = [&] {
    return network_.passive_counts(rank).taken.load(std::memory_order_acquire) == peer.sent;
  };
  const auto is_over = [&] {
    has_ended = gnisim_pe_ended(rank) != 0;
    return peer.posts.is_finished() && (peer.posts.failed || has_ended || is_taken());
  };
  if (!network_.wait({"a passive receive of", rank}, deadline, is_over)) return GASPI_TIMEOUT;
  peer.is_under_way = false;
  const bool has_failed = peer.posts.take_failure();
  if (is_taken()) {
    gnisim_acquire(object_between("gaspi receive", network_.pe(), rank), 0);
    return GASPI_SUCCESS;
  }
  // Nothing of it has landed, so the next message takes its number.
  --peer.sent;
  if (has_failed) return GASPI_ERROR;
  network_.note_failure(rank);
  return explain(call, GASPI_ERROR, text_of("rank %d has ended without the message", rank).c_str());
}

gaspi_return_t PassiveMessages::send(const char* call, std::span<const std::byte> message, int rank,
                                     Deadline& deadline) {
  Peer& peer = peer_of(rank);
  const Hold hold(network_, peer.is_taken, deadline);
  if (!hold) return GASPI_TIMEOUT;
  // Another message waits for the one that has timed out, so that neither is lost.
  if (peer.is_under_way && (peer.source != message.data() || peer.size != message.size())) {
    const bool is_purged = peer.source == nullptr;
    if (const gaspi_return_t result = finish(call, rank, peer, deadline);
        result == GASPI_TIMEOUT || (result != GASPI_SUCCESS && !is_purged))
      return result;
  }
  if (!peer.is_under_way) post(call, message, rank, peer);
  return finish(call, rank, peer, deadline);
}

void PassiveMessages::purge() {
  const std::lock_guard lock(mutex_);
  for (auto& [rank, peer] : peers_) peer.source = nullptr;
}

int PassiveMessages::take(const char* call, std::span<std::byte> room) {
  const int own = network_.pe();
  const std::lock_guard lock(mutex_);
  // The senders take turns, so that none starves.
  for (int step = 1; step <= network_.pes(); ++step) {
    const int sender = (last_sender_ + step) % network_.pes();
    const uint64_t offer = network_.passive_counts(sender).offer.load(std::memory_order_acquire);
    if (offer == 0 || offer >> offer_size_bits == peers_[sender].received) continue;
    const size_t size = offer % (1U << offer_size_bits);
    if (size > room.size())
      reject(GASPI_ERR_INV_COMMSIZE, "the message of rank %d has %zu bytes, and does not fit into %zu",
             sender, size, room.size());
    std::memcpy(room.data(), network_.passive_buffer(sender), size);
    ++peers_[sender].received;
    gnisim_acquire(object_between("gaspi send", sender, own), 0);
    gnisim_access(room.data(), size, GNISIM_ACCESS_STORE);
    gnisim_release(object_between("gaspi receive", sender, own), 0);
    network_.transport().credit(call, network_.in_control(sender, &network_.passive_counts(own).taken), 1);
    return last_sender_ = sender;
  }
  return -1;
}

gaspi_return_t PassiveMessages::receive(const char* call, std::span<std::byte> room, gaspi_rank_t& sender,
                                        Deadline& deadline) {
  int found = -1;
  if (!network_.wait({"a passive message", -1}, deadline, [&] { return (found = take(call, room)) >= 0; }))
    return GASPI_TIMEOUT;
  sender = static_cast<gaspi_rank_t>(found);
  return GASPI_SUCCESS;
}

}  // namespace gnisim::gaspi
