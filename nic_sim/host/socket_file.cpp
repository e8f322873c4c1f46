#include "nic_sim/host/socket_file.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <array>
#include <cerrno>
#include <string_view>

namespace gnisim {

UniqueFd lock_folder_of(const char* path) {
  std::array<char, sizeof(sockaddr_un::sun_path)> name{};
  const std::string_view whole = path;
  whole.substr(0, whole.rfind('/')).copy(name.data(), name.size() - 1);
  UniqueFd folder(open(name.data(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  TEMP_FAILURE_RETRY(flock(folder.get(), LOCK_EX));
  return folder;
}

bool keep_if_served(const char* path) {
  const UniqueFd probe(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  sockaddr_un address{};
  address.sun_family = AF_UNIX;
  std::string_view(path).copy(address.sun_path, sizeof address.sun_path - 1);
  if (connect(probe.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) == 0 || errno == EAGAIN)
    return true;
  if (errno == ECONNREFUSED) unlink(path);
  return false;
}

void remove_once_deserted(const char* path) {
  constexpr int looks = 20;
  constexpr int pause_ms = 10;
  for (int look = 0; look < looks; ++look) {
    if (const UniqueFd lock = lock_folder_of(path); !keep_if_served(path)) return;
    poll(nullptr, 0, pause_ms);
  }
}

}  // namespace gnisim
