// The contiguous runs of a one-sided call, in whichever form the program has described them.
#pragma once

#include <vector>

#include "errors.hpp"
#include "ugni/conduit/post.hpp"

namespace gnisim::bgml {

struct Run {
  std::byte* local;
  uint64_t remote;
  size_t bytes;
};

// None is empty. The functions end the job if the description is wrong.
struct Runs {
  static Runs contiguous(const char* call, Direction direction, const void* src, const void* dst,
                         size_t bytes);
  static Runs strided(const char* call, Direction direction, void* src, const int* src_strides, void* dst,
                      const int* dst_strides, const int* counts, int levels);
  static Runs listed(const char* call, Direction direction, unsigned count, const BGML_giov_t* vectors);

  uint64_t bytes() const;
  // The remote addresses that the program has given, which a cb_map may change.
  std::vector<uint64_t> anchors() const;
  void move_anchors(const std::vector<uint64_t>& mapped);

  std::vector<Run> all;
  // Each run has a remote address of its own. Else they lie relative to the first.
  bool is_listed = false;
};

}  // namespace gnisim::bgml
