#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include <algorithm>
#include <numeric>

#include "nic_sim/engine/mover.hpp"
#include "nic_sim/state/shared_memory.hpp"
#include "tests/support/catch.hpp"

using namespace gnisim;

namespace {

// In the order of the stores, for a put of ones. The target is as fast as can be: it takes and clears its
// mailbox after every instruction of the put.
template <class Put>
std::vector<size_t> bytes_stored_by(Put put, std::span<uint8_t> mailbox) {
  const pid_t child = fork();
  if (child == 0) {
    ptrace(PTRACE_TRACEME, 0, nullptr, nullptr);
    kill(getpid(), SIGSTOP);
    put();
    _exit(0);
  }
  std::vector<size_t> stored;
  for (int status = 0; waitpid(child, &status, 0) == child && WIFSTOPPED(status);
       ptrace(PTRACE_SINGLESTEP, child, nullptr, nullptr)) {
    for (auto* found = mailbox.data();
         (found = static_cast<uint8_t*>(std::memchr(found, 1, mailbox.data() + mailbox.size() - found))) !=
         nullptr;
         *found = 0)
      stored.push_back(found - mailbox.data());
  }
  return stored;
}

std::vector<size_t> run_of(size_t start, size_t bytes) {
  std::vector<size_t> run(bytes);
  std::iota(run.begin(), run.end(), start);
  return run;
}

}  // namespace

TEST_CASE("a put stores each byte once, in rising order, whatever its size and alignment", "[unsanitized]") {
  constexpr size_t room = 1024;
  const Mapping shared(create_shared_memory("test", room).get(), room);
  const std::span mailbox(reinterpret_cast<uint8_t*>(shared.data()), room);
  std::vector<uint8_t> source(room, 1);
  for (const size_t start : {0, 1, 8, 20}) {
    for (const size_t bytes : {1, 2, 3, 7, 12, 16, 24, 32, 33, 64, 100, 128, 255, 300, 700}) {
      const auto put = [&] {
        engine::move_directly(true, reinterpret_cast<std::byte*>(source.data()), shared.data() + start,
                              bytes);
      };
      CHECK(bytes_stored_by(put, mailbox) == run_of(start, bytes));
    }
  }
}

TEST_CASE("a long put that may land in any order has its last page last", "[unsanitized]") {
  constexpr size_t room = 2 * engine::bulk_bytes_min;
  constexpr size_t bytes = engine::bulk_bytes_min + 77;
  constexpr size_t page = 4096;
  const Mapping shared(create_shared_memory("test", 2 * room).get(), 2 * room);
  const std::span mailbox(reinterpret_cast<uint8_t*>(shared.data()), room);
  const std::span sources(mailbox.data() + room, room);
  std::fill(sources.begin(), sources.end(), 1);
  const auto [start, source] = GENERATE(table<size_t, size_t>({{0, 0}, {20, 84}, {20, 3}}));
  const auto put = [&, to = start, from = room + source] {
    engine::move_directly(true, shared.data() + from, shared.data() + to, bytes, Order::none);
  };
  std::vector<size_t> stored = bytes_stored_by(put, mailbox);
  REQUIRE(stored.size() == bytes);
  std::sort(stored.begin(), stored.end() - page);
  CHECK(stored == run_of(start, bytes));
  std::iota(sources.begin(), sources.end(), 0);
  put();
  CHECK(std::memcmp(shared.data() + start, shared.data() + room + source, bytes) == 0);
}
