#pragma once

#include <string>

namespace test {

inline std::string build(const std::string& name, const std::string& flags = "") {
  return "gnisim cc -g " + flags + " $SOURCE/docs/examples/gallery/" + name + ".c -o app\n";
}

}  // namespace test
