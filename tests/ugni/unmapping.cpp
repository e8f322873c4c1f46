// What becomes of a handle when its private memory is unmapped.
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "tests/ugni/rig.hpp"

using namespace test;

namespace {

constexpr size_t page = 65536;
constexpr int read_write = PROT_READ | PROT_WRITE;

// Each of these puts other memory in place of the page at `start`.
using Replacement = void (*)(void* start);

void map_at(void* start, int placing) {
  CHECK(mmap(start, page, read_write, MAP_PRIVATE | MAP_ANONYMOUS | placing, -1, 0) == start);
}
void map_over(void* start) { map_at(start, MAP_FIXED); }
void unmap(void* start) {
  OK(munmap(start, page));
  map_at(start, MAP_FIXED_NOREPLACE);
}
void move_away(void* start) {
  CHECK(mremap(start, page, page, MREMAP_MAYMOVE | MREMAP_FIXED, map_pages(page)) != MAP_FAILED);
  map_at(start, MAP_FIXED_NOREPLACE);
}
void move_over(void* start) {
  CHECK(mremap(map_pages(page), page, page, MREMAP_MAYMOVE | MREMAP_FIXED, start) == start);
}
void move_pages_only(void* start) {
  CHECK(mremap(start, page, page, MREMAP_MAYMOVE | MREMAP_DONTUNMAP, nullptr) != MAP_FAILED);
}
void attach_over(void* start) {
  const int segment = shmget(IPC_PRIVATE, page, 0600);
  const void* attached = shmat(segment, start, SHM_REMAP);
  OK(shmctl(segment, IPC_RMID, nullptr));
  CHECK(attached == start);
}
void detach(void* start) {
  OK(shmdt(start));
  map_at(start, MAP_FIXED_NOREPLACE);
}

// The segment is then in two pieces, both of which go.
void detach_in_pieces(void* start) {
  const auto hole = static_cast<size_t>(getpagesize());
  CHECK(mmap(static_cast<char*>(start) + hole, hole, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
             0) != MAP_FAILED);
  OK(shmdt(start));
  // The library does not see this call.
  CHECK(syscall(SYS_mmap, start, page, read_write, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != -1);
}

void check_stale_handles(std::initializer_list<Replacement> replacements) {
  const Rig rig;
  rig.memory[0] = 6;
  for (int round = 0; round < 10; ++round) {
    for (const Replacement replace : replacements) {
      auto* pages = static_cast<uint64_t*>(map_pages(2 * page));
      if (replace == detach || replace == detach_in_pieces) attach_over(pages);
      Region own = rig.region(pages, 2 * page);
      Region theirs = gather(own)[next_rank()];
      rig.run(aimed(rig, GNI_POST_FMA_PUT, theirs));
      barrier();
      replace(pages);
      barrier();
      for (const size_t step : {page - 8, size_t{8}}) {
        CHECK_EQ(rig.status_of(aimed(rig, GNI_POST_FMA_PUT, theirs)), on_aries() ? "AT_PF_INV" : "MDD_INV");
        theirs.start += step;
      }
      rig.run(aimed(rig, GNI_POST_FMA_PUT, theirs));
      barrier();
      CHECK_EQ(pages[0], 0);
      CHECK_EQ(pages[page / 8], 6);
      OK(GNI_MemDeregister(rig.nic, &own.handle));
    }
  }
}

void check_reuse_among_threads() {
  const Rig rig;
  const auto churn = [&](uint32_t instance) {
    const Domain own(instance);
    gni_cq_handle_t queue = own.queue();
    gni_ep_handle_t endpoint = own.endpoint(queue, own.node, instance);
    for (int round = 0; round < 300; ++round) {
      void* pages = map_pages(page);
      Region region = own.region(pages, page);
      auto put = aimed(rig, GNI_POST_FMA_PUT, region);
      OK(GNI_PostFma(endpoint, &put));
      gni_post_descriptor_t* completed = nullptr;
      OK(GNI_GetCompleted(queue, wait_event(queue), &completed));
      OK(GNI_MemDeregister(own.nic, &region.handle));
      munmap(pages, page);
    }
  };
  std::vector<std::jthread> threads;
  for (uint32_t instance = 100; instance < 104; ++instance) threads.emplace_back(churn, instance);
}

// As Docker does by default.
void forbid_userfaultfd() { forbid_system_calls(SYS_userfaultfd, SYS_userfaultfd); }

}  // namespace

JOB_TEST("a handle never reaches what replaces its private memory, and keeps the rest") {
  if (notices_unmapping()) check_stale_handles({unmap, map_over, move_away, move_over});
}

JOB_TEST("a handle never reaches what replaces its memory in a way that the kernel does not report",
         .spans_hosts = false) {
  check_stale_handles({detach, detach_in_pieces, attach_over, move_pages_only});
}

JOB_TEST("a handle never reaches what replaces its memory where userfaultfd is forbidden",
         .spans_hosts = false) {
  forbid_userfaultfd();
  check_stale_handles(
      {unmap, map_over, move_away, move_over, detach, detach_in_pieces, attach_over, move_pages_only});
}

JOB_TEST("a handle outlasts calls that fail or leave its pages, where userfaultfd is forbidden", .pes = 1) {
  forbid_userfaultfd();
  const Rig rig;
  auto* pages = static_cast<char*>(map_pages(3 * page));
  Region region = rig.region(pages, 3 * page);
  CHECK(munmap(pages + 1, page) == -1);
  CHECK(errno == EINVAL);
  CHECK(mmap(pages, page, read_write, MAP_PRIVATE | MAP_FIXED, -1, 0) == MAP_FAILED);
  CHECK(errno == EBADF);
  CHECK(shmdt(pages) == -1);
  CHECK(errno == EINVAL);
  if (fork() == 0) _exit(munmap(pages, page));
  int status = -1;
  CHECK(wait(&status) > 0);
  CHECK(status == 0);
  // The size counts in whole pages.
  CHECK(mremap(pages, 3 * page, page - 1, 0) == pages);
  CHECK(mremap(pages, page, 2 * page, 0) == pages);
  rig.memory[0] = 6;
  region.start += page - 8;
  rig.run(aimed(rig, GNI_POST_FMA_PUT, region));
  CHECK_EQ(pages[page - 8], 6);
  region.start += 8;
  CHECK_EQ(rig.status_of(aimed(rig, GNI_POST_FMA_PUT, region)), on_aries() ? "AT_PF_INV" : "MDD_INV");
}

JOB_TEST("a handle fails once other memory is mapped over its mappable memory", .pes = 1) {
  const Rig rig;
  void* memory = nullptr;
  OK(gnisim_mem_map(nullptr, page, &memory));
  const Region old = rig.region(memory, page);
  map_over(memory);
  CHECK_EQ(rig.status_of(aimed(rig, GNI_POST_FMA_PUT, old)), on_aries() ? "AT_PF_INV" : "MDD_INV");
  rig.memory[0] = 6;
  rig.run(aimed(rig, GNI_POST_FMA_PUT, rig.region(memory, page)));
  CHECK_EQ(*static_cast<uint64_t*>(memory), 6);
}

JOB_TEST("a signal handler may unmap registered memory in the middle of any call", .pes = 1) {
  static std::atomic<void*> doomed;
  forbid_userfaultfd();
  const Rig rig;
  std::signal(SIGALRM, [](int /*signal*/) {
    if (void* start = doomed.exchange(nullptr)) shmdt(start);
  });
  for (int round = 0; round < 20; ++round) {
    void* pages = map_pages(page);
    attach_over(pages);
    const Region region = rig.region(pages, page);
    doomed = pages;
    const itimerval soon{{}, {0, 100 + 10 * round}};
    OK(setitimer(ITIMER_REAL, &soon, nullptr));
    while (doomed != nullptr) {
      Region other = rig.region(rig.memory, page);
      rig.run(aimed(rig, GNI_POST_FMA_PUT, other));
      OK(GNI_MemDeregister(rig.nic, &other.handle));
    }
    CHECK_EQ(rig.status_of(aimed(rig, GNI_POST_FMA_PUT, region)), on_aries() ? "AT_PF_INV" : "MDD_INV");
  }
}

JOB_TEST("a mapping of which a part is registered can still be moved whole", .pes = 1) {
  const Rig rig;
  auto* pages = static_cast<char*>(map_pages(3 * page));
  rig.region(pages + page, page);
  CHECK(mremap(pages, 3 * page, 300 * page, MREMAP_MAYMOVE) != MAP_FAILED);
}

JOB_TEST("a thread may register addresses that another thread is still unmapping", .pes = 1) {
  check_reuse_among_threads();
}

JOB_TEST("a thread may register such addresses where userfaultfd is forbidden", .pes = 1) {
  forbid_userfaultfd();
  check_reuse_among_threads();
}
