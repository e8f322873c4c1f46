// gnisim sweep.
#include <sstream>

#include "tests/command/expect.hpp"

using test::expect;

namespace {

constexpr const char* build_ledger = "gnisim cc -g $SOURCE/docs/examples/cookbook/ledger.c -o ledger ";

// The lines under the table that tell of bad faults, each without its visit and its text.
std::vector<std::string> bad_faults(const std::string& output) {
  std::vector<std::string> bad;
  std::istringstream lines(output);
  for (std::string line; std::getline(lines, line);) {
    if (const size_t visit = line.find(": at visit"); visit != std::string::npos)
      bad.push_back(line.substr(2, visit - 2));
  }
  return bad;
}

}  // namespace

TEST_CASE("a sweep finds just the three flaws behind wrappers, each with a scenario that repeats",
          "[unsanitized]") {
  const auto ran = expect(std::string(build_ledger) + R"sh(
    status=0; gnisim sweep -n 3 --junit ledger.xml --trace ledger.json ./ledger >table || status=$?
    cat table; [ $status = 1 ]
    [ "$(sed -n 's/^dmapp_[a-z_]* at ledger.c:\([0-9]*\) .*/\1/p' table | xargs)" = \
      "$(grep -n 'flaw \*/' $SOURCE/docs/examples/cookbook/ledger.c | cut -d: -f1 | xargs)" ]
    gnisim run -n 3 --deterministic ./ledger | sort >right
    grep '^    gnisim run' table | while read -r replay; do
      status=0; $replay >printed 2>said </dev/null || status=$?
      ! grep 'no replay' said || exit 1
      if [ $status = 0 ]; then grep -q 'the rule' said; else [ $status = 124 ]; fi
      sort printed | cmp -s - right || echo differs
    done
    python3 -c 'import xml.etree.ElementTree as xml; print("failures:", len(xml.parse("ledger.xml").findall(".//failure")))'
    gnisim report ledger.json; grep -c '"outcome":"hung"' ledger.html)sh",
                          0, "12 call sites");
  CHECK(ran.says("3 did not cope"));
  CHECK(bad_faults(ran.out) ==
        std::vector<std::string>{"lost response: ignored", "refused call: ignored", "lost request: ignored",
                                 "unrecoverable error: ignored", "unrecoverable error: hung"});
  CHECK(ran.prints("failures: 5"));
  CHECK(ran.prints("differs"));
}

TEST_CASE("a sweep passes the mended twin, and leaves no file") {
  const auto ran =
      expect(std::string(build_ledger) + "-DMENDED=1; gnisim sweep -n 3 ./ledger; [ \"$(ls)\" = ledger ]", 0,
             "all coped");
  CHECK(ran.prints("recovered"));
  CHECK(ran.prints("stopped cleanly"));
}

TEST_CASE("a sweep tells recovery from neglect, also in error handling", "[unsanitized]") {
  using Faults = std::vector<std::string>;
  const Faults all_ignored = {"refused call: ignored", "lost request: ignored", "lost response: ignored",
                              "unrecoverable error: ignored"};
  for (const auto& [way, bad] : std::vector<std::pair<std::string, Faults>>{
           {"careful-adds", {}},
           {"lost-polls", {}},
           {"retried-tickets", {"lost response: ignored"}},
           {"unread-gets", all_ignored},
           {"careless-fallback",
            {"refused call: ignored", "lost request: ignored", "unrecoverable error: ignored"}},
           {"short-retry", {"lost request: ignored"}},
           {"short-fallback", {"lost request: ignored"}},
           {"careful-fallback", {}},
           {"repeated-batch", {"refused call: ignored", "lost request: ignored", "lost response: ignored"}},
           {"unchecked-block", {"refused call: crashed"}},
           {"early-return",
            {"refused call: hung", "lost request: hung", "lost response: hung",
             "unrecoverable error: hung"}}}) {
    const auto ran = expect("status=0; gnisim sweep -n 2 $programs/error_paths " + way + R"sh( || status=$?
      for scenario in $(find . -name "*.toml"); do gnisim run --scenario $scenario $programs/error_paths )sh" +
                                way + R"sh( >&2 || :; done
      exit $status)sh",
                            bad.empty() ? 0 : 1);
    CHECK_FALSE(ran.says("no replay"));
    INFO(way << '\n' << ran.out);
    CHECK(bad_faults(ran.out) == bad);
    CHECK(ran.prints("(in error handling)") == (way.starts_with("care") || way.ends_with("fallback")));
  }
}

TEST_CASE("a sweep that cannot be made says why") {
  expect("gnisim sweep -n 2 $programs/error_paths", 1, "fails without any fault, with status 2");
  expect("gnisim sweep -n 2 true", 125, "nothing to sweep");
  expect("gnisim sweep -n 2 --real-time true", 125, "leave --real-time out");
  expect("echo mine >own.xml; gnisim sweep -n 2 --junit own.xml true", 125, "would be overwritten");
  CHECK(expect("gnisim sweep -n 2 --budget 1ms $programs/error_paths lost-polls", 1, "left to try")
            .prints("Call"));
}
