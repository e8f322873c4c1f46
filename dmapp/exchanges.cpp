#include "exchanges.hpp"

#include <algorithm>

namespace gnisim::dmapp {

uint64_t Exchanges::next_stamp(dmapp_pe_t to) {
  const std::lock_guard lock(mutex_);
  return ++peers_[to].sent;
}

dmapp_return_t Exchanges::take(const dmappx_exchange_t& exchange, Body& body) {
  const auto& ring = path_.network.control().exchanges.at(exchange.from);
  const std::lock_guard lock(mutex_);
  Peer& peer = peers_[exchange.from];
  for (;; ++peer.received) {
    const Control::ExchangeMessage& message = ring[peer.received % ring.size()];
    const uint64_t stamp = message.stamp.load(std::memory_order_acquire);
    if (stamp <= peer.received) break;
    if (stamp != peer.received + 1)
      return reject_loudly(exchange.call, DMAPP_RC_NO_SPACE, "PE %d is more than %zu messages ahead",
                           exchange.from, ring.size());
    peer.unclaimed.push_back(message.body);
  }
  const auto found = std::find_if(peer.unclaimed.begin(), peer.unclaimed.end(),
                                  [&](const Body& each) { return each.tag == exchange.tag; });
  if (found == peer.unclaimed.end()) return DMAPP_RC_NOT_DONE;
  body = *found;
  peer.unclaimed.erase(found);
  return DMAPP_RC_SUCCESS;
}

// It also gives DMAPP_RC_NOT_DONE if the caller's own message has failed, which others may be waiting for.
dmapp_return_t Exchanges::receive(const dmappx_exchange_t& exchange, InternalPosts& sending, Body& body) {
  dmapp_return_t result = DMAPP_RC_NOT_DONE;
  bool has_ended = false;
  path_.progress.wait_for({exchange.what, exchange.from}, [&] {
    has_ended = gnisim_pe_ended(exchange.from) != 0;
    result = take(exchange, body);
    return result != DMAPP_RC_NOT_DONE || has_ended || sending.has_failed();
  });
  if (result != DMAPP_RC_NOT_DONE || !has_ended) return result;
  if (gnisim_losses() == 0) gnisim_stranded(exchange.call, exchange.from);
  return reject(exchange.call, DMAPP_RC_TRANSACTION_ERROR, "PE %d has ended without this call",
                exchange.from);
}

dmapp_return_t Exchanges::make(const dmappx_exchange_t& exchange, const void* sent, void* received,
                               size_t bytes) {
  const Network& network = path_.network;
  dmapp_return_t result = network.check_pe(exchange.call, exchange.to);
  if (result == DMAPP_RC_SUCCESS) result = network.check_pe(exchange.call, exchange.from);
  if (result != DMAPP_RC_SUCCESS) return result;
  if (bytes > DMAPPX_MESSAGE_BYTES_MAX)
    return reject(exchange.call, DMAPP_RC_INVALID_PARAM, "a message has at most %d bytes",
                  DMAPPX_MESSAGE_BYTES_MAX);

  Body outgoing{exchange.tag};
  std::memcpy(outgoing.bytes.data(), sent, bytes);
  const uint64_t stamp = next_stamp(exchange.to);
  const auto& ring = network.control().exchanges.at(network.job().pe);
  const Control::ExchangeMessage& slot = ring[(stamp - 1) % ring.size()];
  InternalPosts posts(path_);
  const auto send = [&](Step step) {
    posts.signal(exchange.call, network.in_control(exchange.to, &slot.body),
                 std::as_bytes(std::span(&outgoing, 1)).first(sizeof outgoing.tag + bytes),
                 address_of(&slot.stamp), stamp, step);
  };
  send(Step::ordinary);
  Body incoming{};
  result = receive(exchange, posts, incoming);
  dmapp_return_t sending = posts.wait();
  if (sending != DMAPP_RC_SUCCESS) {
    send(Step::repair);
    sending = posts.wait();
  }
  if (sending != DMAPP_RC_SUCCESS) return sending;
  if (result == DMAPP_RC_NOT_DONE) result = receive(exchange, posts, incoming);
  if (result == DMAPP_RC_SUCCESS) std::memcpy(received, incoming.bytes.data(), bytes);
  return result;
}

}  // namespace gnisim::dmapp
