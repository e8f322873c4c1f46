// The compiler drivers, the installed tree, and MPI.
#include "tests/command/expect.hpp"

using test::expect;

TEST_CASE("every header is valid C99 and C++, with the documented layouts") {
  expect(
      R"(cd $BUILD/sdk/include; for header in *.h alps/*.h; do echo "#include <$header>"; done > $OLDPWD/all.c; cd - >/dev/null
    cat $SOURCE/tests/programs/layouts.c >> all.c
    GNISIM_MPI=none gnisim cc -std=c99 -pedantic -Wall -Wextra -Werror -c all.c
    GNISIM_MPI=none gnisim c++ -std=c++11 -pedantic -Wall -Wextra -Werror -x c++ -c all.c)");
}

TEST_CASE("the libraries export what the headers declare, and of C++ only a stand-in") {
  const auto ran = expect(R"(cd $BUILD/sdk
    nm -D --defined-only lib/*.so | awk 'NF == 3 { print $3 }' | sort -u > $OLDPWD/exported
    cat include/*.h include/alps/*.h | gcc -E -P -Iinclude -Iinclude/alps - 2>/dev/null |
      grep -oE '\b(GNI|gni|gnisim|dmappx?|PMI2?|alps|UDREG|rca|wlm)_\w+\(' | tr -d '(' | grep -v _func$ | sort -u > $OLDPWD/declared
    cd - >/dev/null; comm -23 declared exported; grep ^_Z exported || :
    for prefix in GNI_ gni_ dmapp_; do grep -c ^$prefix exported; done)");
  CHECK(ran.out == "_ZNSt13random_device9_M_getvalEv\n115\n38\n101\n");
}

TEST_CASE("the code keeps to its layers") {
  const auto ran = expect("$SOURCE/tools/scripts/check-layers $SOURCE");
  INFO(ran.out);
  CHECK(ran.out.empty());
}

TEST_CASE("the check of the layers finds a wrong include, a circle and the host's clock") {
  const auto [file, line, report] = GENERATE(table<std::string, std::string, std::string>({
      {"nic_sim/daemon/tables/nic.cpp", "#include \"nic_sim/daemon/traffic/spans.hpp\"", "nic.cpp: includes"},
      {"nic_sim/model/order.hpp", "#include \"nic_sim/host/proc.hpp\"", "order.hpp: includes"},
      {"tools/gnisim/options/planted.cpp", "#include \"tools/gnisim/run/launcher.hpp\"",
       "planted.cpp: includes"},
      {"nic_sim/daemon/attic/planted.cpp", "", "no known layer"},
      {"nic_sim/daemon/tables/region.cpp", "#include \"nic_sim/daemon/tables/nic.hpp\"", "a circle: "},
      {"nic_sim/daemon/tables/region.hpp", "class Process;", "a circle: "},
      {"dmapp/network.hpp", "struct Runtime;", "a circle: "},
      {"nic_sim/daemon/traffic/holds.cpp", "auto now = Clock::now();", "holds.cpp: reads the host's clock"},
      {"nic_sim/daemon/jobs/job.cpp", "auto now = std::chrono::steady_clock::now();",
       "job.cpp: reads the host's clock"},
  }));
  const auto ran =
      expect("cp -r $SOURCE/{nic_sim,ugni,dmapp,tools} .; mkdir -p $(dirname " + file + "); echo " +
                 test::in_quotes(line) + " >> " + file + "; tools/scripts/check-layers .",
             1);
  INFO(ran.out);
  CHECK(ran.prints(report));
}

TEST_CASE("an installed tree can be moved, and looks like a Cray to a build system", "[unsanitized]") {
  const auto ran = expect(R"(DESTDIR=$PWD/staged meson install -C $BUILD --no-rebuild --quiet
    mv $(realpath $(dirname $(find staged -name aprun))/..) moved
    . <(moved/bin/gnisim env)
    for name in gni-headers ugni dmapp pmi alps alpslli alpsutil udreg wlm_detect; do pkg-config --exists cray-$name; done
    ! pkg-config --exists cray-xpmem cray-kdreg || exit 1
    [ $CRAYPE_NETWORK_TARGET = aries -a -e $PMI_HOME/include/pmi_cray.h ]; CC -V | grep -q g++
    echo __CRAYXE | cc -E -P - | grep -qx 1
    cc -dynamic $SOURCE/docs/examples/stencil.c -o stencil; ! ldd stencil | grep mpi || exit 1
    gcc $SOURCE/docs/examples/ugni_put.c $(pkg-config --cflags --libs cray-ugni cray-pmi) -o put
    ldd stencil | grep -q moved/lib/libugni; aprun -q -n 2 ./stencil; env -u LD_LIBRARY_PATH ./put)");
  CHECK(ran.prints("on 2 PEs"));
  CHECK(ran.prints("all 1 greetings"));
}

TEST_CASE("a Fortran COMMON block is a remote target") {
  CHECK(expect("gnisim ftn $SOURCE/tests/programs/common_block.f90 -o common && gnisim run -n 3 ./common")
            .out == "common block: ok\n");
}

TEST_CASE("PE equals rank under each MPI, however the job is started") {
  for (const std::string mpi : {"openmpi", "mpich"}) {
    const std::string build = "GNISIM_MPI=" + mpi + " gnisim cc $SOURCE/tests/programs/with_mpi.c -o app\n";
    const auto ran = expect(build + "mpirun=mpirun." + mpi + R"(; fault='error op=put from=2'
      gnisim run -n 8 ./app first; gnisim run -n 2 --no-bypass env ./app second; aprun -q -n 3 ./app first; ./app second
      gnisim run -n 4 --fault "$fault" ./app first
      export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
      export PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
      $mpirun -n 4 ./app first; $mpirun -n 4 ./app second
      gnisim run --fault "$fault" -- $mpirun -n 4 ./app second
      GNISIM_OPTIONS="--fault '$fault'" $mpirun -n 4 ./app first
      printf '#!/bin/sh\nexec ./app second\n' > wrapper; chmod +x wrapper; gnisim run -n 2 --mpi )" +
                                mpi + " ./wrapper; gnisim run -n 2 ./wrapper",
                            125, "give --mpi openmpi or --mpi mpich");
    CHECK(ran.out ==
          "8 PEs, 0 failed\n2 PEs, 0 failed\n3 PEs, 0 failed\n1 PEs, 0 failed\n4 PEs, 1 failed\n4 PEs, 0 "
          "failed\n4 PEs, 0 failed\n4 PEs, 1 failed\n4 PEs, 1 failed\n2 PEs, 0 failed\n");
  }
}

TEST_CASE("a static program runs, and its own lines are told from the library's", "[unsanitized]") {
  const auto ran = expect(
      R"(gnisim cc -static -g $SOURCE/docs/examples/gallery/source_reused.c -o bug; ! ldd bug 2>/dev/null || exit 1
    gcc -static $SOURCE/docs/examples/stencil.c $(PKG_CONFIG_PATH=$BUILD/sdk/lib/pkgconfig pkg-config --static --cflags --libs cray-dmapp) -o stencil
    ./stencil; gnisim run -n 3 --fault 'refuse call=GNI_PostFma expect=0' ./stencil; gnisim run -n 2 --check ./bug)",
      66, "at main (source_reused.c:");
  CHECK(ran.prints("on 1 PEs"));
  CHECK(ran.prints("on 3 PEs"));
  CHECK(ran.says("dmapp_put_nbi"));
  CHECK_FALSE(ran.says("warning:"));
}

TEST_CASE("the man page has every command and option, and bash completes them") {
  const auto ran = expect(R"sh(DESTDIR=$PWD meson install -C $BUILD --no-rebuild --quiet
    MANWIDTH=200 man -l $(find . -name gnisim.1) >page; . $(find . -path '*completions/gnisim')
    offer() { COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)); _gnisim gnisim; echo "${COMPREPLY[*]}"; }
    for word in $(offer gnisim '') $(offer gnisim explore -); do grep -qF -- "$word" page || echo "no $word"; done
    offer gnisim d; offer gnisim run --ch; offer gnisim run --chip ''; offer gnisim fault r
    offer gnisim help ex; offer gnisim run --fault d; offer gnisim run --limit m; offer gnisim aprun --pes-per-no)sh");
  CHECK(ran.out ==
        "daemon doctor\n--chip --chaos --check\naries gemini\nremove\nexplore\ndelay "
        "drop\nmdd=\n--pes-per-node\n");
}

TEST_CASE("doctor passes a good machine, and gives the cure for what another lacks", "[unsanitized]") {
  CHECK(expect("gnisim doctor").prints("ok       a real job"));
  CHECK(expect("ulimit -n 100; gnisim doctor").prints("room for only 11 PEs; raise the hard limit"));
  CHECK(expect("ulimit -v 2000000; gnisim doctor", 1).prints("XT_SYMMETRIC_HEAP_SIZE=64M"));
  CHECK(expect("mkdir -m 777 open; GNISIM_RUNTIME_DIR=open gnisim doctor", 1)
            .prints("FAILED   runtime folder"));
}
