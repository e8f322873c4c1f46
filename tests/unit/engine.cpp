#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include <numeric>

#include "nic_sim/engine/mover.hpp"
#include "nic_sim/state/shared_memory.hpp"
#include "tests/support/catch.hpp"

using namespace gnisim;

// The target is as fast as can be: it takes and clears its mailbox after every instruction of the put.
TEST_CASE("a put stores each byte once, in rising order, whatever its size and alignment", "[unsanitized]") {
  constexpr size_t room = 1024;
  const Mapping shared(create_shared_memory("test", room).get(), room);
  const std::span mailbox(reinterpret_cast<uint8_t*>(shared.data()), room);
  std::vector<uint8_t> source(room, 1);
  for (const size_t start : {0, 1, 8, 20}) {
    for (const size_t bytes : {1, 2, 3, 7, 12, 16, 24, 32, 33, 64, 100, 128, 255, 300, 700}) {
      const pid_t child = fork();
      if (child == 0) {
        ptrace(PTRACE_TRACEME, 0, nullptr, nullptr);
        kill(getpid(), SIGSTOP);
        engine::move_directly(true, reinterpret_cast<std::byte*>(source.data()), shared.data() + start,
                              bytes);
        _exit(0);
      }
      std::vector<size_t> stored;
      for (int status = 0; waitpid(child, &status, 0) == child && WIFSTOPPED(status);
           ptrace(PTRACE_SINGLESTEP, child, nullptr, nullptr)) {
        for (size_t index = 0; index < room; ++index) {
          if (std::exchange(mailbox[index], 0) != 0) stored.push_back(index);
        }
      }
      std::vector<size_t> expected(bytes);
      std::iota(expected.begin(), expected.end(), start);
      CHECK(stored == expected);
    }
  }
}
