#include <string>
#include <utility>
#include <vector>

#include "tests/daemon/testbed.hpp"

namespace test {
namespace {

using protocol::DatagramState;

constexpr int wildcard = -1;

struct Exchange : Testbed {
  using Testbed::Testbed;

  Datagrams& datagrams() const { return job().services().datagrams; }
  Datagrams::Owner owner(uint32_t pe) const { return {&job().traffic, node(pe), process(pe).token}; }
  // Each PE's instance id is its number.
  uint64_t send(uint32_t from, int to, const std::string& data) const {
    protocol::PostDatagram request{domain(), {}, {}, data};
    if (to != wildcard) request.peer = {node(to), static_cast<uint32_t>(to)};
    return datagrams().admit(job().traffic, datagrams().prepare(job().traffic, process(from), request));
  }
  protocol::DatagramSeen reap(uint32_t pe, uint64_t ticket) const {
    return datagrams().test(owner(pe), ticket);
  }
};

}  // namespace

TEST_CASE("a datagram meets the one that names its sender, or else the oldest wildcard") {
  // Each is from a PE and to one, and carries its place in the row. The result says what each has got, or a
  // dot.
  using Posts = std::vector<std::pair<uint32_t, int>>;
  const auto [posts, expected] = GENERATE(table<Posts, const char*>({
      {{{0, 1}, {1, 0}}, "10"},
      {{{0, 1}, {1, wildcard}}, "10"},
      {{{1, wildcard}, {0, 1}}, "10"},
      {{{0, wildcard}, {1, wildcard}}, ".."},
      {{{0, 1}, {1, 2}}, ".."},
      {{{1, wildcard}, {1, wildcard}, {0, 1}}, "2.0"},
      {{{1, wildcard}, {1, 0}, {0, 1}}, ".21"},
      {{{0, 1}, {2, 1}, {1, wildcard}}, "2.0"},
      {{{0, 0}}, "0"},
      {{{0, 0}, {0, wildcard}}, "10"},
  }));
  CAPTURE(expected);
  Exchange exchange;
  std::vector<uint64_t> tickets;
  for (const auto& [from, to] : posts)
    tickets.push_back(exchange.send(from, to, std::to_string(tickets.size())));
  exchange.loop.run_for(1s);
  std::string got;
  for (size_t index = 0; index < posts.size(); ++index) {
    const protocol::DatagramSeen seen = exchange.reap(posts[index].first, tickets[index]);
    got += seen.state == DatagramState::completed ? seen.data : ".";
  }
  CHECK(got == expected);
}

TEST_CASE("rules hold, fail and change datagrams") {
  struct Row {
    const char* rule;
    Duration time;
    DatagramState state;
    const char* delivered;
  };
  const auto row = GENERATE(Row{"delay 5ms", 5ms, DatagramState::completed, "b"},
                            Row{"delay 5ms holds=completion", 0ms, DatagramState::completed, "b"},
                            Row{"corrupt bit=0", 0ms, DatagramState::completed, "c"},
                            Row{"drop attempts=3", 0ms, DatagramState::completed, "b"},
                            Row{"partition", 0ms, DatagramState::timeout, ""},
                            Row{"error", 0ms, DatagramState::error, ""});
  CAPTURE(row.rule);
  Exchange exchange({row.rule});
  const uint64_t listener = exchange.send(1, wildcard, "a");
  const uint64_t caller = exchange.send(0, 1, "b");
  CHECK(exchange.datagrams().holds_any_of(exchange.job().traffic) == (row.time != 0ms));
  exchange.loop.run_for(1s);
  CHECK(exchange.story(TransferId{1}).completed == row.time);
  CHECK(exchange.reap(0, caller).state == row.state);
  CHECK(exchange.reap(1, listener).data == row.delivered);
}

TEST_CASE("a held datagram ends when its rule is removed, it is cancelled, or its node is cut off") {
  const DatagramState expected =
      GENERATE(DatagramState::completed, DatagramState::terminated, DatagramState::timeout);
  Exchange exchange;
  const RuleId rule = exchange.add_rule("delay 1h");
  exchange.send(1, wildcard, "");
  const uint64_t caller = exchange.send(0, 1, "");
  exchange.loop.run_for(1s);
  CHECK(exchange.reap(0, caller).state == DatagramState::pending);
  if (expected == DatagramState::terminated) exchange.datagrams().cancel(exchange.owner(0), {caller});
  if (expected == DatagramState::timeout) exchange.process(1).nic().cut_off();
  exchange.remove_rule(rule);
  exchange.loop.run_for({});
  CHECK(exchange.reap(0, caller).state == expected);
}

TEST_CASE("an instance that has just reaped an exchange gets time to answer before its wildcard does") {
  const auto [data, grace] = GENERATE(table<const char*, Duration>({{"again", 20ms}, {"new", 100us}}));
  Exchange exchange;
  const uint64_t first = exchange.send(0, 1, "again");
  exchange.reap(1, exchange.send(1, wildcard, ""));
  exchange.reap(0, first);
  exchange.send(1, wildcard, "");
  exchange.send(0, 1, data);
  exchange.loop.run_for(1s);
  CHECK(exchange.story(TransferId{2}).completed == grace);
}

TEST_CASE("a second datagram to a peer, and another's ticket, are refused") {
  Exchange exchange;
  const uint64_t ticket = exchange.send(0, 1, "");
  CHECK_THROWS_AS(exchange.send(0, 1, ""), protocol::Refusal);
  CHECK_THROWS_AS(exchange.reap(2, ticket), protocol::Refusal);
  CHECK_THROWS_AS(exchange.send(0, 2, std::string(datagram_bytes_max + 1, 'x')), protocol::Refusal);
}

TEST_CASE("under timing a datagram takes as long as a packet") {
  Exchange exchange({}, {.timing = true});
  exchange.send(1, wildcard, "a");
  exchange.send(0, 1, "b");
  exchange.loop.run_for(1s);
  CHECK(exchange.story(TransferId{1}).completed == 750ns);
}

}  // namespace test
