// DMAPP running on every PE for the length of a test.
#pragma once

#include <dmapp.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "tests/support/job_test.hpp"

namespace test {

dmapp_rma_attrs_ext_t default_attributes();

struct Rig : dmapp_jobinfo_t {
  static constexpr size_t words = 16384;

  explicit Rig(dmapp_rma_attrs_ext_t attributes = default_attributes());
  Rig(const Rig&) = delete;
  ~Rig() { OK(dmapp_finalize()); }

  // Created and exported.
  static dmapp_c_pset_handle_t pset(uint64_t identifier, uint32_t count, uint32_t base = 0,
                                    uint32_t stride = 1);

  dmapp_return_t put(size_t word, uint64_t value) {
    return dmapp_put(&heap[word], &sheap_seg, next, &value, 1, DMAPP_QW);
  }
  uint64_t get(size_t word, dmapp_pe_t from);

  // Zeroed on all PEs.
  uint64_t* heap;
  dmapp_pe_t next;
};

// Memory that all PEs have, of one of the four kinds, and how each PE's is addressed.
struct Target {
  enum Kind { heap, data, allocated, stack };
  static constexpr size_t bytes = 65536;
  using Storage = std::array<uint64_t, bytes / 8>;

  Target(Rig& rig, Kind kind, Storage& on_stack);

  template <class Element = uint64_t>
  Element* at(dmapp_pe_t pe) const {
    return static_cast<Element*>(starts[pe]);
  }

  void* own = nullptr;
  bool is_symmetric = false;
  std::vector<void*> starts;
  std::vector<dmapp_seg_desc_t> segments;
  std::vector<uint64_t> storage;
};

inline constexpr std::array all_kinds = {Target::heap, Target::data, Target::allocated, Target::stack};

}  // namespace test
