// The control socket: its frames, its messages, and what the daemon does with any sequence of them.
#include <sys/socket.h>

#include "tests/fuzz/input.hpp"
#include "tests/fuzz/messages.hpp"
#include "tests/fuzz/stage.hpp"

using namespace gnisim;
using namespace gnisim::protocol;

namespace {

void read_frames(std::string_view bytes) {
  std::array<int, 2> ends{};
  fuzz::require(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends.data()) == 0);
  const UniqueFd reading(ends[0]);
  send_some(UniqueFd(ends[1]).get(), bytes, {});
  FrameReader reader(request_bytes_max);
  try {
    for (FrameReader::Frame frame;
         reader.next(frame) || reader.read_from(reading.get()) == FrameReader::Read::data;)
      fuzz::require(frame.body.size() <= bytes.size());
  } catch (const Malformed& error) {
    fuzz::require(*error.what() != '\0');
  }
}

}  // namespace

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  constexpr auto takers = fuzz::takers_of(std::type_identity<Request>());
  fuzz::Input input(data, size);
  read_frames(input.rest);
  fuzz::Stage stage(input.take<uint8_t>());
  for (int count = 0; count < 64 && !input.rest.empty(); ++count) {
    const size_t role = input.take<uint8_t>() % fuzz::Stage::other_launcher;
    const auto number = static_cast<uint16_t>(input.take<uint8_t>() % (takers.size() + 1));
    try {
      if (number == takers.size()) {
        stage.hang_up(role);
      } else {
        stage.send(role, number, takers.at(number)(input.rest));
      }
    } catch (const Malformed&) {
      break;
    }
    stage.pump();
  }
  return 0;
}
