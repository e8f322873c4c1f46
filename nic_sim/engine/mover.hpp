// Moves bytes for the FMA and BTE engines. The inline part is for memory that is mapped at both ends.
#pragma once

#include <cstring>

#include "nic_sim/engine/copy_once.hpp"
#include "nic_sim/engine/locking.hpp"
#include "nic_sim/engine/route.hpp"

namespace gnisim::engine {

// Copies between a window and a buffer of this process. A hole or a missing page fails at `phase`.
Outcome access(const Window& window, Phase phase, Direction direction, uint64_t offset, uint64_t bytes,
               std::byte* buffer);

// Windows, routes and transactions come by value so that the inline callers can keep theirs in registers.
Outcome move_indirectly(Transaction transaction, Route route);
// Between the transaction's bytes at the initiator and `packed`, where its pieces lie side by side.
Outcome access_local(const Transaction& transaction, const Window& local, Direction direction,
                     std::byte* packed);
// A hash of those bytes; 0 if they cannot be read.
uint64_t digest_local(Transaction transaction, const Window& local);
Outcome raise_response_flag(Window local, uint64_t offset);
void move_pieces_directly(Transaction transaction, std::byte* local, std::byte* remote,
                          const uint64_t* offsets);

template <class Word>
[[gnu::always_inline]] inline void move_word(bool to_remote, std::byte* local, std::byte* remote) {
  const std::atomic_ref<Word> shared(*reinterpret_cast<Word*>(remote));
  Word value = 0;
  if (to_remote) {
    std::memcpy(&value, local, sizeof value);
    shared.store(value, std::memory_order_release);
  } else {
    value = shared.load(std::memory_order_acquire);
    std::memcpy(local, &value, sizeof value);
  }
}

[[gnu::always_inline]] inline void move_directly(bool to_remote, std::byte* local, std::byte* remote,
                                                 uint64_t bytes, Order order = Order::strict) {
  if (is_word(address_of(remote), bytes)) {
    bytes == 8 ? move_word<uint64_t>(to_remote, local, remote)
               : move_word<uint32_t>(to_remote, local, remote);
  } else if (bytes != 0) {
    memory_tools::check_access(local, bytes, !to_remote);
    const auto copy = bytes >= bulk_bytes_min && order != Order::strict ? copy_bulk_once : copy_once;
    to_remote ? copy(remote, local, bytes) : copy(local, remote, bytes);
  }
}

inline Outcome outcome_of(Reach reach, Phase phase) {
  if (reach == Reach::ok) return {};
  return reach == Reach::refused ? Outcome{Outcome::Kind::refused} : Outcome::failure(Cause::no_page, phase);
}

// One run, between this process and private memory.
[[gnu::always_inline]] inline Outcome move_privately(const Transaction& transaction, const Route& route) {
  const Address remote = route.remote.whole.address + transaction.remote_offset;

  return outcome_of(
      route.remote.process.transfer(transaction.action == Action::put ? Direction::write : Direction::read,
                                    remote, transaction.length, route.local.at(transaction.local_offset)),
      Phase::target_request);
}

// A put or a get, with its pieces or its sync flag.
[[gnu::always_inline]] inline Outcome move(const Transaction& transaction, const Route& route) {
  if (!route.local.is_direct() || !route.remote.is_direct()) {
    const bool is_plain = route.local.is_direct() && route.remote.runs == nullptr &&
                          route.remote.whole.kind == Run::Kind::private_memory && transaction.pieces == 0 &&
                          !transaction.has(Transaction::sync_flag);
    return is_plain ? move_privately(transaction, route) : move_indirectly(transaction, route);
  }
  std::byte* local = route.local.at(transaction.local_offset);
  std::byte* remote = route.remote.at(transaction.remote_offset);
  if (transaction.pieces != 0) {
    move_pieces_directly(transaction, local, remote, route.offsets);
    return {};
  }
  move_directly(transaction.action == Action::put, local, remote, transaction.length, transaction.order);
  if (transaction.has(Transaction::sync_flag)) {
    uint64_t flag = transaction.second;
    std::atomic_thread_fence(std::memory_order_release);
    move_directly(true, reinterpret_cast<std::byte*>(&flag), route.remote.at(transaction.first), sizeof flag);
  }
  return {};
}

}  // namespace gnisim::engine
