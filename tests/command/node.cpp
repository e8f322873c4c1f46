// What a PE finds of a Cray's compute node, and the shell of its login node.
#include "tests/command/expect.hpp"
#include "tests/command/gallery.hpp"

using test::expect;

namespace {

const std::string facts = "$SOURCE/tests/programs/node_facts.c ";
const std::string node_8 = "8 c0-0c0s2n0 corespec 1 nid00008 ipogif0 127.128.0.9\n";
const std::string node_9 = "9 c0-0c0s2n1 corespec 1 nid00009 ipogif0 127.128.0.10\n";
const std::string nothing_left = "\n[ -z \"$(ls $GNISIM_RUNTIME_DIR)\" ]";

}  // namespace

TEST_CASE("each node has Cray's files under /proc, its name and its ipogif0, and leaves nothing behind") {
  CHECK(expect("aprun -q -n 3 -N 2 $programs/node_facts | sort" + nothing_left).out ==
        node_8 + node_8 + node_9);
  CHECK(expect("gnisim run -n 2 --check $programs/node_facts | sort").out == node_8 + node_9);
  const auto ran = expect(R"(aprun -q -L 1000 cat /proc/cray_xt/cname
    GNISIM_OPTIONS='--chip gemini' aprun -q -L 1000 sh -c 'cat /proc/cray_xt/*; grep ^127.128.3.233 /proc/net/arp'
    gnisim run sh -c '[ -e /proc/job ] || echo no PE')");
  CHECK(ran.out ==
        "c5-0c0s10n0\nc1-2c2s4n0\n1000\n127.128.3.233 0x1 0x6 00:01:01:00:03:e8 * ipogif0\nno PE\n");
}

TEST_CASE("ordinary tools and Fortran take a node's files for files", "[unsanitized]") {
  const auto ran = expect(
      R"sh(echo "open(10, file='/proc/cray_xt/nid', status='old'); read(10, *) n; print '(i0)', n; end" >nid.f90
    gnisim ftn nid.f90 -o dynamic; gnisim ftn -static nid.f90 -o static
    aprun -q sh -ec './dynamic; ./static; cp /proc/mounts /proc/cray_xt/nid .; ls -l /proc/cray_xt >/dev/null; cd /proc/cray_xt; ls'
    cat nid; grep -c gnisim-hugetlbfs mounts)sh");
  CHECK(ran.out == "8\n8\ncname\nnid\n8\n9\n");
  CHECK(ran.err.empty());
}

TEST_CASE("MADV_DONTNEED zeroes the symmetric heap") {
  expect(test::build_text(R"(#include <sys/mman.h>
#include "gallery.h"
int main(void) {
  start();
  char* page = (char*)(((uintptr_t)dmapp_sheap_malloc(1 << 18) + 0xFFFF) & ~0xFFFFUL);
  page[0] = page[0x10000] = 1;
  return madvise(page, 0x10000, MADV_DONTNEED) | page[0] | !page[0x10000] | dmapp_finalize();
})") + "gnisim run -n 2 ./app");
}

TEST_CASE("a rank of either MPI has its node's files, and so has a static program", "[unsanitized]") {
  for (const std::string mpi : {"openmpi", "mpich"}) {
    CHECK(expect("GNISIM_MPI=" + mpi + " gnisim cc -DWITH_MPI " + facts +
                 "-o app; aprun -q -n 2 -N 1 ./app | sort" + nothing_left)
              .out == "8 c0-0c0s2n0 corespec 1 127.128.0.9\n9 c0-0c0s2n1 corespec 1 127.128.0.10\n");
  }
  const auto ran =
      expect("gnisim cc -O2 -D_FORTIFY_SOURCE=2 -static -DWITHOUT_NAMES " + facts + "-o app; aprun -q ./app");
  CHECK(ran.out == node_8);
  CHECK(ran.err.empty());
  CHECK(expect("gnisim cc -static " + facts + "-o app; aprun -q ./app").out == node_8);
}

TEST_CASE(
    "huge-page files need no size, are mapped by peers, and keep their meaning through a fork and an "
    "unmapping") {
  const std::string way = GENERATE("private", "shared", "unlinked", "parts", "again");
  const std::string options = GENERATE("", "--deterministic ");
  expect("gnisim run -n 2 " + options + "$programs/huge_pages " + way + nothing_left);
}

TEST_CASE("a node's PEs share its huge-page folders, which are listed as mounts") {
  CHECK(expect("for each in 2 1; do gnisim run -n 2 -N $each $programs/huge_pages named; done" + nothing_left)
            .out == "2\n2\n1\n1\n");
  CHECK(expect("gnisim run -n 2 $programs/huge_pages mounts").out == "2 4 8 16 32 64 128 256 512 ");
}

TEST_CASE("huge-page files work in a static program, and under an mpirun inside gnisim run",
          "[unsanitized]") {
  expect(
      R"sh(gnisim cc -static -I$SOURCE $SOURCE/tests/programs/huge_pages.c -o app; gnisim run -n 2 ./app private
    gnisim run mpiexec.mpich -launcher fork -n 2 $programs/huge_pages private)sh" +
      nothing_left);
}

TEST_CASE("a standing daemon outlives a file that shrinks, and removes the files of a job that is killed") {
  expect(test::with_daemon("--name lab",
                           R"sh(gnisim run --daemon lab --no-bypass -n 2 $programs/huge_pages shrunk
    gnisim run --daemon lab -n 1 sh -c 'cat /proc/job >started; exec sleep 100' & run=$!
    until_true '[ -s started ]'; ls $GNISIM_RUNTIME_DIR/lab.sock.nodes/*/nid*/job
    kill -KILL $run; until_true '[ -z "$(ls $GNISIM_RUNTIME_DIR/lab.sock.nodes)" ]'
    kill -KILL $daemon; wait; gnisim run -n 1 true)sh" +
                               nothing_left));
}

TEST_CASE("an Open MPI that was built for a Cray is started as any other program") {
  const auto ran = expect(R"sh(mkdir -p mpi/openmpi; touch mpi/openmpi/mca_pmix_cray.so
    echo 'int PMPI_Init(void) { return 0; }' | gcc -shared -xc - -o mpi/libmpi.so
    echo 'int PMPI_Init(void), PMI_Barrier(void); int main(void) { return PMPI_Init() | PMI_Barrier(); }' >app.c
    GNISIM_MPI=none gnisim cc app.c -Lmpi -lmpi -Wl,-rpath,$PWD/mpi -o app
    aprun -q -n 2 sh -c '$0 && echo $ALPS_APP_PE $PMI_NO_FORK' ./app | sort)sh");
  CHECK(ran.out == "0 1\n1 1\n");
}

TEST_CASE("gnisim env names a huge-page module, and the drivers honour CRAYPE_LINK_TYPE", "[unsanitized]") {
  const auto ran =
      expect(R"sh(export CRAYPE_LINK_TYPE=' Static' LOADEDMODULES=gcc _LMFILES_=/gcc; eval "$(gnisim env)"
    echo $LOADEDMODULES; [ -f "${_LMFILES_%:/gcc}" ]; app=$SOURCE/docs/examples/stencil.c
    kind() { cc "$@" $app -o app; if readelf -d app | grep -q NEEDED; then echo dynamic; else echo static; fi; }
    kind -dynamic; kind -shared -fPIC; CRAYPE_LINK_TYPE=dynamic kind; kind; aprun -q -n 2 ./app 1 >/dev/null
    CRAYPE_LINK_TYPE=both cc $app)sh",
             125, "CRAYPE_LINK_TYPE is 'both'; set it to static or dynamic");
  CHECK(ran.out == "craype-hugepages8M:gcc\ndynamic\ndynamic\ndynamic\nstatic\n");
}
