#include "messages.hpp"

#include <algorithm>

namespace gnisim::bgml {
namespace {

// What one packet of Blue Gene's torus holds beside its headers.
constexpr size_t short_bytes_max = 224;
// Up to this much, a sender need not wait for its receiver.
constexpr size_t buffered_bytes_max = size_t{1} << 20;

uint64_t object_of_message(int from, int to) {
  return gnisim_sync_object("bgml message", static_cast<uint64_t>(from), static_cast<uint64_t>(to));
}

}  // namespace

void Messages::send(const char* call, int rank, const BGQuad* msginfo, std::span<const char> data,
                    const BGML_Callback_t& done) {
  const size_t heading = msginfo != nullptr ? sizeof *msginfo : 0;
  Bytes bytes(heading + data.size());
  std::copy_n(reinterpret_cast<const std::byte*>(msginfo), heading, bytes.data());
  std::ranges::copy(std::as_bytes(data), bytes.data() + heading);
  gnisim_access(data.data(), data.size(), GNISIM_ACCESS_LOAD);
  gnisim_release(object_of_message(network_.pe(), rank), 0);
  const auto receipt = network_.mail().send(call, rank, msginfo != nullptr ? plain_message : control_message,
                                            std::move(bytes), Operation::Kind::blocking);
  const size_t cost = data.size() + Mailboxes::short_bytes;
  const size_t buffered = buffered_bytes_ + cost <= buffered_bytes_max ? cost : 0;
  buffered_bytes_ += buffered;
  callbacks_.add(buffered != 0 ? BGML_Callback_t{} : done, [this, call, rank, receipt, buffered] {
    if (receipt->has_failed)
      end_job_for_failure(call, text_of("a message to PE %d has failed", rank).c_str());
    if (receipt->is_over) buffered_bytes_ -= buffered;
    return receipt->is_over.load();
  });
  if (buffered != 0) callbacks_.add(done);
}

unsigned Messages::deliver() {
  // The number is bounded, so that a handler which sends to its own rank cannot keep the caller.
  constexpr unsigned messages_max = 64;
  unsigned count = 0;
  for (; count < messages_max; ++count) {
    const auto message = network_.mail().take_any(handlers ? end_of_messages : plain_message);
    if (!message) break;
    gnisim_acquire(object_of_message(message->from, network_.pe()), 0);
    deliver(*message);
  }
  return count;
}

void Messages::deliver(const Mailboxes::Message& message) {
  constexpr const char* call = "BG2S_Configure";
  const auto sender = static_cast<unsigned>(message.from);
  const std::span whole(reinterpret_cast<const char*>(message.bytes.data()), message.bytes.size());
  const auto [on_short, on_long, on_control] = *handlers;
  if (message.tag == control_message) {
    if (on_control == nullptr)
      end_job(call, "a control message has come from PE %u, but its handler is NULL", sender);
    return on_control(sender, whole.data(), static_cast<unsigned>(whole.size()));
  }
  const auto msginfo = read_unaligned<BGQuad>(call, "the message", whole.data());
  const auto data = whole.subspan(sizeof msginfo);
  const auto length = static_cast<unsigned>(data.size());
  if (on_short != nullptr && (length <= short_bytes_max || on_long == nullptr))
    return on_short(&msginfo, sender, data.data(), length);
  if (on_long == nullptr) end_job(call, "a message has come from PE %u, but both handlers are NULL", sender);
  unsigned wanted = 0;
  char* buffer = nullptr;
  BGML_Callback_t done{};
  on_long(&msginfo, sender, length, &wanted, &buffer, &done);
  const size_t bytes = std::min(wanted, length);
  require_pointer(call, "the buffer that the handler of long messages gives", buffer, bytes);
  std::copy_n(data.data(), bytes, buffer);
  gnisim_access(buffer, bytes, GNISIM_ACCESS_STORE);
  callbacks_.add(done);
}

}  // namespace gnisim::bgml
