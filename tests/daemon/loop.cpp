#include <string>

#include "tests/daemon/testbed.hpp"

namespace test {

TEST_CASE("events run by their times, and those at one time in the order in which they were made") {
  SimulatedLoop loop;
  std::string order;
  const auto note = [&](char name) { return [&order, name] { order += name; }; };
  loop.after(2ms, note('d')).detach();
  loop.after(1ms,
             [&] {
               order += 'a';
               loop.after({}, note('c')).detach();
             })
      .detach();
  loop.after(1ms, note('b')).detach();
  loop.run_for(1999us);
  CHECK(order == "abc");
  CHECK(loop.step());
  CHECK(order == "abcd");
  CHECK(loop.now() == ModelTime(2ms));
  CHECK_FALSE(loop.step());
}

TEST_CASE("a timer cancels its event when it is cancelled, assigned to or destroyed") {
  SimulatedLoop loop;
  std::string order;
  Timer cancelled = loop.after(1ms, [&] { order += 'a'; });
  Timer replaced = loop.after(1ms, [&] { order += 'b'; });
  {
    const Timer dropped = loop.after(1ms, [&] { order += 'c'; });
  }
  cancelled.cancel();
  replaced = loop.after(2ms, [&] { order += 'd'; });
  CHECK(replaced.is_pending());
  loop.run_for(1s);
  CHECK(order == "d");
  CHECK_FALSE(replaced.is_pending());
}

}  // namespace test
