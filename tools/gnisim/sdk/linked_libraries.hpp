// Which shared libraries a command's programs link, by which gnisim knows how to launch them.
#pragma once

#include <filesystem>
#include <vector>

#include "tools/gnisim/failure.hpp"

namespace gnisim::command {

// Whether the word names another launcher, such as mpirun.
bool is_launcher(const std::string& word);

// Of a program or a library.
std::vector<std::filesystem::path> libraries_of(const std::filesystem::path& file);
// Those of each word that names a program, up to a launcher that the user gave, which does its own launching.
const std::vector<std::filesystem::path>& libraries_used_by(const Words& command);

}  // namespace gnisim::command
