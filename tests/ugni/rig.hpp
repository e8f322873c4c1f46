// A working uGNI set-up on every PE, which a test then uses or spoils.
#pragma once

#include <gnisim.h>

#include <array>
#include <cstring>

#include "tests/support/job_test.hpp"

namespace test {

// What a queue holds, however few entries are asked for.
inline constexpr size_t least_entries = 512;

inline uint64_t address(const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); }

// Entry `which` of a list such as PMI_GNI_PTAG.
uint32_t listed(const char* variable, int which = 0);

struct Region {
  uint64_t start = 0;
  gni_mem_handle_t handle{};
};

struct Domain {
  explicit Domain(uint32_t instance, uint32_t modes = 0, int credential = 0);

  gni_cq_handle_t queue(uint32_t entries = 64, uint32_t mode = GNI_CQ_BLOCKING) const;
  gni_ep_handle_t endpoint(gni_cq_handle_t source, uint32_t node, uint32_t instance) const;
  Region region(void* start, uint64_t length, gni_cq_handle_t events = nullptr, uint32_t flags = 0) const;

  gni_cdm_handle_t cdm = nullptr;
  gni_nic_handle_t nic = nullptr;
  uint32_t node = 0;
};

// Each PE's domain has its rank as instance id, and an endpoint to the next PE.
struct Rig : Domain {
  static constexpr size_t words = 8192;

  explicit Rig(uint32_t modes = 0, uint32_t entries = 64, bool mappable = false);
  Rig(const Rig&) = delete;
  // Nobody leaves while a peer may still need its memory.
  ~Rig() { barrier(); }

  // Between word `local_word` here and word `remote_word` of the next PE. All that the type does not need is
  // garbage.
  gni_post_descriptor_t post(gni_post_type_t type, size_t local_word = 0, size_t remote_word = 0,
                             uint64_t length = 8) const;
  gni_return_t start(gni_post_descriptor_t& descriptor) const;
  // Gives the entry, whatever its status.
  gni_cq_entry_t finish(gni_post_descriptor_t& descriptor) const;
  gni_cq_entry_t run(gni_post_descriptor_t descriptor) const;
  // The name of the status that the post ends with.
  std::string status_of(const gni_post_descriptor_t& descriptor) const;

  gni_cq_handle_t source;
  gni_cq_handle_t arrivals;
  uint64_t* memory = nullptr;
  Region own;
  Region peer;
  uint32_t peer_node = 0;
  gni_ep_handle_t ep = nullptr;
};

// A post to the start of that region.
gni_post_descriptor_t aimed(const Rig& rig, gni_post_type_t type, const Region& region, uint64_t length = 8);
gni_cq_entry_t wait_event(gni_cq_handle_t queue, gni_return_t expected = GNI_RC_SUCCESS);
bool is_empty(gni_cq_handle_t queue);
std::string text_of(gni_cq_entry_t entry);
void* map_pages(size_t bytes, int flags = 0);

}  // namespace test
