// Where the headers and libraries are: found from this program's own place, so that the tree can be moved.
#pragma once

#include <filesystem>

namespace gnisim::command {

enum class Language { c, cxx, fortran };

struct Sdk {
  std::filesystem::path bin;
  std::filesystem::path lib;
  std::filesystem::path include;

  static Sdk find();
};

}  // namespace gnisim::command
