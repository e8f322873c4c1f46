#include "tests/command/expect.hpp"

using test::expect;

namespace {

std::string with_daemon(const std::string& options, const std::string& script) {
  return "gnisim daemon " + options +
         " & daemon=$!; trap 'kill $daemon 2>/dev/null || :' EXIT; until_true 'gnisim status >/dev/null "
         "2>&1'\n" +
         script;
}

}  // namespace

TEST_CASE("a standing daemon shows its jobs, and stop ends them") {
  const auto ran = expect(
      with_daemon("--name lab --chip gemini", R"(gnisim run --daemon lab -n 3 $programs/spinner & job=$!
    set -- $(pids_of 3); kill -STOP $3; until_true 'gnisim status | grep -q stopped'; gnisim status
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

TEST_CASE("garbage, half a message or another version on the socket harms nobody") {
  const auto ran = expect(with_daemon("", R"(python3 - <<'END'
import os, socket, struct
kept = []
for message in (b'x' * 64, b'gnis\x01', struct.pack('<4sHHQ', b'gnis', 999, 0, 0), struct.pack('<4sHHQ', b'gnis', 1, 0, 3) + b'abc'):
    kept.append(socket.socket(socket.AF_UNIX))
    kept[-1].connect(os.environ['GNISIM_RUNTIME_DIR'] + '/default.sock')
    kept[-1].send(message)
print(kept[2].recv(999)[16:].decode())
assert os.system('gnisim run --daemon default -n 2 $BUILD/docs/examples/stencil') == 0
END
)"),
                          0, "does not speak gnisim's protocol");
  CHECK(ran.prints("protocol version 999 met version"));
}
