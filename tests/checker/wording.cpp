// What a finding says of its two sides, and the cure that it gives.
#include "tests/checker/bench.hpp"

namespace test {
namespace {

constexpr Extent shared_bytes{Address{0x1000}, 64};

}  // namespace

TEST_CASE("a race on a transfer's own buffer says which buffer that is") {
  Bench bench(3, Sight::full);
  bench.carry_out(bench.describe(1, 0, Action::put, 0x100, 1, shared_bytes));
  bench.carry_out(bench.describe(2, 1, Action::put, raw(shared_bytes.start), 2, shared_bytes));
  REQUIRE(bench.findings.all().size() == 1);
  CHECK(bench.findings.all().front().text.starts_with("a put and the source of a put have no order"));
}

TEST_CASE("the cure tells two calls of one wrapper apart, and knows a loop") {
  const auto [second_line, cure] = GENERATE(table<uint32_t, std::string>(
      {{19, "call dmapp_gsync_wait after app.c:18 and before app.c:19"},
       {18, "call dmapp_gsync_wait after app.c:5, before the program comes there again"}}));
  Bench bench(2, Sight::full);
  for (const uint32_t line : {18U, second_line}) {
    const SharedPost put = bench.describe(line, 0, Action::put, 0x100, 1, shared_bytes);
    put->site = std::make_shared<Site>(CallStack{{"dmapp_put_nbi", "", 0, "/libdmapp.so", 0, true},
                                                 {"send", "app.c", 5, "/app"},
                                                 {"main", "app.c", line, "/app"}},
                                       line);
    bench.checker.post({1}, put, {});
  }
  REQUIRE(bench.findings.all().size() == 1);
  CHECK(bench.findings.all().front().cure == cure);
}

}  // namespace test
