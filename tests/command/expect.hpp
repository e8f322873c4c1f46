#pragma once

#include <algorithm>
#include <vector>

#include "tests/support/catch.hpp"
#include "tests/support/shell.hpp"

namespace test {

// Scripts may use these names and functions.
inline std::string prelude() {
  return R"sh(set -e
examples=$BUILD/docs/examples
programs=$BUILD/tests
until_true() { until eval "$1"; do sleep 0.02; done; }
# The process ids of the only daemon, then of its PEs, once `count` of those are running.
pids_of() {
  until_true "[ \$(gnisim status --brief --json 2>/dev/null | grep -c running) = $1 ]"
  gnisim status --brief --json | sed -n 's/.*"pid": \([0-9]*\).*/\1/p'
}
until_started() { until_true "[ \$(ls | grep -c ^started) = $1 ]"; }
first_core() { sed -n 's/^Cpus_allowed_list:\s*\([0-9]*\).*/\1/p' /proc/self/status; }
is_gone() { ! grep -qv ') Z' /proc/$1/stat 2>/dev/null; }
export OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_btl=self,vader UCX_TLS=self,sm
)sh";
}

// Runs the script, which stops at its first failing command, and checks its status and its standard error.
inline Ran expect(const std::string& script, int status = 0, const std::string& says = "") {
  Ran ran = shell(prelude() + script);
  INFO(script << "\n--- output\n" << ran.out << "--- errors\n" << ran.err);
  CHECK(ran.status == status);
  CHECK(ran.says(says));
  return ran;
}

// The script gives $timeout to a job that hangs. One that strikes before the job has come to its hang is
// doubled.
inline void expect_timeout(const std::string& script, const std::vector<std::string>& said, int seconds = 1) {
  constexpr int seconds_max = 64;
  const auto run = [&] {
    return shell(prelude() + "export timeout='--timeout " + std::to_string(seconds) + "s'\n" + script);
  };
  Ran ran = run();
  const auto is_said = [&](const std::string& text) { return ran.says(text); };
  while (!std::all_of(said.begin(), said.end(), is_said) && (seconds *= 2) <= seconds_max) ran = run();
  INFO(script << "\n--- errors\n" << ran.err);
  CHECK(ran.status == 124);
  for (const std::string& text : said) CHECK(is_said(text));
}

// The script has a standing daemon, whose process id is $daemon.
inline std::string with_daemon(const std::string& options, const std::string& script) {
  return "gnisim daemon " + options + R"( & daemon=$!; trap 'kill -KILL $daemon 2>/dev/null || :' EXIT
    until_true 'gnisim status --brief >/dev/null 2>&1'
    )" + script;
}

}  // namespace test
