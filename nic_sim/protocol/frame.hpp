// How messages and file descriptors travel on the control socket.
#pragma once

#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "nic_sim/host/unique_fd.hpp"
#include "nic_sim/model/types.hpp"

namespace gnisim::protocol {

// The same in every version, so that any two versions can tell each other apart.
struct FrameHeader {
  std::array<char, 4> magic;
  uint16_t version;
  uint16_t kind;  // A request's number, or a reply's Code.
  uint64_t body_bytes;
};

inline constexpr uint64_t request_bytes_max = uint64_t{64} << 20;
inline constexpr uint64_t reply_bytes_max = uint64_t{2} << 30;

// The answer to a request that was understood and turned down. Its text names the cause.
struct Refusal : std::runtime_error {
  Refusal(Code why, const std::string& text) : std::runtime_error(text), code(why) {}
  Code code;
};

using Fds = std::vector<UniqueFd>;

std::string make_frame(uint16_t kind, std::string_view body);

// Of the frame at the front, if that much is there. Throws Malformed for garbage or another version.
std::optional<FrameHeader> read_header(std::string_view bytes, uint64_t body_bytes_max);
std::string make_header(uint16_t kind, uint64_t body_bytes);

// For launchers and environments, which carry only text. from_text throws Malformed.
std::string to_text(std::string_view bytes);
std::string from_text(std::string_view text);

// Collects the bytes of frames as they come.
class FrameReader {
 public:
  explicit FrameReader(uint64_t body_bytes_max) : body_bytes_max_(body_bytes_max) {}

  enum class Read { data, would_block, closed };
  Read read_from(int socket);

  struct Frame {
    uint16_t kind = 0;
    std::string body;
    Fds fds;
    // The receiver had no room for some of the descriptors.
    bool lost_fds = false;
  };

  // False until a frame is whole. Throws Malformed for garbage or another version.
  bool next(Frame& frame);

 private:
  uint64_t body_bytes_max_;
  std::string buffer_;
  Fds fds_;
  bool lost_fds_ = false;
};

// The system also limits the descriptors that a user has in transit, by the sender's limit on open files.
bool is_passing_shortage(int error);
inline constexpr std::chrono::milliseconds shortage_retry_period{2};

// Returns how much went out, or -1 with errno set. Never raises SIGPIPE.
ssize_t send_some(int socket, std::string_view bytes, std::span<const int> fds);

}  // namespace gnisim::protocol
