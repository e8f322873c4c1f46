#include "nic_sim/daemon/links/link.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "nic_sim/protocol/codec.hpp"
#include "nic_sim/protocol/frame.hpp"
#include "nic_sim/state/layout.hpp"

namespace gnisim::daemon {
namespace {

// From this size, a payload goes straight to the socket.
constexpr size_t batch_bytes = size_t{32} << 10;

}  // namespace

Link::Link(boost::asio::ip::tcp::socket socket) : socket_(std::move(socket)) {
  boost::system::error_code ignored;
  socket_.non_blocking(true, ignored);
  socket_.set_option(boost::asio::ip::tcp::no_delay(true), ignored);
}

void Link::listen(Handlers handlers) {
  if (!std::exchange(handlers_, std::make_shared<Handlers>(std::move(handlers)))) read();
}

// A payload ends its frame, and is copied fastest from one start of a cache line to another. Some AMD
// processors are several times slower when its new place is just a few bytes further into a page than its old
// one.
size_t Link::lead_before_frame() {
  if (incoming_.size() != 0) return 0;
  const auto start = reinterpret_cast<uintptr_t>(incoming_.prepare(cache_line + large_frame_bytes_).data());
  return -(start + large_frame_bytes_) % cache_line;
}

void Link::read() {
  // No further than the end of a large frame, so that the next one need not be moved to the front.
  const size_t wanted = missing_ != 0 ? std::min(missing_, 32 * batch_bytes) : batch_bytes;
  const size_t lead = lead_before_frame();
  socket_.async_read_some(
      incoming_.prepare(lead + wanted) + lead,
      [this, lead, self = shared_from_this()](boost::system::error_code error, size_t bytes) {
        if (error || !socket_.is_open())
          return fail(error == boost::asio::error::eof ? std::string(hung_up) : error.message());
        incoming_.commit(lead + bytes);
        incoming_.consume(lead);
        silences_ = 0;
        try {
          missing_ = take_frames();
          flush();
          if (socket_.is_open()) read();
        } catch (const std::exception& trouble) {
          fail(trouble.what());
        }
      });
}

size_t Link::take_frames() {
  while (socket_.is_open()) {
    const std::shared_ptr<Handlers> handlers = handlers_;
    const std::string_view bytes(static_cast<const char*>(incoming_.data().data()), incoming_.size());
    const auto header = protocol::read_header(bytes, handlers->body_bytes_max);
    if (!header) break;
    const size_t frame_bytes = sizeof *header + header->body_bytes;
    if (frame_bytes > bytes.size()) return frame_bytes - bytes.size();
    handlers->on_frame(header->kind, bytes.substr(sizeof *header, header->body_bytes));
    incoming_.consume(frame_bytes);
    if (frame_bytes > batch_bytes) large_frame_bytes_ = frame_bytes;
  }
  return 0;
}

void Link::queue(boost::asio::const_buffer bytes) {
  outgoing_.commit(boost::asio::buffer_copy(outgoing_.prepare(bytes.size()), bytes));
}

void Link::begin_frame(uint16_t kind, std::string_view body, size_t payload_bytes) {
  queue(boost::asio::buffer(protocol::make_header(kind, body.size() + payload_bytes)));
  queue({body.data(), body.size()});
}

void Link::send(uint16_t kind, std::string_view body) {
  if (socket_.is_open()) begin_frame(kind, body, 0);
}

void Link::send(uint16_t kind, std::string_view body, Payload payload, PageLender& lender) {
  if (!socket_.is_open()) return;
  begin_frame(kind, body, payload.bytes.size());
  const bool is_large = payload.bytes.size() >= batch_bytes;
  const auto rest = payload.bytes.subspan(is_large && !awaits_room_ ? write_through(payload, lender) : 0);
  queue({rest.data(), rest.size()});
  if (is_large) flush();
}

size_t Link::write_through(Payload payload, PageLender& lender) {
  // An error shows again when the rest is flushed.
  boost::system::error_code error;
  if (payload.is_lent) {
    outgoing_.consume(socket_.send(outgoing_.data(), MSG_MORE, error));
    if (outgoing_.size() != 0) return 0;
    if (const size_t lent = lender.send(socket_.native_handle(), payload.bytes)) return lent;
  }
  const size_t queued = outgoing_.size();
  const size_t written = socket_.write_some(
      std::array<boost::asio::const_buffer, 2>{
          outgoing_.data(), boost::asio::const_buffer(payload.bytes.data(), payload.bytes.size())},
      error);
  outgoing_.consume(written);
  return written - std::min(written, queued);
}

void Link::flush() {
  if (outgoing_.size() == 0 || awaits_room_ || !socket_.is_open()) return;
  boost::system::error_code error;
  outgoing_.consume(socket_.write_some(outgoing_.data(), error));
  if (outgoing_.size() == 0) return;
  awaits_room_ = true;
  // A failure too comes by way of the loop, and not in the middle of the caller's work.
  socket_.async_wait(boost::asio::ip::tcp::socket::wait_write,
                     [this, error, self = shared_from_this()](boost::system::error_code /*unused*/) {
                       awaits_room_ = false;
                       error&& error != boost::asio::error::would_block ? fail(error.message()) : flush();
                     });
}

void Link::close() {
  boost::system::error_code ignored;
  socket_.close(ignored);
}

void Link::abandon() {
  boost::system::error_code ignored;
  socket_.set_option(boost::asio::socket_base::linger(true, 0), ignored);
  close();
}

void Link::fail(const std::string& why) {
  if (!socket_.is_open()) return;
  close();
  std::shared_ptr(handlers_)->on_loss(why);
}

}  // namespace gnisim::daemon
