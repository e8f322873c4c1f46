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
