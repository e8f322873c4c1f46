// The CMake package, as a project outside this one uses it.
#include "tests/command/expect.hpp"

using test::expect;

namespace {

std::string project(const std::string& text) {
  return "cat >CMakeLists.txt <<'END'\ncmake_minimum_required(VERSION 3.19)\nproject(user "
         "C)\nenable_testing()\n" +
         text + "\nEND\ncmake -S . -B b -DEXAMPLES=$SOURCE/docs/examples >/dev/null\n";
}

}  // namespace

TEST_CASE("the manual's project builds against a moved prefix, and CTest catches its race", "[unsanitized]") {
  const auto ran =
      expect(R"sh(unset LD_LIBRARY_PATH; DESTDIR=$PWD/staged meson install -C $BUILD --no-rebuild --quiet
    mv $(realpath $(dirname $(find staged -name aprun))/..) 'moved prefix'
    for mended in OFF ON; do
      cmake -S $SOURCE/docs/examples/cmake -B b "-DCMAKE_PREFIX_PATH=$PWD/moved prefix" -DMENDED=$mended >/dev/null
      cmake --build b >/dev/null; ldd b/mailbox | grep -q 'moved prefix/lib/libugni'
      ctest --test-dir b | sed -n 's/.*Test *#[0-9]*: \([a-z.]*\) [.* ]*\([A-Za-z]*\).*/\1 \2/p'
      grep -o '"ruleId": *"[a-z-]*"' b/gnisim-results/mailbox.sarif || :
    done; ls b/gnisim-results | grep -v -e -sweep)sh");
  CHECK(ran.prints("mailbox.check Failed\nmailbox.explore Failed\n"));
  CHECK(ran.prints("cpu-race\"\nmailbox.check Passed\nmailbox.explore Passed\nmailbox.sweep Passed\n"));
  CHECK(ran.prints("mailbox.sarif\nmailbox.toml\nmailbox.xml\n"));
}

TEST_CASE("each library has a target, shared and static, and a test's words stay as they are",
          "[unsanitized]") {
  const auto ran = expect(project(R"(find_package(gnisim 0.2 REQUIRED)
find_package(gnisim REQUIRED)
foreach(pair ugni_put:pmi stencil:dmapp shmem_heat:shmem gaspi_recovery:gaspi bgml_histogram:bgml)
  string(REPLACE : ";" pair ${pair})
  list(POP_FRONT pair program library)
  foreach(ending "" _static)
    add_executable(${program}${ending} ${EXAMPLES}/${program}.c)
    target_link_libraries(${program}${ending} gnisim::${library}${ending})
    gnisim_add_test(NAME ${program}${ending} PES 2 OPTIONS --deterministic)
  endforeach()
endforeach()
gnisim_add_test(NAME "late target" PES 2 COMMAND whole 3 CHECK)
add_executable(whole ${EXAMPLES}/stencil.c)
target_link_libraries(whole gnisim::gnisim gnisim::alpslli gnisim::alpsutil gnisim::udreg gnisim::wlm_detect gnisim::hugetlbfs)
gnisim_add_test(NAME words PES 1 COMMAND printf "<%s>" "a b" "" "c;d" -n PROPERTIES PASS_REGULAR_EXPRESSION "<a b><><c.d><-n>"))") +
                          "cmake --build b -j2 >/dev/null; ! ldd b/whole | grep GPI2 || exit 1; ctest "
                          "--test-dir b --output-on-failure");
  CHECK(ran.prints("0 tests failed out of 12"));
  CHECK(ran.err.empty());
}

TEST_CASE("the targets work with gnisim's own cc too", "[unsanitized]") {
  expect("eval \"$(gnisim env)\"\n" + project(R"(find_package(gnisim REQUIRED)
add_executable(static ${EXAMPLES}/stencil.c)
target_link_libraries(static gnisim::dmapp_static)
gnisim_add_test(NAME static PES 2)
add_executable(checked ${EXAMPLES}/stencil.c)
gnisim_instrument(checked)
gnisim_add_test(NAME checked PES 2 CHECK))") +
         "cmake --build b -j2; ctest --test-dir b");
}

TEST_CASE("CMake refuses a newer version, and says what a test lacks") {
  expect(project("find_package(gnisim 99 REQUIRED)"), 1, "compatible");
  expect(project("find_package(gnisim)\ngnisim_add_test(NAME app)"), 1, "a number of PES");
  expect(project("find_package(gnisim)\ngnisim_add_test(NAME app PES 2)"), 1, "needs a COMMAND");
  expect(project("find_package(gnisim)\ngnisim_add_test(NAME app PES 2 ./app)"), 1, "does not know './app'");
}
