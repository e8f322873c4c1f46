#include "ugni/conduit/mailboxes.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace gnisim::conduit {
namespace {

// A rule that corrupts the data leaves this whole.
struct Stamp {
  Mailboxes::Tag tag;
  // The fragment's number plus 1, so that a zeroed slot is empty.
  uint16_t count;
  uint16_t bytes : 15;
  uint16_t is_last : 1;
};

}  // namespace

Mailboxes::Mailboxes(const Domain& domain, Transport& transport, void* memory, Slots slots, Locate locate)
    : domain_(domain),
      transport_(transport),
      counts_(static_cast<Counts*>(memory)),
      fragment_bytes_max_(slots == Slots::also_long ? long_bytes : short_bytes),
      locate_(std::move(locate)) {}

std::byte* Mailboxes::slot_of(int sender, uint64_t number, size_t bytes) const {
  const size_t index = static_cast<size_t>(sender) * ring_slots + number % ring_slots;
  auto* short_slots = reinterpret_cast<std::byte*>(counts_ + domain_.pes());
  return bytes <= short_bytes ? short_slots + index * short_bytes
                              : short_slots + static_cast<size_t>(domain_.pes()) * ring_slots * short_bytes +
                                    index * long_bytes;
}

std::shared_ptr<const Mailboxes::Receipt> Mailboxes::send(const char* call, int to, Tag tag, Bytes bytes,
                                                          Operation::Kind kind) {
  const auto message = std::make_shared<Outgoing>();
  message->call = call;
  message->tag = tag;
  message->bytes = std::move(bytes);
  if (kind != Operation::Kind::library)
    message->operation = std::make_shared<Operation>(call, message->bytes.size(), kind);
  const std::lock_guard lock(mutex_);
  Peer& peer = peers_[to];
  std::span<const std::byte> rest = message->bytes;
  do {
    Fragment& fragment = peer.fragments.emplace_back();
    fragment.message = message;
    fragment.data = rest.first(std::min(rest.size(), fragment_bytes_max_));
    rest = rest.subspan(fragment.data.size());
    fragment.number = peer.made++;
    fragment.is_last = rest.empty();
    ++message->fragments_left;
  } while (!rest.empty());
  ++unfinished_;
  advance(to, peer);
  return message;
}

void Mailboxes::post(int to, Fragment& fragment) {
  const Outgoing& message = *fragment.message;
  const RemoteAddress slot = locate_(to, slot_of(domain_.pe(), fragment.number, fragment.data.size()));
  const Stamp stamp{message.tag, static_cast<uint16_t>(fragment.number + 1),
                    static_cast<uint16_t>(fragment.data.size()), fragment.is_last};
  gni_post_descriptor_t descriptor = signal_post(
      slot, fragment.data, locate_(to, &counts_[domain_.pe()].stamps[fragment.number % ring_slots]).address,
      std::bit_cast<uint64_t>(stamp));
  if (!message.operation || fragment.step == Step::repair)
    return require(
        transport_.post_step(message.call, slot.endpoint, descriptor, fragment.posts, fragment.step),
        "post a message");
  transport_.post_unchecked(slot.endpoint, descriptor, fragment.posts, message.operation);
}

void Mailboxes::advance(int to, Peer& peer) {
  const uint64_t end = counts_[to].credits.load(std::memory_order_acquire) + ring_slots;
  for (auto fragment = peer.fragments.begin(); fragment != peer.fragments.end();) {
    Outgoing& message = *fragment->message;
    if (fragment->number == peer.posted) {
      if (peer.posted >= end && gnisim_pe_ended(to) != 0) peer.is_out_of_reach = true;
      if (peer.posted >= end && !peer.is_out_of_reach) return;
      ++peer.posted;
      peer.is_out_of_reach ? static_cast<void>(message.has_failed = true) : post(to, *fragment);
    }
    if (!fragment->posts.is_finished()) {
      ++fragment;
    } else if (fragment->posts.take_failure()) {
      message.has_failed = true;
      peer.is_out_of_reach |= std::exchange(fragment->step, Step::repair) == Step::repair;
      if (!peer.is_out_of_reach) post(to, *fragment);
    } else {
      if (--message.fragments_left == 0) {
        message.is_over = true;
        --unfinished_;
      }
      fragment = peer.fragments.erase(fragment);
    }
  }
}

void Mailboxes::advance() {
  if (is_idle()) return;
  const std::lock_guard lock(mutex_);
  for (auto& [to, peer] : peers_) {
    if (!peer.fragments.empty()) advance(to, peer);
  }
}

void Mailboxes::collect(int from, Peer& peer) {
  for (;; ++peer.received) {
    const auto stamp = std::bit_cast<Stamp>(
        counts_[from].stamps[peer.received % ring_slots].load(std::memory_order_acquire));
    if (stamp.count != static_cast<uint16_t>(peer.received + 1)) break;
    const size_t bytes = std::min<size_t>(stamp.bytes, fragment_bytes_max_);
    const std::byte* slot = slot_of(from, peer.received, bytes);
    peer.partial.insert(peer.partial.end(), slot, slot + bytes);
    if (stamp.is_last != 0) peer.arrived.push_back({from, stamp.tag, std::exchange(peer.partial, {})});
  }
  if (peer.received - peer.credited >= ring_slots / 2)
    transport_.credit("a mailbox", locate_(from, &counts_[domain_.pe()].credits),
                      peer.received - std::exchange(peer.credited, peer.received));
}

std::optional<Bytes> Mailboxes::take(int from, Tag tag, std::optional<Tag> superseded) {
  const std::lock_guard lock(mutex_);
  Peer& peer = peers_[from];
  collect(from, peer);
  const auto found = std::ranges::find(peer.arrived, tag, &Message::tag);
  if (found == peer.arrived.end()) return std::nullopt;
  Bytes bytes = std::move(found->bytes);
  const auto is_stale = [=](const Message& earlier) { return earlier.tag == superseded; };
  peer.arrived.erase(std::remove_if(peer.arrived.begin(), found, is_stale), std::next(found));
  return bytes;
}

std::optional<Mailboxes::Message> Mailboxes::take_any(Tag end) {
  const std::lock_guard lock(mutex_);
  for (int step = 1; step <= domain_.pes(); ++step) {
    const int from = (last_served_ + step) % domain_.pes();
    // Most PEs of a large job have never sent anything here.
    if (counts_[from].stamps[0].load(std::memory_order_relaxed) == 0) continue;
    Peer& peer = peers_[from];
    collect(from, peer);
    const auto found =
        std::ranges::find_if(peer.arrived, [=](const Message& message) { return message.tag < end; });
    if (found == peer.arrived.end()) continue;
    Message message = std::move(*found);
    peer.arrived.erase(found);
    last_served_ = from;
    return message;
  }
  return std::nullopt;
}

bool Mailboxes::is_lost(int pe) {
  const std::lock_guard lock(mutex_);
  return peers_[pe].is_out_of_reach || gnisim_pe_ended(pe) != 0;
}

}  // namespace gnisim::conduit
