#pragma once

#include "nic_sim/host/scheduling.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/shell.hpp"

namespace test {

// Scripts may use these names and functions.
inline std::string prelude() {
  return "crowding=" + std::to_string(gnisim::host_crowding()) + R"sh(; set -e
examples=$BUILD/docs/examples
programs=$BUILD/tests
until_true() { until eval "$1"; do sleep 0.02; done; }
# The process ids of the only daemon, then of its PEs, once `count` of those are running.
pids_of() {
  until_true "[ \$(gnisim status --brief --json 2>/dev/null | grep -c running) = $1 ]"
  gnisim status --brief --json | sed -n 's/.*"pid": \([0-9]*\).*/\1/p'
}
until_started() { until_true "[ \$(ls | grep -c ^started) = $1 ]"; }
# A timeout for a job that must get somewhere first, which takes longer on a crowded host.
within() { echo "--timeout $(($1 * crowding))ms"; }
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

// The script has a standing daemon, whose process id is $daemon.
inline std::string with_daemon(const std::string& options, const std::string& script) {
  return "gnisim daemon " + options + R"( & daemon=$!; trap 'kill -KILL $daemon 2>/dev/null || :' EXIT
    until_true 'gnisim status --brief >/dev/null 2>&1'
    )" + script;
}

}  // namespace test
