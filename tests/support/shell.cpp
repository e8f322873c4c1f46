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

// What a script has killed without waiting for it may still be making files.
void remove_folder(const std::string& folder) {
  std::error_code error;
  do {
    std::filesystem::remove_all(folder, error);
  } while (error == std::errc::directory_not_empty || error == std::errc::no_such_file_or_directory);
  if (error) throw std::system_error(error, "cannot remove " + folder);
}

}  // namespace

std::string in_quotes(const std::string& word) {
  std::string result = "'";
  for (const char letter : word) result += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
  return result + "'";
}

bool is_root(const char* purpose) {
  if (geteuid() != 0) std::fprintf(stderr, "skipped: a test needs root %s\n", purpose);
  return geteuid() == 0;
}

bool has(const std::string& command, const char* need) {
  const bool succeeds = shell(command).status == 0;
  if (!succeeds) std::fprintf(stderr, "skipped: a test needs %s\n", need);
  return succeeds;
}

Ran shell(const std::string& script) {
  // Not under TMPDIR, which may be too long for a socket's path.
  std::string folder = "/tmp/gnisim-test-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) throw std::runtime_error("cannot make a folder in /tmp");
  // An mpirun that ends removes a folder in TMPDIR that another may be starting to use.
  const std::string command =
      "cd " + folder + " && mkdir work && cd work && env -u GNISIM_OPTIONS TMPDIR=" + folder +
      " GNISIM_RUNTIME_DIR=" + folder + "/run PATH=" + in_quotes(GNISIM_SDK_BIN) +
      ":\"$PATH\" SOURCE=" + in_quotes(GNISIM_SOURCE) + " BUILD=" + in_quotes(GNISIM_BUILD) +
      " timeout --verbose -s KILL 600 bash -c " + in_quotes(script) + " </dev/null >../out 2>../err";
  const int status = std::system(command.c_str());  // NOLINT(cert-env33-c): a shell is the point
  Ran ran{WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), contents_of(folder + "/out"),
          contents_of(folder + "/err")};
  remove_folder(folder);
  // Nobody may have looked at the status of the process that it was about, such as a daemon.
  const bool has_report = ran.says("SUMMARY: ") || ran.says(": runtime error: ");
  if (has_report && script.find("-fsanitize") == std::string::npos) ran.status = -1;
  return ran;
}

}  // namespace test
