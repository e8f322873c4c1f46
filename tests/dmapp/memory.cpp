// Static data and the heap as mappable memory, and what a fork makes of them.
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <random>
#include <utility>

#include "tests/dmapp/rig.hpp"

using namespace test;

namespace {

constexpr size_t largest_page = 65536;
uint64_t initialised = 5;
alignas(largest_page) std::array<uint64_t, 3 * largest_page / 8> zeroed;

void put_static(Rig& rig, uint64_t* word, uint64_t value) {
  OK(dmapp_put(word, &rig.data_seg, rig.next, &value, 1, DMAPP_QW));
}

int status_of(pid_t child) {
  int status = -1;
  CHECK_EQ(waitpid(child, &status, 0), child);
  return status;
}

}  // namespace

JOB_TEST("a forked child has its own copy of static data and of the heap, as they were at the fork") {
  Rig rig;
  put_static(rig, &zeroed[1], 7);
  OK(rig.put(0, 8));
  barrier();
  std::array<int, 2> go{};
  OK(pipe(go.data()));
  const pid_t child = fork();
  if (child == 0) {
    char byte = 0;
    CHECK_EQ(read(go[0], &byte, 1), 1);
    CHECK_EQ(initialised, 5);
    CHECK_EQ(zeroed[1], 7);
    CHECK_EQ(rig.heap[0], 8);
    zeroed[2] = rig.heap[1] = 1;
    const pid_t grandchild = fork();
    if (grandchild == 0) _exit(static_cast<int>(zeroed[2]++ - rig.heap[1]++));
    CHECK_EQ(status_of(grandchild), 0);
    _exit(static_cast<int>(zeroed[2] - 1));
  }
  barrier();
  initialised = 6;
  put_static(rig, &zeroed[1], 70);
  OK(rig.put(0, 80));
  barrier();
  CHECK_EQ(write(go[1], "", 1), 1);
  CHECK_EQ(status_of(child), 0);
  CHECK_EQ(zeroed[1] + rig.heap[0], 150);
  CHECK_EQ(zeroed[2] + rig.heap[1], 0);
}

JOB_TEST("what the program maps over its static data is what a registration and a child get") {
  Rig rig;
  auto* words = static_cast<uint64_t*>(mmap(zeroed.data(), largest_page, PROT_READ | PROT_WRITE,
                                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0));
  dmapp_seg_desc_t own;
  OK(dmapp_mem_register(words, 2 * largest_page, &own));
  dmapp_seg_desc_t theirs = gather(own)[rig.next];
  std::array<uint64_t, 2> values = {3, 4};
  OK(dmapp_put(static_cast<uint64_t*>(theirs.addr) + largest_page / 8 - 1, &theirs, rig.next, values.data(),
               2, DMAPP_QW));
  barrier();
  const auto sum = [&] {
    return static_cast<int>(10 * words[largest_page / 8 - 1] + words[largest_page / 8]);
  };
  CHECK_EQ(sum(), 34);
  const pid_t child = fork();
  if (child == 0) _exit(sum());
  CHECK_EQ(status_of(child), 34 << 8);
}

JOB_TEST("blocks of the heap never overlap, and freeing them all gives the room back", .pes = 1,
         .variables = "XT_SYMMETRIC_HEAP_SIZE=4M") {
  OK(dmapp_init(nullptr, nullptr));
  std::mt19937 random(5);  // NOLINT(cert-msc32-c,cert-msc51-cpp): a test must repeat
  std::array<std::pair<char*, size_t>, 64> blocks{};
  for (int round = 0; round < 3000; ++round) {
    const size_t which = random() % blocks.size();
    auto& [block, bytes] = blocks[which];
    const size_t wanted = random() % 4 == 0 ? 0 : random() % (size_t{2} << random() % 14);
    block = static_cast<char*>(dmapp_sheap_realloc(block, wanted));
    const size_t kept = std::min(std::exchange(bytes, wanted), wanted);
    CHECK_EQ(reinterpret_cast<uintptr_t>(block) % 16, 0);
    CHECK_EQ(std::count(block, block + kept, which), kept);
    std::fill_n(block, bytes, which);
  }
  for (const auto& [block, bytes] : blocks) dmapp_sheap_free(block);
  CHECK(dmapp_sheap_malloc(4 << 20) != nullptr);
  OK(dmapp_finalize());
}
