#include "tests/support/shell.hpp"

#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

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

bool is_root(const char* purpose) {
  if (geteuid() != 0) std::fprintf(stderr, "skipped: a test needs root %s\n", purpose);
  return geteuid() == 0;
}

Ran shell(const std::string& script) {
  // Not under TMPDIR, which may be too long for a socket's path.
  std::string folder = "/tmp/gnisim-test-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) throw std::runtime_error("cannot make a folder in /tmp");
  const std::string command =
      "cd " + folder + " && mkdir work && cd work && env -u GNISIM_OPTIONS GNISIM_RUNTIME_DIR=" + folder +
      "/run PATH=" + quoted(GNISIM_SDK_BIN) + ":\"$PATH\" SOURCE=" + quoted(GNISIM_SOURCE) +
      " BUILD=" + quoted(GNISIM_BUILD) + " timeout -s KILL 400 bash -c " + quoted(script) +
      " </dev/null >../out 2>../err";
  const int status = std::system(command.c_str());  // NOLINT(cert-env33-c): a shell is the point
  Ran ran{WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), contents_of(folder + "/out"),
          contents_of(folder + "/err")};
  std::filesystem::remove_all(folder);
  // Nobody may have looked at the status of the process that it was about, such as a daemon.
  const bool has_report = ran.says("SUMMARY: ") || ran.says(": runtime error: ");
  if (has_report && script.find("-fsanitize") == std::string::npos) ran.status = -1;
  return ran;
}

}  // namespace test
