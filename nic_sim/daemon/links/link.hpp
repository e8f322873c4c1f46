// One TCP connection, which carries frames. It never blocks, and it always reads: senders limit themselves.
#pragma once

#include <boost/asio/ip/tcp.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "nic_sim/daemon/links/mesh.hpp"
#include "nic_sim/daemon/links/page_lender.hpp"

namespace gnisim::daemon {

class Link : public std::enable_shared_from_this<Link> {
 public:
  struct Handlers {
    // Throws protocol::Malformed to break the link.
    std::function<void(uint16_t kind, std::string_view body)> on_frame;
    std::function<void(const std::string& why)> on_loss;
    uint64_t body_bytes_max = 0;
  };

  // The reason for a loss when the other end has closed the link.
  static constexpr std::string_view hung_up = "its daemon has ended";

  explicit Link(boost::asio::ip::tcp::socket socket);

  // May be called from a handler, to replace them.
  void listen(Handlers handlers);
  void send(uint16_t kind, std::string_view body);
  void send(uint16_t kind, std::string_view body, Payload payload, PageLender& lender);
  bool is_backed_up() const { return awaits_room_; }
  void flush();
  // Calls no handler from then on.
  void close();
  // The same, and what the socket has yet to send is dropped: its pages may have been lent.
  void abandon();
  // Counts one more period of silence, and gives how many there have been in a row.
  uint32_t count_silence() { return silences_++; }

 private:
  // How many bytes of the buffer to leave free, in the hope that the next large frame is like the last.
  size_t lead_before_frame();
  void read();
  // Gives how many bytes the next frame lacks, if that is known.
  size_t take_frames();
  void queue(boost::asio::const_buffer bytes);
  void begin_frame(uint16_t kind, std::string_view body, size_t payload_bytes);
  // Sends what is queued, and then the payload. Gives how much of that the socket has taken.
  size_t write_through(Payload payload, PageLender& lender);
  void fail(const std::string& why);

  boost::asio::ip::tcp::socket socket_;
  std::shared_ptr<Handlers> handlers_;
  boost::beast::flat_buffer incoming_;
  boost::beast::flat_buffer outgoing_;
  size_t missing_ = 0;
  size_t large_frame_bytes_ = 0;
  bool awaits_room_ = false;
  uint32_t silences_ = 0;
};

}  // namespace gnisim::daemon
