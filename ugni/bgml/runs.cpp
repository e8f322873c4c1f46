#include "runs.hpp"

#include <numeric>

namespace gnisim::bgml {
namespace {

// A remote address of 0 may be an offset for a cb_map, so it is checked later.
void add_run(const char* call, Runs& runs, Direction direction, uint64_t src, uint64_t dst, size_t bytes) {
  const bool is_put = direction == Direction::put;
  auto* local = reinterpret_cast<std::byte*>(is_put ? src : dst);
  require_pointer(call, is_put ? "the source" : "the destination", local, bytes);
  if (bytes != 0) runs.all.push_back({local, is_put ? dst : src, bytes});
}

}  // namespace

Runs Runs::contiguous(const char* call, Direction direction, const void* src, const void* dst, size_t bytes) {
  Runs runs;
  add_run(call, runs, direction, address_of(src), address_of(dst), bytes);
  return runs;
}

Runs Runs::strided(const char* call, Direction direction, void* src, const int* src_strides, void* dst,
                   const int* dst_strides, const int* counts, int levels) {
  if (levels < 0) end_job(call, "levels is %d", levels);
  require_pointer(call, "counts", counts);
  require_pointer(call, "src_strides", src_strides, static_cast<size_t>(levels));
  require_pointer(call, "dst_strides", dst_strides, static_cast<size_t>(levels));
  bool is_empty = false;
  for (int level = 0; level <= levels; ++level) {
    if (counts[level] < 0) end_job(call, "counts[%d] is %d", level, counts[level]);
    is_empty |= counts[level] == 0;
  }
  Runs runs;
  std::vector<int> indexes(static_cast<size_t>(levels));
  for (int carried = 0; !is_empty;) {
    const auto place = [&](const void* start, const int* strides) {
      return std::inner_product(indexes.begin(), indexes.end(), strides, address_of(start), std::plus<>(),
                                std::multiplies<uint64_t>());
    };
    add_run(call, runs, direction, place(src, src_strides), place(dst, dst_strides),
            static_cast<size_t>(counts[0]));
    for (carried = 0; carried < levels && ++indexes[carried] == counts[carried + 1];) indexes[carried++] = 0;
    is_empty = carried == levels;
  }
  return runs;
}

Runs Runs::listed(const char* call, Direction direction, unsigned count, const BGML_giov_t* vectors) {
  require_pointer(call, "giov", vectors, count);
  Runs runs{.is_listed = true};
  for (const BGML_giov_t& vector : std::span(vectors, count)) {
    if (vector.ptr_ar_len < 0 || vector.bytes < 0)
      end_job(call, "a vector has a ptr_ar_len of %d, and bytes of %d", vector.ptr_ar_len, vector.bytes);
    require_pointer(call, "src_ptr_ar", vector.src_ptr_ar, static_cast<size_t>(vector.ptr_ar_len));
    require_pointer(call, "dst_ptr_ar", vector.dst_ptr_ar, static_cast<size_t>(vector.ptr_ar_len));
    for (int index = 0; index < vector.ptr_ar_len; ++index)
      add_run(call, runs, direction, address_of(vector.src_ptr_ar[index]),
              address_of(vector.dst_ptr_ar[index]), static_cast<size_t>(vector.bytes));
  }
  return runs;
}

uint64_t Runs::bytes() const {
  return std::accumulate(all.begin(), all.end(), uint64_t{0},
                         [](uint64_t sum, const Run& run) { return sum + run.bytes; });
}

std::vector<uint64_t> Runs::anchors() const {
  std::vector<uint64_t> addresses;
  for (const Run& run : std::span(all).first(is_listed ? all.size() : 1)) addresses.push_back(run.remote);
  return addresses;
}

void Runs::move_anchors(const std::vector<uint64_t>& mapped) {
  const uint64_t shift = mapped.at(0) - all.at(0).remote;
  for (size_t index = 0; index < all.size(); ++index)
    all[index].remote = is_listed ? mapped.at(index) : all[index].remote + shift;
}

}  // namespace gnisim::bgml
