// Each PE puts many large blocks to the next, from heap and private memory in turn, and checks all that it
// gets. With an argument, neither it nor its daemon may lend pages to a socket, as in some containers.
#include <dmapp.h>
#include <sys/syscall.h>

#include <array>
#include <cstring>
#include <numeric>

#include "tests/support/job_test.hpp"

namespace {

// The answers fill PE 0's socket, and its own put must still get through.
void fetch_until_told(dmapp_jobinfo_t& job, char* source, char* destination, size_t bytes) {
  static volatile uint64_t is_told = 0;
  if (job.pe == 1) {
    std::array<dmapp_syncid_handle_t, 2> gets{};
    OK(dmapp_get_nb(destination, source, &job.sheap_seg, 0, bytes, DMAPP_BYTE, gets.data()));
    for (size_t turn = 1, last = SIZE_MAX; turn <= last; ++turn) {
      if (is_told != 0) last = turn;
      if (turn != last)
        OK(dmapp_get_nb(destination, source, &job.sheap_seg, 0, bytes, DMAPP_BYTE, &gets[turn % 2]));
      OK(dmapp_syncid_wait(&gets[1 - turn % 2]));
    }
  } else if (job.pe == 0) {
    uint64_t yes = 1;
    test::sleep_ms(50);
    OK(dmapp_put(const_cast<uint64_t*>(&is_told), &job.data_seg, 1, &yes, 1, DMAPP_QW));
  }
}

}  // namespace

int main(int count, char** /*arguments*/) {
  constexpr size_t blocks = 24;
  constexpr size_t block_bytes = 700'001;
  constexpr size_t bytes = blocks * block_bytes;
  if (count > 1) test::forbid_system_calls(SYS_vmsplice, SYS_splice);
  dmapp_jobinfo_t job;
  OK(dmapp_init(nullptr, nullptr) | dmapp_get_jobinfo(&job));
  auto* target = static_cast<char*>(dmapp_sheap_malloc(bytes));
  auto* on_heap = static_cast<char*>(dmapp_sheap_malloc(bytes));
  std::vector<uint32_t> numbers(bytes / sizeof(uint32_t));
  auto* in_private = reinterpret_cast<char*>(numbers.data());
  for (uint32_t round = 0; round < 2; ++round) {
    std::iota(numbers.begin(), numbers.end(), round * numbers.size());
    std::memcpy(on_heap, in_private, bytes);
    for (size_t block = 0; block < blocks; ++block) {
      const size_t at = block * block_bytes;
      OK(dmapp_put_nbi(target + at, &job.sheap_seg, (job.pe + 1) % job.npes,
                       (block % 2 == round ? on_heap : in_private) + at, block_bytes, DMAPP_BYTE));
    }
    OK(dmapp_gsync_wait());
    std::memset(on_heap, 0, bytes);
    test::barrier();
    CHECK(std::memcmp(target, in_private, bytes) == 0);
    test::barrier();
  }
  fetch_until_told(job, target, on_heap, bytes);
  return dmapp_finalize();
}
