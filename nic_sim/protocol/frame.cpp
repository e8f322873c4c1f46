#include "nic_sim/protocol/frame.hpp"

#include <sys/socket.h>

#include <boost/algorithm/hex.hpp>

#include "nic_sim/protocol/codec.hpp"
#include "nic_sim/protocol/messages.hpp"

namespace gnisim::protocol {
namespace {

constexpr std::array<char, 4> frame_magic = {'g', 'n', 'i', 's'};
constexpr size_t fds_max = 8;
// See nic_sim/layouts.hpp.
constexpr uint64_t layouts_hash =
#include "layouts_hash.inc"
    ;
// The high bit keeps it apart from the versions that were counted by hand.
constexpr auto protocol_version = static_cast<uint16_t>(layouts_hash | 0x8000);

struct alignas(cmsghdr) ControlBuffer {
  std::array<char, CMSG_SPACE(fds_max * sizeof(int))> bytes{};
};

}  // namespace

std::string make_header(uint16_t kind, uint64_t body_bytes) {
  return encoded(FrameHeader{frame_magic, protocol_version, kind, body_bytes});
}

std::string make_frame(uint16_t kind, std::string_view body) {
  return make_header(kind, body.size()).append(body);
}

std::optional<FrameHeader> read_header(std::string_view bytes, uint64_t body_bytes_max) {
  if (bytes.size() < sizeof(FrameHeader)) return std::nullopt;
  const auto header = decode_whole<FrameHeader>(bytes.substr(0, sizeof(FrameHeader)));
  if (header.magic != frame_magic) throw Malformed("the other end does not speak gnisim's protocol");
  if (header.version != protocol_version) {
    throw Malformed("protocol version " + std::to_string(header.version) + " met version " +
                    std::to_string(protocol_version) +
                    "; use the daemon and the libraries of one installation of gnisim");
  }
  if (header.body_bytes > body_bytes_max) {
    throw Malformed("a message of " + std::to_string(header.body_bytes) + " bytes is over the limit of " +
                    std::to_string(body_bytes_max));
  }
  return header;
}

std::string to_text(std::string_view bytes) {
  std::string text;
  boost::algorithm::hex(bytes.begin(), bytes.end(), std::back_inserter(text));
  return text;
}

std::string from_text(std::string_view text) try {
  std::string bytes;
  boost::algorithm::unhex(text.begin(), text.end(), std::back_inserter(bytes));
  return bytes;
} catch (const boost::algorithm::hex_decode_error&) {
  throw Malformed("what the launcher has passed on is garbled");
}

FrameReader::Read FrameReader::read_from(int socket) {
  // Small, because it lies on the stack of a user's thread.
  std::array<char, 8192> chunk;
  iovec piece{chunk.data(), chunk.size()};
  ControlBuffer control;
  msghdr message{};
  message.msg_iov = &piece;
  message.msg_iovlen = 1;
  message.msg_control = control.bytes.data();
  message.msg_controllen = control.bytes.size();
  const ssize_t got = recvmsg(socket, &message, MSG_CMSG_CLOEXEC);
  if (got < 0 && (errno == EAGAIN || errno == EINTR)) return Read::would_block;
  if (got <= 0) return Read::closed;
  buffer_.append(chunk.data(), static_cast<size_t>(got));
  lost_fds_ |= (message.msg_flags & MSG_CTRUNC) != 0;
  const cmsghdr* header = CMSG_FIRSTHDR(&message);
  if (header == nullptr || header->cmsg_type != SCM_RIGHTS) return Read::data;
  for (size_t at = 0; CMSG_LEN(at + sizeof(int)) <= header->cmsg_len; at += sizeof(int)) {
    int fd = -1;
    std::memcpy(&fd, CMSG_DATA(header) + at, sizeof fd);
    UniqueFd owned(fd);
    if (fds_.size() < fds_max) fds_.push_back(std::move(owned));
  }
  return Read::data;
}

bool FrameReader::next(Frame& frame) {
  const auto read = read_header(buffer_, body_bytes_max_);
  if (!read) return false;
  const FrameHeader& header = *read;
  if (buffer_.size() - sizeof header < header.body_bytes) return false;
  frame = {header.kind, buffer_.substr(sizeof header, header.body_bytes), std::exchange(fds_, {}),
           std::exchange(lost_fds_, false)};
  // A copy, so that one large message does not keep its memory.
  std::string(buffer_, sizeof header + header.body_bytes).swap(buffer_);
  return true;
}

bool is_passing_shortage(int error) { return error == ETOOMANYREFS || error == ENOBUFS || error == ENOMEM; }

ssize_t send_some(int socket, std::string_view bytes, std::span<const int> fds) {
  iovec piece{const_cast<char*>(bytes.data()), bytes.size()};
  ControlBuffer control;
  msghdr message{};
  message.msg_iov = &piece;
  message.msg_iovlen = 1;
  if (!fds.empty()) {
    message.msg_control = control.bytes.data();
    message.msg_controllen = CMSG_SPACE(fds.size_bytes());
    cmsghdr* header = CMSG_FIRSTHDR(&message);
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    header->cmsg_len = CMSG_LEN(fds.size_bytes());
    std::memcpy(CMSG_DATA(header), fds.data(), fds.size_bytes());
  }
  return sendmsg(socket, &message, MSG_NOSIGNAL);
}

}  // namespace gnisim::protocol
