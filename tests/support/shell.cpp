#include "tests/support/shell.hpp"

#include <sys/stat.h>
#include <sys/wait.h>

#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>

namespace test {
namespace {

std::string contents_of(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

}  // namespace

std::string quoted(const std::string& word) {
  std::string result = "'";
  for (const char letter : word) result += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
  return result + "'";
}

Ran shell(const std::string& script) {
  // Not under TMPDIR, which may be too long for a socket's path.
  std::string folder = "/tmp/gnisim-test-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) throw std::runtime_error("cannot make a folder in /tmp");
  const std::string command =
      "cd " + folder + " && mkdir work && cd work && env -u GNISIM_OPTIONS GNISIM_RUNTIME_DIR=" + folder +
      "/run PATH=" + quoted(GNISIM_SDK_BIN) + ":\"$PATH\" SOURCE=" + quoted(GNISIM_SOURCE) +
      " BUILD=" + quoted(GNISIM_BUILD) + " timeout -s KILL 120 bash -c " + quoted(script) +
      " </dev/null >../out 2>../err";
  const int status = std::system(command.c_str());  // NOLINT(cert-env33-c): a shell is the point
  Ran ran{WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), contents_of(folder + "/out"),
          contents_of(folder + "/err")};
  std::filesystem::remove_all(folder);
  return ran;
}

}  // namespace test
