// PMI, ALPS, udreg, RCA, wlm_detect and the huge-page library.
#include <alps/apInfo.h>
#include <alps/libalpslli.h>
#include <alps/libalpsutil.h>
#include <hugetlbfs.h>
#include <pmi_cray.h>
#include <rca_lib.h>
#include <sys/mman.h>
#include <udreg_pub.h>
#include <wlm_detect.h>

#include "tests/ugni/rig.hpp"

using namespace test;

JOB_TEST("PMI knows the ranks and their nodes, and gathers", .pes = 5, .options = "-N 2") {
  int spawned = 1;
  int all = 0;
  int own = 0;
  int command = -1;
  CHECK_EQ(PMI2_Initialized(), 0);
  OK(PMI2_Init(&spawned, &all, &own, &command));
  CHECK(spawned == 0);
  CHECK(all == 5);
  CHECK(own == static_cast<int>(listed("ALPS_APP_PE")));
  CHECK(command == 0);
  CHECK(PMI2_Initialized() != 0);
  int here = 0;
  int node = 0;
  int* nodes = nullptr;
  std::array<int, 2> neighbours{};
  std::array<int, 2> gathered{};
  OK(PMI_Get_numpes_on_smp(&here) | PMI_Get_nid(own, &node) |
     PMI_Get_nidlist_ptr(reinterpret_cast<void**>(&nodes)));
  OK(PMI_Get_pes_on_smp(neighbours.data(), 2) | PMI_Allgather_on_smp(&own, gathered.data(), sizeof own));
  CHECK(here == (own < 4 ? 2 : 1));
  CHECK(neighbours == gathered);
  CHECK(neighbours[0] == own / 2 * 2);
  CHECK(nodes[own] == node);
  CHECK(nodes[0] == nodes[1]);
  CHECK(nodes[1] != nodes[2]);
  std::array<int, 5> lengths = {0, 1, 2, 3, 4};
  std::string packed(10, ' ');
  OK(PMI_Allgatherv(std::string(own, static_cast<char>('a' + own)).data(), own, packed.data(),
                    lengths.data()));
  CHECK_EQ(packed, "bccdddeeee");
  OK(PMI_Bcast(&node, sizeof node));
  CHECK_EQ(node, nodes[0]);

  std::array<char, 64> text{};
  int length = 0;
  OK(PMI2_Info_GetJobAttr("PMI_process_mapping", text.data(), text.size(), &length));
  CHECK_EQ(std::string(text.data()), "(vector,(0,2,2),(2,1,1))");
  OK(PMI2_KVS_Put(("key" + std::to_string(own)).c_str(), std::to_string(own * 11).c_str()));
  OK(PMI2_KVS_Fence());
  OK(PMI2_KVS_Get(nullptr, PMI2_ID_NULL, "key3", text.data(), text.size(), &length));
  CHECK(std::string(text.data()) == "33");
  CHECK(length == 2);
  CHECK(PMI2_KVS_Get(nullptr, 0, "absent", text.data(), text.size(), &length) != PMI2_SUCCESS);
  OK(PMI2_Job_GetId(text.data(), text.size()));
  CHECK_EQ(std::string(text.data()), "kvs_" + std::to_string(listed("ALPS_APP_ID")));
  OK(PMI2_Finalize());
}

JOB_TEST("PMI_Abort ends the whole job with its code", .pes = 3, .status = 255,
         .says = "PE 1: aborts the job with status 255: no more") {
  if (rank() == 1) PMI_Abort(-1, "no more");
  sleep_ms(60'000);
}

JOB_TEST("a PE that exits 0 ends the job once another waits for it", .status = 1,
         .says = "PE 0: PMI_Barrier waits for PE 1, which has ended") {
  if (rank() == 0) barrier();
}

JOB_TEST("ALPS gives the credentials and the placement without PMI", .pes = 3, .options = "-N 2") {
  const auto ask = [](int request, void* body) {
    int status = 0;
    size_t count = 0;
    OK(alps_app_lli_lock());
    alps_app_lli_put_request(request, nullptr, 0);
    alps_app_lli_get_response(&status, &count);
    if (status == ALPS_APP_LLI_ALPS_STAT_OK) OK(alps_app_lli_get_response_bytes(body, count));
    OK(alps_app_lli_unlock());
    OK(alps_app_lli_unlock());
    return status;
  };
  uint64_t id = 0;
  std::array<alpsAppLLIGni_t, 2> body{};
  OK(ask(ALPS_APP_LLI_ALPS_REQ_APID, &id) | ask(ALPS_APP_LLI_ALPS_REQ_GNI, body.data()));
  CHECK(ask(99, nullptr) != ALPS_APP_LLI_ALPS_STAT_OK);
  CHECK(id == listed("ALPS_APP_ID"));
  CHECK(body[0].count == 2);
  const alpsAppGni_t& first = body[0].u.first;
  CHECK(static_cast<uint32_t>(first.cookie) == listed("PMI_GNI_COOKIE"));
  CHECK(static_cast<uint32_t>(first.ptag) == listed("PMI_GNI_PTAG"));
  alpsAppLayout_t layout{};
  int* placement = nullptr;
  int* totals = nullptr;
  CHECK_EQ(alps_get_placement_info(id, &layout, &placement, nullptr, nullptr, nullptr, nullptr, nullptr,
                                   &totals, nullptr, nullptr),
           1);
  CHECK(layout.firstPe == rank() / 2 * 2);
  CHECK(layout.numPesHere == (rank() < 2 ? 2 : 1));
  CHECK(layout.numCmds == 1);
  CHECK(totals[0] == 3);
  CHECK(placement[rank()] == first.local_addr);
  free(placement);
  free(totals);
  CHECK_EQ(std::string(wlm_detect_get_default()), "ALPS");
}

JOB_TEST("RCA places nodes on the chip's topology", .pes = 1) {
  rca_mesh_coord_t place{};
  rca_mesh_coord_t most{};
  OK(rca_get_meshcoord(1000, &place) | rca_get_max_dimension(&most));
  if (on_aries()) {
    CHECK(place.mesh_x == 2);
    CHECK(place.mesh_y == 3);
    CHECK(place.mesh_z == 10);
  } else {
    CHECK(place.mesh_x == 1);
    CHECK(place.mesh_y == 4);
    CHECK(place.mesh_z == 20);
  }
  CHECK(most.mesh_z == (on_aries() ? 15 : 23));
  CHECK(rca_get_meshcoord(-1, &place) == -1);
}

JOB_TEST("udreg caches, evicts the longest idle, and never returns unmapped memory", .pes = 1) {
  static int live = 0;
  udreg_cache_attr_t attributes{"test", 2, UDREG_CC_MODE_USE_LAZY_DEREG | UDREG_CC_MODE_USE_KERNEL_CACHE};
  attributes.device_reg_func = [](void* start, uint64_t, void*) { return ++live, start; };
  attributes.device_dereg_func = [](void*, void*) { return --live, 0U; };
  udreg_cache_handle_t cache = nullptr;
  CHECK_EQ(UDREG_CacheAccess("test", &cache), UDREG_RC_NO_MATCH);
  OK(UDREG_CacheCreate(&attributes));
  OK(UDREG_CacheAccess("test", &cache));
  constexpr size_t page = 65536;
  auto* pages = static_cast<char*>(map_pages(3 * page));
  std::array<udreg_entry_t*, 3> entries{};
  const auto take = [&](size_t index, size_t offset) {
    return UDREG_Register(cache, pages + offset, 100, &entries[index]);
  };
  const auto count = [&](udreg_stat_t which) {
    uint64_t value = 0;
    OK(UDREG_GetStat(cache, which, &value));
    return value;
  };
  OK(take(0, 0));
  OK(take(1, 200));
  CHECK(entries[0] == entries[1]);
  CHECK(entries[0]->device_data == pages);
  CHECK(count(UDREG_STAT_CACHE_HIT) == 1);
  OK(take(1, page));
  CHECK(take(2, 2 * page) == UDREG_RC_NO_SPACE);
  CHECK(UDREG_Evict(cache) == UDREG_RC_NO_MATCH);
  OK(UDREG_Unregister(cache, entries[0]) | UDREG_DecrRefcount(cache, entries[0]) |
     UDREG_Unregister(cache, entries[1]));
  CHECK_EQ(live, 2);
  OK(take(2, 2 * page));
  CHECK(live == 2);
  CHECK(count(UDREG_STAT_CACHE_EVICTED) == 1);
  OK(munmap(pages + page, page));
  OK(take(1, page));
  CHECK_EQ(count(UDREG_STAT_CACHE_HIT), 1);
  OK(UDREG_Unregister(cache, entries[1]));
  OK(take(0, 0) | UDREG_Unregister(cache, entries[0]));
  CHECK(mmap(pages, page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == pages);
  OK(take(0, 0));
  if (notices_unmapping()) CHECK_EQ(count(UDREG_STAT_CACHE_HIT), 1);
  OK(UDREG_CacheRelease(cache));
  OK(UDREG_CacheDestroy(cache));
  CHECK_EQ(live, 0);
}

JOB_TEST("huge pages are aligned, can be reached by peers, and can come and go",
         .variables = "HUGETLB_DEFAULT_PAGE_SIZE=16M") {
  const Rig rig;
  CHECK_EQ(gethugepagesize(), 16 << 20);
  for (uint64_t round = 1; round < 80; ++round) {
    auto* pages = static_cast<uint64_t*>(get_hugepage_region(100, GHR_DEFAULT));
    CHECK(pages != nullptr);
    CHECK(address(pages) % (16 << 20) == 0);
    CHECK(pages[0] == 0);
    Region own = rig.region(pages, 8);
    const Region theirs = gather(own)[next_rank()];
    auto put = rig.post(GNI_POST_FMA_PUT);
    put.remote_addr = theirs.start;
    put.remote_mem_hndl = theirs.handle;
    rig.memory[0] = round;
    rig.run(put);
    spin_until(pages[0], round);
    OK(GNI_MemDeregister(rig.nic, &own.handle));
    free_hugepage_region(pages);
  }
  unsetenv("HUGETLB_DEFAULT_PAGE_SIZE");
  CHECK_EQ(gethugepagesize(), 8 << 20);
  auto* unsized = static_cast<char*>(
      mmap(nullptr, 1 << 30, PROT_READ | PROT_WRITE, MAP_SHARED, hugetlbfs_unlinked_fd(), 0));
  CHECK(unsized != MAP_FAILED);
  CHECK(unsized[(1 << 30) - 1] == 0);
}
