// The files of simulated nodes lie beside their daemon's socket, in a folder for each launch. PEs make what
// they need, and whoever ends the launch or removes the socket removes them.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

namespace gnisim {

inline constexpr const char* node_folders_extension = ".nodes";

inline std::string node_folders_of(const std::string& socket) { return socket + node_folders_extension; }
inline std::string node_folders_of(const std::string& socket, uint32_t launch) {
  return node_folders_of(socket) + '/' + std::to_string(launch);
}

inline void remove_node_folders(const std::filesystem::path& folders) {
  std::error_code ignored;
  std::filesystem::remove_all(folders, ignored);
}

}  // namespace gnisim
