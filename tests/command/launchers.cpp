// How a process finds its job, on hosts and under launchers that are not as usual.
#include "tests/command/expect.hpp"
#include "tests/command/gallery.hpp"

using test::build_text;
using test::expect;

namespace {

// Sets $shim, a library to preload, in which `real` is the function that is being replaced.
std::string build_shim(const std::string& text) {
  return "gcc -shared -fPIC -x c - -o shim.so <<'END'\n#define _GNU_SOURCE\n#include <dlfcn.h>\n#include "
         "<unistd.h>\n"
         "#define real(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))\n" +
         text + "\nEND\nshim=$PWD/shim.so\n";
}

// Stands in for Yama, which few test machines have. Each process notes whom it names. To the daemon, the
// memory of a process that names none of the daemon's ancestors is closed.
constexpr const char* yama = R"(#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
static FILE* note_of(int pid, const char* mode) {
  char path[4096];
  sprintf(path, "%s/named.%d", getenv("NOTES"), pid);
  return fopen(path, mode);
}
int prctl(int option, ...) {
  __builtin_va_list rest;
  __builtin_va_start(rest, option);
  const long value = __builtin_va_arg(rest, long);
  FILE* note = option == PR_SET_PTRACER ? note_of(getpid(), "a") : NULL;
  if (note != NULL) fprintf(note, "%d\n", (int)value), fclose(note);
  return syscall(SYS_prctl, option, value, 0, 0, 0);
}
int open64(const char* path, int flags, int mode) {
  int pid = 0, named = 0;
  FILE* note = strstr(path, "/mem") && sscanf(path, "/proc/%d/", &pid) == 1 ? note_of(pid, "r") : NULL;
  if (note == NULL) return real(open64)(path, flags, mode);
  while (fscanf(note, "%d", &named) == 1) {
  }
  fclose(note);
  return named == getpid() || named == getppid() ? real(open64)(path, flags, mode) : (errno = EACCES, -1);
})";

}  // namespace

TEST_CASE("PEs whose environment has been cleared are still one job", "[unsanitized]") {
  const auto ran = expect(R"(gnisim run -n 3 env -i $examples/stencil
    gnisim run -n 3 sh -c 'env -i $0; :' $examples/stencil
    gnisim run --fault 'delay 1us nth=1 expect=3' -- mpiexec.mpich -n 3 sh -c 'env -i $0; :' $examples/stencil)");
  CHECK(ran.out ==
        "stencil: 50 steps on 3 PEs match the serial answer\n"
        "stencil: 50 steps on 3 PEs match the serial answer\n"
        "stencil: 50 steps on 3 PEs match the serial answer\n");
  expect("mpiexec.mpich -n 2 env -i GNISIM_RUNTIME_DIR=$GNISIM_RUNTIME_DIR $examples/stencil", 0,
         "each of its ranks is a job of one PE");
}

TEST_CASE("ranks are one job under a launcher that must be asked for their number") {
  const auto ran = expect(R"(GNISIM_MPI=mpich gnisim cc $SOURCE/tests/programs/with_mpi.c -o app
    mpiexec.mpich -pmi-port -n 3 $examples/stencil | grep -o '3 PEs'
    for order in first second; do gnisim run -- mpiexec.mpich -pmi-port -n 3 ./app $order; done
    . <(gnisim env)
    mpirun.openmpi -n 3 env -u OMPI_COMM_WORLD_RANK $examples/stencil | grep -o '3 PEs')");
  CHECK(ran.out == "3 PEs\n3 PEs, 0 failed\n3 PEs, 0 failed\n3 PEs\n");
  if (!test::has("command -v prterun", "prterun, of Open MPI 5")) return;
  CHECK(expect(". <(gnisim env); prterun -n 3 $examples/stencil").prints("on 3 PEs"));
}

TEST_CASE("a PE admits its launcher under Yama, and a standing daemon while that takes its stacks",
          "[unsanitized]") {
  const std::string shim = build_shim(yama) + "export NOTES=$PWD LD_PRELOAD=$shim\n";
  for (const std::string job :
       {"-n 2 $examples/stencil", "-- mpiexec.mpich -n 2 $examples/stencil",
        "-- mpiexec.mpich -n 2 env LD_PRELOAD=$shim:$BUILD/sdk/lib/libugni.so.0 true"}) {
    expect(shim + "gnisim run " + job +
           " & launcher=$!; wait $launcher; [ $(tail -qn1 named.* | grep -cx $launcher) -ge 2 ]");
  }
  const auto ran =
      expect(shim + test::with_daemon("", R"(gnisim run --daemon default -n 1 $programs/spinner & launcher=$!
    until_started 1; pe=$(pids_of 1 | tail -1); gnisim status >/dev/null
    until_true "[ \$(tail -n3 named.$pe | grep -cx $launcher) = 2 ]"; tail -n1 named.$pe | grep -cx $launcher; kill $launcher)"));
  CHECK(ran.out == "1\n");
}

TEST_CASE("a job runs where a socket tells each end its own process id, as under gVisor", "[unsanitized]") {
  const auto ran = expect(build_shim(R"(#include <sys/socket.h>
int getsockopt(int fd, int level, int name, void* value, socklen_t* size) {
  const int result = real(getsockopt)(fd, level, name, value, size);
  if (level == SOL_SOCKET && name == SO_PEERCRED) ((struct ucred*)value)->pid = getpid();
  return result;
})") + "export LD_PRELOAD=$shim; gnisim doctor; gnisim run -n 2 --no-bypass $examples/ugni_put\n"
       "gnisim run -n 2 --fault 'kill from=1' $examples/stencil",
                          137, "PE 1 was killed by signal 9");
  CHECK(ran.prints("ok       a real job"));
}

TEST_CASE("doctor says when the host keeps unmappings from us", "[unsanitized]") {
  const auto ran = expect(build_shim(R"(#include <sys/syscall.h>
long syscall(long number, ...) {
  __builtin_va_list rest;
  __builtin_va_start(rest, number);
  long words[6];
  for (int word = 0; word < 6; ++word) words[word] = __builtin_va_arg(rest, long);
  return number == SYS_userfaultfd ? -1 : real(syscall)(number, words[0], words[1], words[2], words[3], words[4], words[5]);
})") + "LD_PRELOAD=$shim gnisim doctor");
  CHECK(ran.prints("warning  unmapped memory: without userfaultfd"));
  CHECK(ran.prints("ok       a real job"));
}

TEST_CASE("the ranks that gnisim run starts through MPI listen on no port") {
  for (const std::string mpi : {"openmpi", "mpich"}) {
    expect("unset OMPI_MCA_btl UCX_TLS; export GNISIM_MPI=" + mpi + '\n' + build_text(R"c(#include <mpi.h>
#include <stdlib.h>
int main(void) {
  MPI_Init(NULL, NULL);
  const int count = system("exit $(ss -Hltnp | grep pid=$PPID, | grep -vc 'mpiexec\\|hydra')");
  return MPI_Finalize() || count != 0;
})c") + "gnisim run -n 2 ./app");
  }
}
