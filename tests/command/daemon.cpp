#include "tests/command/expect.hpp"

using test::expect;
using test::with_daemon;

TEST_CASE("a standing daemon shows its jobs, and stop ends them") {
  const auto ran = expect(
      with_daemon("--name lab --chip gemini", R"(gnisim run --daemon lab -n 3 $programs/spinner & job=$!
    until_started 3; set -- $(pids_of 3); kill -STOP $3; until_true 'gnisim status | grep -q stopped'; gnisim status
    gnisim daemon --name lab || :; gnisim stop; wait $daemon; wait $job)"),
      125, "a daemon named 'lab' is running already");
  CHECK(ran.prints("on 3 PEs, gemini"));
  CHECK(ran.prints("PEs 0,2: running"));
  CHECK(ran.prints("PE 1: stopped"));
  CHECK(ran.prints("nodes 8-10: mdd 4/4095, fma 1/64"));
  expect("gnisim status", 125, "no daemon is running");
}

TEST_CASE("a daemon's rules hold for its jobs, whose failures leave it and other jobs unharmed") {
  expect(with_daemon("--fault 'error op=amo'",
                     R"(gnisim run --daemon default -n 2 $programs/spinner & job=$!; pids_of 2
    ! gnisim run --daemon default -n 2 $examples/random_access || exit 1
    GNISIM_OPTIONS='--daemon default' $examples/ugni_put
    gnisim run --daemon default -n 4 $examples/stencil; pids_of 2; kill $job)"),
         0, "the updates failed");
}

TEST_CASE("jobs reach each other only with shared credentials") {
  const auto script = [](const std::string& options) {
    return with_daemon(
        "", "run='gnisim run --daemon default -n 1 " + options +
                " '$programs/visitor; $run host & until_true '[ -s card ]'; $run guest; touch done; wait $!");
  };
  CHECK(expect(script("")).out == "guest: SOURCE_SSID:AT_PROTECTION_ERR:CPLTN_DREQ\nhost: 0\n");
  CHECK(expect(script("--protection-domain pair")).out == "guest: SOURCE_SSID:OKAY:CPLTN_SRSP\nhost: 42\n");
}

TEST_CASE("the debug log follows a job and each of its transfers") {
  const auto ran = expect(test::with_daemon("--log-level debug 2>log", R"sh(
    gnisim run --daemon default -n 2 --fault 'delay 1ms from=1 op=put nth=1' $examples/stencil 2 >/dev/null; gnisim stop; wait $daemon
    transfer=$(grep -o 'transfer [0-9]*:.*hit by rule 1' log | head -1 | cut -d: -f1)
    grep "$transfer:" log | sed 's/.*transfer [0-9]*: //; s/ by PE.*//'; grep -c 'PE . attaches as process' log)sh"));
  CHECK(ran.prints("posted, waits at the gate 'rule'\nlanded\ncompleted\n2\n"));
  expect("gnisim run --log-level trace -n 1 $examples/stencil 1", 0, "asks Attach");
  expect(test::with_daemon("", "gnisim run --daemon default --log-level debug -n 1 true"), 125,
         "give --log-level to gnisim daemon");
}

TEST_CASE("a rule's window opens on time while the daemon is stopped") {
  const auto ran = expect(test::with_daemon("", R"sh(
    gnisim run --daemon default -n 1 $programs/late_window $daemon)sh"));
  CHECK(ran.out == "the put has failed\n");
}
