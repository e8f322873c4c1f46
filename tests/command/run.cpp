#include "tests/command/expect.hpp"

using test::expect;

TEST_CASE("the examples check themselves on both chips, under both drivers, and with delays") {
  for (const char* options : {"", "--no-bypass", "--chip gemini -N 2", "--chip=gemini --no-bypass",
                              "--fault 'delay 200us every=3'"}) {
    const auto ran =
        expect(std::string("for example in stencil random_access ugni_put; do gnisim run -n 4 ") + options +
               " $examples/$example 20; done");
    CHECK(ran.out ==
          "stencil: 20 steps on 4 PEs match the serial answer\nrandom_access: all 80 updates on 4 PEs "
          "landed\nugni_put: all 4 greetings arrived\n");
  }
}

TEST_CASE("a wrong option or rule is refused by name before anything starts") {
  for (const auto& [options, says] : {std::pair{"-n 2 --chipp aries", "did you mean '--chip'?"},
                                      {"-n 0", "-n: 0 is not a number of PEs"},
                                      {"-n two", "'two' is not a whole number"},
                                      {"-n 2 --chip pisces", "unknown chip 'pisces'"},
                                      {"-n 2 --fault 'dealy 1ms'", "unknown action 'dealy'"},
                                      {"-n 2 --fault 'error to=5'", "only PEs 0 to 1"},
                                      {"-n 2 --limit mdd=9999", "aries has 3686"},
                                      {"-n 2 --daemon absent", "no daemon is named 'absent'"}}) {
    CHECK(expect(std::string("gnisim run ") + options + " echo started", 125, says).out.empty());
  }
  expect("GNISIM_OPTIONS='--fualt x' $examples/stencil", 125, "GNISIM_OPTIONS: unknown option '--fualt'");
  expect("gnisim rnu", 125, "did you mean 'run'?");
  expect("gnisim run -n 2", 125, "no program");
  expect("gnisim run -n 2 ./absent", 127, "there is no program './absent'");
  expect("touch plain; gnisim run -n 2 ./plain", 126, "not an executable file");
}

TEST_CASE("common slips get their cure") {
  for (const auto& [command, says] : {std::pair{"gnisim run -n 2 --fault delay 1ms true", "quote it"},
                                      {"gnisim run -n 2 --fault drop p=1% true", "quote it"},
                                      {"gnisim run -np 2 true", "the option is -n"},
                                      {"gnisim stop lab", "goes after --daemon"},
                                      {"aprun -n 2 --check true", "GNISIM_OPTIONS"},
                                      {"gnisim -n 2 ./app", "gnisim run -n 4"},
                                      {"gnisim run --fault 'refuse call=PMI_Barrier' true",
                                       "only those of uGNI, DMAPP, SHMEM and GASPI can"}})
    expect(command, 125, says);
  expect("touch app.c; gnisim run -n 2 ./app.c", 126, "compile it first");
  expect("ln -s /bin/true mpirun; gnisim run -n 2 ./mpirun", 0, "leave gnisim's -n out");
  expect("gnisim explore --runs 1 true", 0, "a job of one PE");
  CHECK(expect("gnisim help cc").prints("GNISIM_MPI is"));
  expect("touch app.c; gnisim cc -craype-verbose -c app.c", 0, "app.c -D__CRAYXE -pthread -I");
}

TEST_CASE("no output is written over a program") {
  for (const std::string command : {"run --trace", "run --findings", "explore --save"})
    expect("cp /bin/true app; gnisim " + command + " ./app true || cmp app /bin/true", 0,
           "is a program, and would be overwritten");
}

TEST_CASE("the program's words, input and output stay its own") {
  CHECK(expect("gnisim run -n 1 printf '%s|' -n '[a,b]' '' '$x y' --help").out == "-n|[a,b]||$x y|--help|");
  CHECK(expect("echo once | gnisim run -n 3 cat").out == "once\n");
  CHECK(expect("gnisim run -n 2 --tag-output printf 'a\\nb' | sort").out == "[0] a\n[0] b\n[1] a\n[1] b\n");
  CHECK(expect("ulimit -Sn 200; gnisim run -n 1 sh -c 'ulimit -Sn'").out == "200\n");
}

TEST_CASE("a failing PE is named, and ends the job with all that it started") {
  expect("gnisim run -n 3 sh -c '[ $GNISIM_PE = 1 ] && exit 7; sleep 100'", 7,
         "gnisim: PE 1 exited with status 7; ending the job");
  expect("gnisim run -n 2 sh -c '[ $GNISIM_PE = 0 ] && kill -SEGV $$; trap \"\" TERM; sleep 100'", 139,
         "PE 0 was killed by signal 11 (SIGSEGV");
  expect("gnisim run -n 1 sh -c 'sleep 100 & echo $! > left; exit 1' || is_gone $(cat left)");
  expect("gnisim run -n 2 --fault 'error op=put from=1 nth=3' $examples/stencil", 1,
         "stencil: PE 1: the halo exchange failed");
  expect("gnisim run -n 2 --timeout 100ms sleep 100", 124, "run out of time");
}

TEST_CASE("the PE that failed first is blamed, also if the launcher sees both at once") {
  expect(
      R"sh(gnisim run -n 2 sh -c 'echo $$ >$GNISIM_PE; until [ -e end$GNISIM_PE ]; do sleep 0.02; done; exit 1$GNISIM_PE' &
    until_true '[ -s 0 -a -s 1 ]'; kill -STOP $!; until_true "grep -q ') T' /proc/$!/stat"
    for pe in 1 0; do touch end$pe; until_true "is_gone $(cat $pe)"; done; kill -CONT $!; until_true "is_gone $!"; wait $!)sh",
      11, "PE 1 exited with status 11");
}

TEST_CASE("signals reach every PE") {
  const auto ran = expect(
      R"(gnisim run -n 2 sh -c 'trap "echo got; exit" USR1; touch $GNISIM_PE; while sleep 0.01; do :; done' &
    until_true '[ -e 0 -a -e 1 ]'; kill -USR1 $!; wait $!)");
  CHECK(ran.out == "got\ngot\n");
  expect("gnisim run -n 2 $programs/spinner & pids_of 2; kill -TERM $!; wait $!", 143);
}

TEST_CASE("a PE inherits the signals and descriptors that the launcher was given, and no others") {
  expect(R"(trap '' HUP
    for probe in 'grep ^Sig[BI] /proc/self/status' 'ls /proc/self/fd' 'grep ^flags /proc/self/fdinfo/1'; do
      $probe | cat >alone
      gnisim run -n 1 $probe | diff alone - >&2
      { gnisim run -n 1 --tag-output true; $probe; } | diff alone - >&2
    done
    ls /proc/self/fd | sed 's/^/[0] /' >alone
    gnisim run -n 1 --tag-output ls /proc/self/fd | diff alone - >&2)");
}

TEST_CASE("a rule that matched nothing gets a warning") {
  expect("gnisim run -n 2 --fault 'error op=get' $examples/stencil", 0,
         "warning: the rule 'error op=get' matched nothing");
}

TEST_CASE("when the daemon dies, spinning PEs end with a message") {
  expect("gnisim run -n 2 $programs/spinner & set -- $(pids_of 2); kill -KILL $1; wait $!", 125,
         "the daemon has ended");
  expect("$programs/spinner & set -- $(pids_of 1); kill -KILL $1; wait $!", 125,
         "gnisim: PE 0: the daemon has ended");
}

TEST_CASE("when the launcher dies, nothing is left") {
  expect(R"(gnisim run -n 2 $programs/spinner & pids=$(pids_of 2); kill -KILL $!
    for pid in $pids; do until_true "is_gone $pid"; done; ! ls $GNISIM_RUNTIME_DIR/*.sock)");
}

TEST_CASE("a program with no launcher is a job of one PE, in gdb too") {
  expect("GNISIM_OPTIONS='--timeout 200ms' $programs/spinner || exit 1", 1, "run out of time");
  CHECK(expect("$examples/stencil").prints("on 1 PEs"));
  CHECK(expect("gdb -batch -ex run $examples/ugni_put").prints("all 1 greetings arrived"));
  expect("GNISIM_OPTIONS=\"--fault 'error op=amo'\" $examples/random_access", 1, "the updates failed");
}

TEST_CASE("an ordinary user needs no privilege, and nobody else reaches the socket") {
  // Root runs the tests of the four kinds of memory as nobody, from a copy that nobody can read.
  expect(R"(DESTDIR=$PWD meson install -C $BUILD --no-rebuild --quiet
    bin=$(dirname $(find $PWD -name aprun)); cp $programs/dmapp_transfers $programs/liblibrary_locks.so .; chmod -R a+rX ..
    mkdir -m 700 own; export GNISIM_RUNTIME_DIR=$PWD/own LD_LIBRARY_PATH=$PWD
    if [ $(id -u) = 0 ]; then chown nobody own; as='setpriv --reuid=nobody --regid=nogroup --clear-groups'; fi
    for driver in '' --no-bypass; do for test in 0 1 2; do $as $bin/gnisim run -n 2 $driver ./dmapp_transfers --as-pe $test; done; done
    $as $bin/gnisim run -n 1 sh -c '[ $(stat -c %a $GNISIM_SOCKET) = 600 ]')");
}
