#include <sys/mman.h>
#include <sys/wait.h>

#include <atomic>
#include <thread>

#include "tests/ugni/rig.hpp"

using namespace test;

namespace {

constexpr size_t page = 65536;

// As libfabric does it: from the base page, the index and the flags alone, with no checksum.
gni_mem_handle_t rebuilt(gni_mem_handle_t handle, bool from_zero) {
  const uint64_t flags = handle.qword2 >> 34 & 0x03;
  return {from_zero ? handle.qword1 >> 52 << 52 : handle.qword1,
          0xFFFFFFF | uint64_t{12} << 28 | flags << 34};
}

}  // namespace

JOB_TEST("registration rounds to pages, overlaps, and leaves the handle alone on failure", .pes = 1) {
  const Rig rig;
  rig.memory[600] = 5;
  Region small = rig.region(&rig.memory[600], 1);
  CHECK(small.handle.qword2 != 0);
  CHECK(small.handle.qword1 != rig.region(&rig.memory[600], 1).handle.qword1);
  CHECK_EQ(small.handle.qword1 << 12 >> 12, address(&rig.memory[512]) >> 12);
  CHECK_EQ(small.handle.qword2 & 0x3'FFFF'FFFF, 1 | uint64_t{12} << 28);
  small.start = address(&rig.memory[512]);
  rig.run(aimed(rig, GNI_POST_FMA_GET, small, 4096));
  CHECK_EQ(rig.memory[88], 5);

  gni_mem_handle_t untouched{1, 2};
  void* hole = map_pages(page);
  OK(munmap(hole, page));
  CHECK_EQ(GNI_MemRegister(rig.nic, address(hole), 8, nullptr, 0, ~0U, &untouched), GNI_RC_INVALID_PARAM);
  CHECK_EQ(GNI_MemRegister(rig.nic, rig.own.start, 0, nullptr, 0, ~0U, &untouched), GNI_RC_INVALID_PARAM);
  CHECK_EQ(GNI_MemRegister(rig.nic, address("constant"), 8, nullptr, 0, ~0U, &untouched),
           GNI_RC_PERMISSION_ERROR);
  CHECK(untouched.qword1 == 1);
  CHECK(untouched.qword2 == 2);
  OK(GNI_MemDeregister(rig.nic, &small.handle));
  CHECK_EQ(GNI_MemDeregister(rig.nic, &small.handle), GNI_RC_INVALID_PARAM);
}

JOB_TEST("any memory is registered in place, and written while its owner only spins") {
  const Rig rig;
  static uint64_t in_data = 0;
  uint64_t on_stack = 0;
  std::vector<uint64_t> on_heap(1);
  FILE* file = tmpfile();
  OK(ftruncate(fileno(file), page));
  void* mappable = nullptr;
  OK(gnisim_mem_map(nullptr, page, &mappable));
  for (void* word : {static_cast<void*>(&in_data), static_cast<void*>(&on_stack),
                     static_cast<void*>(on_heap.data()), map_pages(page, MAP_SHARED),
                     mmap(nullptr, page, PROT_READ | PROT_WRITE, MAP_SHARED, fileno(file), 0), mappable}) {
    const uint32_t flags =
        word == mappable ? GNI_MEM_RELAXED_PI_ORDERING | GNI_MEM_PI_FLUSH : GNI_MEM_STRICT_PI_ORDERING;
    rig.memory[0] = 77;
    rig.run(aimed(rig, GNI_POST_FMA_PUT, gather(rig.region(word, 8, nullptr, flags))[next_rank()]));
    spin_until(*static_cast<uint64_t*>(word), 77);
  }
}

JOB_TEST("descriptors are unique on a node, and a handle can be rebuilt from its bits", .options = "-N 2") {
  Rig rig;
  CHECK(rig.own.handle.qword1 >> 52 != rig.peer.handle.qword1 >> 52);
  rig.peer.handle = rebuilt(rig.peer.handle, false);
  rig.memory[0] = 9;
  rig.run(rig.post(GNI_POST_FMA_PUT, 0, 3));
  spin_until(rig.memory[3], 9);
  auto unsummed = rig.post(GNI_POST_RDMA_PUT);
  unsummed.remote_mem_hndl.qword2 ^=
      gather(rig.own)[next_rank()].handle.qword2 >> 56 == 0 ? uint64_t{1} << 56 : 0;
  unsummed.local_mem_hndl.qword2 ^= uint64_t{1} << 56;
  CHECK_EQ(rig.start(unsummed), GNI_RC_INVALID_PARAM);
  // The handle allows it, but the true bounds are the target's.
  CHECK_EQ(rig.status_of(rig.post(GNI_POST_FMA_PUT, 0, Rig::words)),
           on_aries() ? "AT_BOUNDS_ERR" : "MEM_BOUNDS_ERR");
}

JOB_TEST("a range outside the handle, or a zero handle, is refused at the post") {
  const Rig rig;
  auto beyond = rig.post(GNI_POST_FMA_PUT, 0, Rig::words - 1, 16);
  CHECK_EQ(rig.start(beyond), GNI_RC_INVALID_PARAM);
  auto unregistered = rig.post(GNI_POST_FMA_GET);
  unregistered.local_mem_hndl = {};
  CHECK_EQ(rig.start(unregistered), GNI_RC_INVALID_PARAM);
  CHECK(is_empty(rig.source));
}

JOB_TEST("virtual handles have a chosen index in the node's block, and are addressed from 0",
         .options = "-N 2") {
  const Rig rig;
  gni_mem_handle_t handle{};
  const auto add = [&](uint32_t index) {
    return GNI_MemRegister(rig.nic, rig.own.start, 4096, nullptr, GNI_MEM_USE_VMDH, index, &handle);
  };
  CHECK_EQ(add(0), GNI_RC_INVALID_PARAM);
  barrier();
  OK(GNI_SetMddResources(rig.nic, 16));
  OK(add(5 + rank()));
  barrier();
  OK(GNI_SetMddResources(rig.nic, 16));
  CHECK_EQ(GNI_SetMddResources(rig.nic, 32), GNI_RC_INVALID_STATE);
  CHECK_EQ(add(5 + next_rank()), GNI_RC_ERROR_RESOURCE);
  int is_virtual = 0;
  OK(GNI_MemHndlQueryAttr(&handle, GNI_MEMHNDL_ATTR_VMDH, &is_virtual));
  CHECK(is_virtual == 1);
  CHECK(handle.qword1 >> 52 == 5U + rank());
  gni_mem_handle_t theirs{};
  OK(GNI_RebuildMemHndl(&handle, 5 + next_rank(), &theirs));
  rig.memory[0] = 31;
  rig.run(aimed(rig, GNI_POST_FMA_PUT, {16, rebuilt(theirs, true)}));
  spin_until(rig.memory[2], 31);
  OK(add(-1) | add(-11));
}

JOB_TEST("a reserved region needs no pages until they are attached", .pes = 1) {
  const Rig rig;
  auto* pages = static_cast<uint64_t*>(map_pages(2 * page));
  OK(munmap(pages + page / 8, page));
  OK(GNI_SetMddResources(rig.nic, 4));
  Region reserved = rig.region(pages, 2 * page, nullptr, GNI_MEM_RESERVE_REGION | GNI_MEM_USE_VMDH);
  const char* no_page = on_aries() ? "AT_PF_INV" : "MDD_INV";
  gni_mem_handle_t other{};
  CHECK_EQ(GNI_RebuildMemHndl(&reserved.handle, 1, &other), GNI_RC_INVALID_STATE);
  CHECK_EQ(rig.status_of(aimed(rig, GNI_POST_FMA_PUT, reserved)), no_page);
  OK(GNI_MemRegister(rig.nic, reserved.start, page, nullptr, GNI_MEM_UPDATE_REGION, 0, &reserved.handle));
  rig.memory[0] = 3;
  rig.run(aimed(rig, GNI_POST_RDMA_PUT, reserved));
  CHECK_EQ(pages[0], 3);
  reserved.start += page - 8;
  CHECK_EQ(rig.status_of(aimed(rig, GNI_POST_FMA_PUT, reserved, 16)), no_page);
  CHECK_EQ(pages[page / 8 - 1], 0);
}

JOB_TEST("a region of segments is addressed by offset, and regions can be listed", .pes = 1) {
  const Rig rig;
  std::array<gni_mem_segment_t, 2> segments = {
      {{address(&rig.memory[4096]), 4096}, {address(&rig.memory[1024]), 4096}}};
  Region joined{4088};
  OK(GNI_MemRegisterSegments(rig.nic, segments.data(), 2, nullptr, 0, ~0U, &joined.handle));
  rig.memory[0] = 1;
  rig.memory[1] = 2;
  rig.run(aimed(rig, GNI_POST_FMA_PUT, joined, 16));
  CHECK(rig.memory[4096 + 511] == 1);
  CHECK(rig.memory[1024] == 2);

  Region listed_region;
  uint64_t length = 0;
  OK(GNI_MemQueryHndls(rig.nic, -1, &listed_region.handle, &listed_region.start, &length));
  CHECK(listed_region.start == rig.own.start);
  CHECK(length == Rig::words * 8);
  OK(GNI_MemQueryHndls(rig.nic, -1, &listed_region.handle, &listed_region.start, &length));
  CHECK_EQ(GNI_MemQueryHndls(rig.nic, -1, &listed_region.handle, &listed_region.start, &length),
           GNI_RC_NO_MATCH);
  CHECK_EQ(length, 0);
}

JOB_TEST("a read-only region is a source and never a destination") {
  const Rig rig;
  static const uint64_t constant = 0xC0FFEE;
  const Region own = rig.region(const_cast<uint64_t*>(&constant), 8, nullptr, GNI_MEM_READ_ONLY);
  const Region theirs = gather(own)[next_rank()];
  rig.run(aimed(rig, GNI_POST_FMA_GET, theirs));
  CHECK_EQ(rig.memory[0], constant);
  CHECK_EQ(rig.status_of(aimed(rig, GNI_POST_FMA_PUT, theirs)),
           on_aries() ? "AT_MDD_WR_PERMISSION_ERR" : "WRITE_PERMISSION_ERR");
  auto get = rig.post(GNI_POST_RDMA_GET);
  get.local_addr = own.start;
  get.local_mem_hndl = own.handle;
  CHECK_EQ(rig.start(get), GNI_RC_PERMISSION_ERROR);
}

JOB_TEST("protected pages are still reached, and unmapped ones fail cleanly") {
  const Rig rig;
  auto* pages = static_cast<uint64_t*>(map_pages(page));
  Region own = rig.region(pages, page);
  const Region theirs = gather(own)[next_rank()];
  OK(mprotect(pages, page, PROT_NONE));
  barrier();
  rig.memory[0] = 8;
  rig.run(aimed(rig, GNI_POST_FMA_PUT, theirs));
  barrier();
  OK(mprotect(pages, page, PROT_READ));
  CHECK_EQ(pages[0], 8);
  OK(munmap(pages, page));
  barrier();
  CHECK_EQ(rig.status_of(aimed(rig, GNI_POST_FMA_GET, theirs)), on_aries() ? "AT_PF_INV" : "MDD_INV");
  barrier();
  OK(GNI_MemDeregister(rig.nic, &own.handle));
}

JOB_TEST("once deregistration returns, nothing more lands") {
  for (const bool mappable : {true, false}) {
    Rig rig(0, 64, mappable);
    if (rank() == 0) {
      do {
        rig.memory[0] = rig.memory[4095] = rig.memory[0] + 1;
      } while (rig.status_of(rig.post(GNI_POST_RDMA_PUT, 0, 0, 32768)) == "OKAY");
    } else {
      while (std::atomic_ref(rig.memory[0]).load() < 50) std::this_thread::yield();
      OK(GNI_MemDeregister(rig.nic, &rig.own.handle));
      rig.memory[0] = rig.memory[4095] = 0;
    }
    barrier();
    if (rank() != 0) {
      CHECK(rig.memory[0] == 0);
      CHECK(rig.memory[4095] == 0);
    }
    OK(GNI_CdmDestroy(rig.cdm));
  }
}

JOB_TEST("a handle never reaches what replaces its mappable memory", .pes = 1) {
  const Rig rig;
  void* memory = nullptr;
  OK(gnisim_mem_map(nullptr, page, &memory));
  const Region region = rig.region(memory, page);
  rig.run(aimed(rig, GNI_POST_FMA_PUT, region));
  OK(gnisim_mem_unmap(memory));
  OK(gnisim_mem_map(memory, page, &memory));
  rig.memory[0] = 6;
  CHECK_EQ(rig.status_of(aimed(rig, GNI_POST_FMA_PUT, region)), on_aries() ? "AT_PF_INV" : "MDD_INV");
  CHECK_EQ(*static_cast<uint64_t*>(memory), 0);
}

JOB_TEST("no event or flag tells of a large put whose first part has failed") {
  if (!notices_unmapping()) return;
  constexpr uint64_t bytes = uint64_t{1} << 20;
  const Rig rig;
  auto* pages = static_cast<uint64_t*>(map_pages(2 * bytes));
  const Region target = gather(rig.region(pages, 2 * bytes, rig.arrivals))[next_rank()];
  munmap(pages, bytes / 8);
  barrier();
  const std::vector<char> source(bytes);
  auto put = rig.post(GNI_POST_FMA_PUT_W_SYNCFLAG, 0, 0, bytes);
  put.cq_mode |= GNI_CQMODE_REMOTE_EVENT;
  put.local_addr = address(source.data());
  put.remote_addr = target.start;
  put.remote_mem_hndl = target.handle;
  put.sync_flag_addr = target.start + bytes;
  put.sync_flag_value = 1;
  OK(rig.start(put));
  CHECK(GNI_CQ_GET_STATUS(rig.finish(put)) != 0);
  barrier();
  CHECK_EQ(pages[bytes / 8], 0);
  CHECK(is_empty(rig.arrivals));
}

JOB_TEST("a forked child lacks the registered pages that its domain's mode keeps from it", .pes = 1) {
  const auto page = static_cast<size_t>(getpagesize());
  // A bit for each of the three pages that a child has.
  const auto pages_of_child = [&](void* start) {
    if (fork() == 0) {
      int present = 0;
      for (int index = 0; index < 3; ++index)
        present |= msync(static_cast<char*>(start) + index * page, page, MS_ASYNC) == 0 ? 1 << index : 0;
      _exit(present);
    }
    int status = 0;
    wait(&status);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  };
  void* mappable = nullptr;
  OK(gnisim_mem_map(nullptr, 3 * page, &mappable));
  for (void* memory : {map_pages(3 * page), mappable}) {
    for (const auto& [mode, present] : {std::pair{GNI_CDM_MODE_FORK_NOCOPY, 0},
                                        {GNI_CDM_MODE_FORK_PARTCOPY, 5},
                                        {GNI_CDM_MODE_FORK_FULLCOPY, 7}}) {
      const Domain domain(1, mode);
      Region region = domain.region(static_cast<char*>(memory) + 8, 3 * page - 16);
      CHECK_EQ(pages_of_child(memory), present);
      OK(GNI_MemDeregister(domain.nic, &region.handle));
      CHECK_EQ(pages_of_child(memory), 7);
      OK(GNI_CdmDestroy(domain.cdm));
    }
  }
}
