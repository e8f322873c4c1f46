#include "exchanges.hpp"

#include <algorithm>

namespace gnisim::dmapp {

Exchanges::Exchanges(const ControlPath& path)
    : path_(path),
      mailboxes_(path.network, path.transport, &path.network.control().mailboxes,
                 Mailboxes::Slots::only_short, std::bind_front(&Network::in_control, &path.network)) {}

dmapp_return_t Exchanges::make(const dmappx_exchange_t& exchange, const void* sent, void* received,
                               size_t bytes) {
  const Network& network = path_.network;
  dmapp_return_t result = network.check_pe(exchange.call, exchange.to);
  if (result == DMAPP_RC_SUCCESS) result = network.check_pe(exchange.call, exchange.from);
  if (result != DMAPP_RC_SUCCESS) return result;
  if (bytes > DMAPPX_MESSAGE_BYTES_MAX)
    return reject(exchange.call, DMAPP_RC_INVALID_PARAM, "a message has at most %d bytes",
                  DMAPPX_MESSAGE_BYTES_MAX);

  const Mailboxes::Tag tag = Mailboxes::tag_of(exchange.tag);
  const auto* first = static_cast<const std::byte*>(sent);
  const auto receipt = mailboxes_.send(exchange.call, exchange.to, tag, {first, first + bytes});
  std::optional<Bytes> incoming;
  path_.progress.wait_for({exchange.what, exchange.from}, [&] {
    mailboxes_.advance();
    const bool has_ended = gnisim_pe_ended(exchange.from) != 0;
    if (!incoming) incoming = mailboxes_.take(exchange.from, tag);
    return (incoming || has_ended) && receipt->is_over;
  });
  if (!incoming) {
    if (gnisim_losses() == 0) gnisim_stranded(exchange.call, exchange.from);
    return reject(exchange.call, DMAPP_RC_TRANSACTION_ERROR, "PE %d has ended without this call",
                  exchange.from);
  }
  std::copy_n(incoming->begin(), std::min(bytes, incoming->size()), static_cast<std::byte*>(received));
  return receipt->has_failed && mailboxes_.is_lost(exchange.to) ? DMAPP_RC_TRANSACTION_ERROR
                                                                : DMAPP_RC_SUCCESS;
}

}  // namespace gnisim::dmapp
