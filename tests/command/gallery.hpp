#pragma once

#include <string>

namespace test {

inline std::string build(const std::string& name, const std::string& flags = "") {
  return "gnisim cc -g " + flags + " $SOURCE/docs/examples/gallery/" + name + ".c -o app\n";
}

// Of a program that may include gallery.h and the headers of tests/programs.
inline std::string build_text(const std::string& text, const std::string& flags = "") {
  return "cat >app.c <<'END'\n" + text +
         "\nEND\ngnisim cc -g -I$SOURCE/docs/examples/gallery -I$SOURCE/tests/programs app.c -o app " +
         flags + '\n';
}

}  // namespace test
