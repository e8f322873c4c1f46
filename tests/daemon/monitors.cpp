// The checker and the recorder, fed by the events of a job.
#include <fmt/format.h>

#include <optional>
#include <string>
#include <vector>

#include "tests/daemon/testbed.hpp"

namespace test {

TEST_CASE("the checker calls two overlapping puts a race exactly where the rule gives them no order") {
  struct Row {
    Order order;
    uint8_t traits;
    uint8_t flags;
    uint32_t second_poster;
    uint64_t second_offset;
    bool is_race;
  };
  const auto row = GENERATE(Row{Order::none, 0, 0, 0, 0, true}, Row{Order::none, 0, 0, 0, 16, false},
                            Row{Order::strict, 0, 0, 0, 0, false}, Row{Order::strict, 0, 0, 2, 0, true},
                            Row{Order::per_address, 0, 0, 0, 8, false},
                            Row{Order::per_address, Descriptor::marked, 0, 0, 8, true},
                            Row{Order::none, 0, Transaction::fence, 0, 0, false});
  CAPTURE(row.order, row.traits, row.flags, row.second_poster, row.second_offset);
  Testbed testbed({}, {.check = true});
  Descriptor put = testbed.put(1, Unit::bte, row.order, 0, 16);
  put.traits = row.traits;
  put.transaction.flags = row.flags;
  put.serial = 1;
  testbed.post(put);
  put.transaction.flags = 0;
  put.transaction.remote_offset = row.second_offset;
  put.serial = 2;
  testbed.post(put, row.second_poster);
  const protocol::Judgement judgement = testbed.machine.launch(testbed.job().identity().launch).judge();
  CHECK(judgement.status == (row.is_race ? 66 : 0));
  if (row.is_race) CHECK(judgement.lines.at(0).starts_with("error: overlap:"));
}

TEST_CASE("the recorder joins a transfer's events, and calls one that never ends unfinished") {
  struct Sink : RecordSink {
    void add(const TransferRecord& record, std::optional<uint32_t> /*begun*/) override {
      lines.push_back(
          fmt::format("{} {} {} {}", record.posted, record.landed, record.completed, record.status));
    }
    void add(const Hit& hit) override { lines.push_back(hit.rule); }
    void add(const WaitRecord& /*wait*/) override {}
    void add(const Life& /*life*/) override {}
    void add(const Ending& /*ending*/) override {}
    std::vector<std::string> lines;
  } sink;
  Recorder recorder({}, 2, sink);
  Testbed testbed({"delay 2us nth=1", "delay 3us holds=completion nth=1", "delay 1h nth=2"});
  testbed.job().traffic.events.subscribe(recorder);
  for (int round = 0; round < 2; ++round) {
    testbed.loop.run_for(10us);
    testbed.post(testbed.put(1));
  }
  recorder.close(ModelTime(30us));
  CHECK(sink.lines == std::vector<std::string>{"delay 2us nth=1", "delay 3us holds=completion nth=1",
                                               "10 12 15 ", "delay 1h nth=2", "20 0 30 unfinished"});
}

}  // namespace test
