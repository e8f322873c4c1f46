#include "waits.hpp"

#include <algorithm>
#include <array>

namespace gnisim::shmem {
namespace {

constexpr size_t no_index = SIZE_MAX;

// Where the next search for any element of an array starts, so that none is passed over for ever.
size_t& cursor_of(const void* ivars) {
  constexpr uint64_t golden_ratio = 0x9E37'79B9'7F4A'7C15;
  static thread_local std::array<size_t, 256> cursors{};
  return cursors[symmetric_name(ivars) * golden_ratio >> 56];
}

class Search {
 public:
  Search(const Call& call, const Watch& watch) : watch_(watch), bytes_(call.element) {
    require_running(call.name);
    if (watch.cmp < SHMEM_CMP_EQ || watch.cmp > SHMEM_CMP_LE)
      end_job(call.name, "cmp is %d, which is none of the SHMEM_CMP_ constants", watch.cmp);
    if (watch.nelems == 0) return;
    const char* parameter = watch.nelems == 1 ? "ivar" : "ivars";
    segment_of(call.name, parameter, watch.ivars, bytes_of(call.name, watch.nelems, bytes_));
    require_alignment(call.name, parameter, watch.ivars, bytes_);
    require_pointer(call.name, "cmp_values", watch.values);
    if (watch.goal == Watch::Goal::some) require_pointer(call.name, "indices", watch.indices);
  }

  // Whether the search is over. It is so at once if no element is left in.
  bool try_once() {
    if (watch_.goal == Watch::Goal::all) {
      // One that has met the condition need not go on meeting it.
      while (found_ < watch_.nelems && (!is_included(found_) || is_met(found_))) ++found_;
      return found_ == watch_.nelems;
    }
    const size_t start = watch_.goal == Watch::Goal::any ? cursor_of(watch_.ivars) : 0;
    bool has_candidates = false;
    for (size_t step = 0; step < watch_.nelems; ++step) {
      const size_t index = (start + step) % watch_.nelems;
      has_candidates |= is_included(index);
      if (!is_included(index) || !is_met(index)) continue;
      if (watch_.goal == Watch::Goal::any) {
        cursor_of(watch_.ivars) = (index_ = index) + 1;
        return true;
      }
      watch_.indices[found_++] = index;
    }
    return found_ != 0 || !has_candidates;
  }

  // The checker hears only of the reads that the program has learnt something from.
  size_t conclude(bool is_over) const {
    if (watch_.goal == Watch::Goal::any) {
      if (index_ != no_index) tell_of_read(index_);
      return index_;
    }
    for (size_t each = 0; job.is_checking && is_over && each < found_; ++each)
      tell_of_read(watch_.goal == Watch::Goal::some ? watch_.indices[each] : each);
    return watch_.goal == Watch::Goal::some ? found_ : (is_over ? 1 : 0);
  }

  uint64_t last_value() const { return last_value_; }

 private:
  const void* element(const void* array, size_t index) const {
    return static_cast<const char*>(array) + index * bytes_;
  }
  bool is_included(size_t index) const { return watch_.status == nullptr || watch_.status[index] == 0; }

  void tell_of_read(size_t index) const {
    if (job.is_checking && is_included(index))
      gnisim_access(element(watch_.ivars, index), bytes_, GNISIM_ACCESS_POLL);
  }

  uint64_t load(const void* word) const {
    if (bytes_ == 8) return __atomic_load_n(static_cast<const uint64_t*>(word), __ATOMIC_ACQUIRE);
    if (bytes_ == 4) return __atomic_load_n(static_cast<const uint32_t*>(word), __ATOMIC_ACQUIRE);
    return __atomic_load_n(static_cast<const uint16_t*>(word), __ATOMIC_ACQUIRE);
  }

  bool is_met(size_t index) {
    // With their signs flipped, signed numbers have the order of unsigned ones.
    const uint64_t sign = watch_.is_signed ? uint64_t{1} << (8 * bytes_ - 1) : 0;
    last_value_ = load(element(watch_.ivars, index));
    const uint64_t seen = last_value_ ^ sign;
    const uint64_t wanted = load(element(watch_.values, watch_.is_vector ? index : 0)) ^ sign;
    switch (watch_.cmp) {
      case SHMEM_CMP_EQ: return seen == wanted;
      case SHMEM_CMP_NE: return seen != wanted;
      case SHMEM_CMP_GT: return seen > wanted;
      case SHMEM_CMP_GE: return seen >= wanted;
      case SHMEM_CMP_LT: return seen < wanted;
      default: return seen <= wanted;
    }
  }

  const Watch& watch_;
  size_t bytes_;
  size_t found_ = 0;
  size_t index_ = no_index;
  uint64_t last_value_ = 0;
};

}  // namespace

size_t look(const Call& call, const Watch& watch, bool waits) {
  Search search(call, watch);
  if (waits) wait_until(call.name, "a variable of its own to change", -1, [&] { return search.try_once(); });
  const bool is_over = waits || search.try_once();
  const size_t result = search.conclude(is_over);
  if (!waits) require_success(call.name, dmappx_note_poll(call.name, is_over ? 1 : 0));
  return result;
}

}  // namespace gnisim::shmem

using namespace gnisim::shmem;

GNISIM_ROUTINE(uint64_t, shmem_signal_wait_until, (uint64_t * sig_addr, int cmp, uint64_t cmp_value)) {
  segment_of(GNISIM_CALL, "sig_addr", sig_addr, sizeof *sig_addr);
  const Watch watch = watch_of(Watch::Goal::all, sig_addr, 1, nullptr, nullptr, cmp, cmp_value);
  Search search({GNISIM_CALL, SHMEM_CTX_DEFAULT, sizeof *sig_addr}, watch);
  wait_until(GNISIM_CALL, "a signal", -1, [&] { return search.try_once(); });
  search.conclude(true);
  return search.last_value();
}

GNISIM_ROUTINE(uint64_t, shmem_signal_fetch, (const uint64_t* sig_addr)) {
  // A fetch that finds what the last ones have found is taken for a poll in vain.
  static thread_local std::array<uint64_t, 64> last_values{};
  segment_of(GNISIM_CALL, "sig_addr", sig_addr, sizeof *sig_addr);
  require_alignment(GNISIM_CALL, "sig_addr", sig_addr, sizeof *sig_addr);
  const uint64_t value = __atomic_load_n(sig_addr, __ATOMIC_ACQUIRE);
  if (job.is_checking) gnisim_access(sig_addr, sizeof *sig_addr, GNISIM_ACCESS_POLL);
  uint64_t& last = last_values[symmetric_name(sig_addr) / sizeof *sig_addr % last_values.size()];
  require_success(GNISIM_CALL, dmappx_note_poll(GNISIM_CALL, std::exchange(last, value) != value ? 1 : 0));
  return value;
}
