// Runs commands as a user would.
#pragma once

#include <string>

namespace test {

struct Ran {
  // As a shell gives it; 137 also if the command had to be killed for taking too long.
  int status = 0;
  std::string out;
  std::string err;

  bool says(const std::string& text) const { return err.find(text) != std::string::npos; }
  bool prints(const std::string& text) const { return out.find(text) != std::string::npos; }
};

// With bash, in an empty folder, with gnisim on the path and daemons of its own.
Ran shell(const std::string& script);

// If not, says that the test is skipped, and what it needs root for.
bool is_root(const char* purpose);
// Whether the command succeeds. If not, says that the test is skipped, and what it needs.
bool has(const std::string& command, const char* need);

std::string in_quotes(const std::string& word);

}  // namespace test
