// What goes wrong on the host, and not in the modelled network.
#include "tests/command/expect.hpp"

using test::expect;
using test::with_daemon;

namespace {

// Another job must go on through all that the script does to the daemon's jobs, which it starts with $run.
test::Ran expect_beside_bystander(const std::string& script, const std::string& says) {
  return expect(with_daemon("", R"(run='gnisim run --daemon default'
    $run -n 2 $programs/talker 0 >failures & bystander=$!; pids_of 2 >/dev/null
    )" + script + "\ntouch stop; wait $bystander; [ ! -s failures ]"),
                0, says);
}

// With process ids and a session of its own, so that a stray signal or put harms no other test.
std::string in_container(const std::string& script) {
  return "unshare --pid --fork --mount-proc --kill-child setsid -w bash -c " +
         test::in_quotes(test::prelude() + script);
}

}  // namespace

TEST_CASE("processes that are stopped and killed at random leave nothing behind, and lose no put") {
  expect("$SOURCE/tools/soak --kills 40 --jobs 0");
}

TEST_CASE("a daemon does not grow with the jobs that it has served", "[unsanitized]") {
  expect("$SOURCE/tools/soak --kills 0 --jobs 100");
}

TEST_CASE("a PE that execs, or exits without finalize and with a child, is out of reach from then on") {
  for (const std::string options : {"exec", "fork", "exit"}) {
    CHECK(expect_beside_bystander("$run -n 2 $programs/unruly " + options +
                                      "; rm done; $run -n 2 --no-bypass $programs/unruly " + options,
                                  "")
              .out == "out of reach\nout of reach\n");
  }
}

TEST_CASE("a PE that scribbles over its shared memory ends its own job with a message, and no other") {
  const auto ran = expect_beside_bystander(R"(for memory in page fabric board; do for seed in 0 1; do
      $run -n 2 $programs/unruly scribble $memory rw-s $seed 2>$memory$seed & jobs="$jobs $!"
    done; done
    for job in $jobs; do ! wait $job || exit 1; done
    grep -l 'PE 1 of job .* has overwritten the memory' page?; grep -l 'a PE of job .* has overwritten' board? fabric?
    ASAN_OPTIONS=handle_segv=0 $run -n 2 $programs/unruly scribble fabric r--s 1 || :)",
                                           "PE 1 was killed by signal 11");
  CHECK(ran.out == "page0\npage1\nboard0\nboard1\nfabric0\nfabric1\n");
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

TEST_CASE("a library that meets a daemon of another protocol version says so") {
  expect(R"(python3 - <<'END' &
import socket, struct
listener = socket.create_server('old.sock', family=socket.AF_UNIX)
open('ready', 'w')
caller = listener.accept()[0]
caller.send(struct.pack('<4sHHQ', b'gnis', 1, 0, 0))
while caller.recv(999): pass
END
    until_true '[ -e ready ]'; GNISIM_SOCKET=old.sock GNISIM_LAUNCH=1 $examples/stencil)",
         1, "protocol version 1 met version");
}

TEST_CASE("another user's connection is refused at both ends") {
  if (!test::is_root("to be another user")) return;
  const auto ran = expect(with_daemon("", R"(chmod a+x .. ../run; chmod a+rw ../run/default.sock
    setpriv --reuid=nobody --regid=nogroup --clear-groups /usr/bin/python3 -c 'import socket
caller = socket.socket(socket.AF_UNIX); caller.connect("../run/default.sock"); print(caller.recv(999)[16:].decode())'
    gnisim run --daemon default -n 2 $examples/stencil)"),
                          0, "refused a connection from user 65534");
  CHECK(ran.prints("a daemon serves only the user who started it"));
}

// Each PE's id in the container is the next PE's id outside, and without ASLR a put to the wrong one would
// land.
TEST_CASE("a job in a container reaches the right processes through a daemon outside", "[unsanitized]") {
  if (!test::is_root("to make process namespaces")) return;
  const auto ran = expect(in_container(with_daemon("", R"sh(unshare --pid --fork sh -c '
      read outer_pid _ </proc/self/stat; echo $((outer_pid + 1)) >/proc/sys/kernel/ns_last_pid
      exec unshare --mount-proc setarch -R gnisim run --daemon default -n 2 $BUILD/docs/examples/ugni_put')sh")));
  CHECK(ran.prints("all 2 greetings arrived"));
  expect(with_daemon("", "unshare --pid --fork --mount-proc gnisim attach 0"), 125,
         "the daemon is outside this container; attach from there");
}

TEST_CASE("a daemon in a container refuses a PE outside, which it could not signal") {
  if (!test::is_root("to make process namespaces")) return;
  const auto ran = expect(in_container(R"(unshare --pid --fork --mount-proc gnisim daemon &
    until_true 'gnisim status --brief >/dev/null 2>&1'
    gnisim run --daemon default -n 2 --fault 'kill nth=4' $examples/stencil || echo $?
    gnisim stop; wait $!)"),
                          0, "run the daemon and the job in the same container");
  CHECK(ran.out == "1\n");
}

// UBSan needs descriptors of its own.
TEST_CASE("a PE without descriptors still transfers, and a daemon without them says so", "[unsanitized]") {
  expect("ulimit -Sn 64; gnisim run -n 2 $programs/unruly no-files");
  expect_beside_bystander(R"(prlimit --pid $daemon --nofile=64
    ! $run -n 30 $examples/stencil || exit 1
    $run -n 2 $examples/stencil)",
                          "raise the hard limit with ulimit -Hn");
}

TEST_CASE("memory that runs out, in a PE or in the daemon, ends that job with a message", "[unsanitized]") {
  expect("ulimit -v 2000000; gnisim run -n 2 $examples/stencil", 1, "raise ulimit -v");
  expect_beside_bystander(
      R"(prlimit --pid $daemon --as=$(( ($(awk '/VmSize/ { print $2 }' /proc/$daemon/status) + 50000) * 1024 ))
    ! $run -n 2 $examples/stencil || exit 1)",
      "the daemon is out of memory");
}

TEST_CASE("a job outlasts a disk that is full under its trace") {
  expect_beside_bystander("$run -n 2 --trace /dev/full $examples/stencil || :", "No space left on device");
}

TEST_CASE("a stopped daemon is named, and keeps neither a command nor a job from ending") {
  const auto ran = expect(
      with_daemon(
          "",
          R"(gnisim run --daemon default -n 1 --timeout 2s sh -c "kill -STOP $daemon; exec sleep 600" & job=$!
    until_true "grep -q ') T' /proc/$daemon/stat"
    gnisim status || echo $?; wait $job || echo $?
    gnisim stop; wait $daemon)"),
      0, "the daemon is stopped; continue it with kill -CONT");
  CHECK(ran.out == "125\n124\n");
}

TEST_CASE("a daemon that is started for a process which was killed meanwhile ends by itself") {
  expect(R"sh(true & gone=$!; wait $gone
    socket=$(gnisim adopt solo-early $gone | cut -d' ' -f2); [ -n "$socket" ]
    until_true "[ ! -e $socket ]")sh");
}
