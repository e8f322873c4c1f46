#include "nic_sim/engine/mover.hpp"

#include <algorithm>
#include <array>
#include <memory>
#include <string>
#include <vector>

#include "nic_sim/host/memory_tools.hpp"

namespace gnisim::engine {
namespace {

constexpr uint64_t flag_bytes = 8;
// Between two other processes, data passes through a buffer that stays in the cache.
constexpr uint64_t bounce_bytes = uint64_t{256} << 10;

#if defined(__x86_64__)
constexpr bool kernel_writes_pieces_in_order = true;
#else
constexpr bool kernel_writes_pieces_in_order = false;
#endif

// One end of a transaction.
struct End {
  const Window& window;
  Phase phase;
  uint64_t offset;
  uint64_t stride;
  const uint64_t* offsets;

  uint64_t piece(size_t index) const {
    return offset + (offsets != nullptr ? offsets[index] : index * stride);
  }

  Outcome access(Direction direction, uint64_t at, uint64_t bytes, std::byte* buffer) const {
    return engine::access(window, phase, direction, at, bytes, buffer);
  }
};

bool has_hole(const Window& window, uint64_t offset, uint64_t bytes) {
  for (const uint64_t end = offset + bytes; window.runs != nullptr && offset < end;) {
    const uint64_t length = window.from(offset).length;
    if (length == 0) return true;
    offset += length;
  }
  return false;
}

Outcome copy(const End& from, const End& to, uint64_t bytes) {
  if (from.window.is_direct())
    return to.access(Direction::write, to.offset, bytes, from.window.at(from.offset));
  if (to.window.is_direct()) return from.access(Direction::read, from.offset, bytes, to.window.at(to.offset));
  const auto buffer = std::make_unique_for_overwrite<std::byte[]>(std::min(bytes, bounce_bytes));
  Outcome outcome;
  for (uint64_t done = 0; done < bytes && outcome.done(); done += bounce_bytes) {
    const uint64_t step = std::min(bytes - done, bounce_bytes);
    outcome = from.access(Direction::read, from.offset + done, step, buffer.get());
    if (outcome.done()) outcome = to.access(Direction::write, to.offset + done, step, buffer.get());
  }
  return outcome;
}

// Between the pieces at one end and `packed`, where they lie side by side.
Outcome access_pieces(const End& end, Direction direction, size_t count, uint64_t bytes, std::byte* packed) {
  if (end.window.runs != nullptr || end.window.is_direct()) {
    Outcome outcome;
    for (size_t index = 0; index < count && outcome.done(); ++index) {
      outcome = end.access(direction, end.piece(index), bytes, packed + index * bytes);
    }
    return outcome;
  }
  std::vector<iovec> pieces;
  pieces.reserve(count);
  for (size_t index = 0; index < count; ++index) {
    std::byte* piece = end.window.at(end.piece(index));
    if (!pieces.empty() && address_of(pieces.back().iov_base) + pieces.back().iov_len == address_of(piece)) {
      pieces.back().iov_len += bytes;
    } else {
      pieces.push_back({piece, bytes});
    }
  }
  return outcome_of(end.window.process.transfer(direction, pieces, packed), end.phase);
}

Outcome copy_pieces(const End& from, const End& to, size_t count, uint64_t bytes) {
  std::vector<std::byte> packed(count * bytes);
  const Outcome outcome = access_pieces(from, Direction::read, count, bytes, packed.data());
  return outcome.done() ? access_pieces(to, Direction::write, count, bytes, packed.data()) : outcome;
}

// The kernel's copy may tear a word on which others use CPU atomics.
bool needs_mapping(const Window& window, uint64_t offset, uint64_t bytes) {
  const Run run = window.from(offset);
  return run.kind == Run::Kind::unmapped && is_word(run.address, bytes);
}

Outcome put_with_flag(const Transaction& transaction, const Route& route, const End& local,
                      const End& remote) {
  // No AMO works on a message's header.
  if (!transaction.has(Transaction::message) && needs_mapping(route.remote, transaction.first, flag_bytes))
    return {Outcome::Kind::not_mapped};
  if (has_hole(route.remote, transaction.first, flag_bytes))
    return Outcome::failure(Cause::no_page, remote.phase);

  // A small put and its flag take one system call, not two.
  std::array<std::byte, 1024> both;
  if (kernel_writes_pieces_in_order && route.local.is_direct() && route.remote.runs == nullptr &&
      transaction.length <= both.size() - flag_bytes) {
    std::copy_n(route.local.at(local.offset), transaction.length, both.data());
    std::memcpy(&both[transaction.length], &transaction.second, flag_bytes);
    std::array<iovec, 2> pieces{{{route.remote.at(remote.offset), transaction.length},
                                 {route.remote.at(transaction.first), flag_bytes}}};
    return outcome_of(route.remote.process.transfer(Direction::write, pieces, both.data()), remote.phase);
  }
  if (const Outcome outcome = copy(local, remote, transaction.length); !outcome.done()) return outcome;
  std::atomic_thread_fence(std::memory_order_seq_cst);
  uint64_t flag = transaction.second;
  return remote.access(Direction::write, transaction.first, flag_bytes, reinterpret_cast<std::byte*>(&flag));
}

template <size_t Bytes>
void copy_pieces_directly(const Transaction& transaction, std::byte* local, std::byte* remote,
                          const uint64_t* offsets) {
  const bool to_remote = transaction.action == Action::put;
  const size_t bytes = Bytes != 0 ? Bytes : transaction.length;
  for (size_t index = 0; index < transaction.pieces; ++index) {
    std::byte* here = local + index * transaction.local_stride();
    std::byte* there = remote + (offsets != nullptr ? offsets[index] : index * transaction.remote_stride());
    if constexpr (Bytes != 0) {
      // One load and one store.
      std::memmove(to_remote ? there : here, to_remote ? here : there, Bytes);
    } else {
      copy_once(to_remote ? there : here, to_remote ? here : there, bytes);
    }
  }
}

}  // namespace

Run Window::from(uint64_t offset) const {
  uint64_t start = 0;
  Run run = whole;
  if (runs != nullptr) {
    const auto after = runs->upper_bound(offset);
    if (after == runs->begin()) return {};
    std::tie(start, run) = *std::prev(after);
  }
  if (offset - start >= run.length) return {};
  return {run.address + (offset - start), run.length - (offset - start), run.kind};
}

Outcome access(const Window& window, Phase phase, Direction direction, uint64_t offset, uint64_t bytes,
               std::byte* buffer) {
  while (bytes != 0) {
    const Run run = window.from(offset);
    const uint64_t step = std::min(bytes, run.length);
    if (step == 0) return Outcome::failure(Cause::no_page, phase);
    if (run.kind == Run::Kind::direct) {
      move_directly(direction == Direction::write, buffer, pointer_to(run.address), step);
    } else if (const Reach reach = window.process.transfer(direction, run.address, step, buffer);
               reach != Reach::ok) {
      return outcome_of(reach, phase);
    }
    offset += step;
    buffer += step;
    bytes -= step;
  }
  return {};
}

Outcome access_local(const Transaction& transaction, const Window& local, Direction direction,
                     std::byte* packed) {
  const End end{local, direction == Direction::read ? Phase::source_request : Phase::source_response,
                transaction.local_offset, transaction.local_stride(), nullptr};
  return transaction.pieces != 0
             ? access_pieces(end, direction, transaction.pieces, transaction.length, packed)
             : end.access(direction, end.offset, transaction.length, packed);
}

uint64_t digest_local(Transaction transaction, const Window& local) {
  uint64_t digest = 0;
  std::string buffer;
  for (uint64_t left = transaction.payload_bytes(); left != 0; left -= buffer.size()) {
    if (transaction.pieces == 0) transaction.length = std::min(left, bounce_bytes);
    buffer.resize(transaction.payload_bytes());
    if (!access_local(transaction, local, Direction::read, reinterpret_cast<std::byte*>(buffer.data()))
             .done())
      return 0;
    memory_tools::mark_defined(buffer.data(), buffer.size());
    digest = Dice(digest).about(std::hash<std::string>()(buffer)).bits() | 1;
    transaction.local_offset += buffer.size();
  }
  return digest;
}

Outcome raise_response_flag(Window local, uint64_t offset) {
  uint32_t flag = 1;
  std::atomic_thread_fence(std::memory_order_release);
  return access(local, Phase::source_response, Direction::write, offset, sizeof flag,
                reinterpret_cast<std::byte*>(&flag));
}

void move_pieces_directly(Transaction transaction, std::byte* local, std::byte* remote,
                          const uint64_t* offsets) {
  switch (transaction.length) {
    case 1: return copy_pieces_directly<1>(transaction, local, remote, offsets);
    case 4: return copy_pieces_directly<4>(transaction, local, remote, offsets);
    case 8: return copy_pieces_directly<8>(transaction, local, remote, offsets);
    case 16: return copy_pieces_directly<16>(transaction, local, remote, offsets);
    default: return copy_pieces_directly<0>(transaction, local, remote, offsets);
  }
}

Outcome move_indirectly(Transaction transaction, Route route) {
  const bool is_put = transaction.action == Action::put;
  const End local{route.local, is_put ? Phase::source_request : Phase::source_response,
                  transaction.local_offset, transaction.local_stride(), nullptr};
  const End remote{route.remote, Phase::target_request, transaction.remote_offset,
                   transaction.remote_stride(), route.offsets};
  const End& from = is_put ? local : remote;
  const End& to = is_put ? remote : local;
  if (transaction.pieces != 0) return copy_pieces(from, to, transaction.pieces, transaction.length);

  for (const End* end : {&local, &remote}) {
    if (has_hole(end->window, end->offset, transaction.length))
      return Outcome::failure(Cause::no_page, end->phase);
  }
  if (transaction.has(Transaction::sync_flag)) return put_with_flag(transaction, route, local, remote);
  if (needs_mapping(route.remote, remote.offset, transaction.length)) return {Outcome::Kind::not_mapped};
  if (!route.remote.is_direct() || !is_word(route.remote.whole.address + remote.offset, transaction.length))
    return copy(from, to, transaction.length);
  // The kernel's copy may tear a mapped word, so it goes by way of a register.
  uint64_t word = 0;
  auto* buffer = reinterpret_cast<std::byte*>(&word);
  const Outcome outcome = from.access(Direction::read, from.offset, transaction.length, buffer);
  return outcome.done() ? to.access(Direction::write, to.offset, transaction.length, buffer) : outcome;
}

}  // namespace gnisim::engine
