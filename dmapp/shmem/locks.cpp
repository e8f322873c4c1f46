#include "locks.hpp"

#include <map>
#include <mutex>

#include "waits.hpp"

namespace gnisim::shmem {
namespace {

// The fields name a PE by its number plus 1.
constexpr uint32_t field_bits = 15;
constexpr uint32_t tail_field = (1U << field_bits) - 1;
constexpr uint32_t next_field = tail_field << field_bits;
constexpr uint32_t granted_bit = 1U << 2 * field_bits;

// The locks that a thread of this PE waits for or holds.
class LocalClaims {
 public:
  static LocalClaims& get() {
    static auto& claims = *new LocalClaims;
    return claims;
  }

  bool claim(const void* lock) {
    const std::lock_guard guard(mutex_);
    return is_held_.try_emplace(lock, false).second;
  }
  // Gives whether it was held.
  bool mark_held(const void* lock, bool is_held) {
    const std::lock_guard guard(mutex_);
    const auto found = is_held_.find(lock);
    return found != is_held_.end() && std::exchange(found->second, is_held);
  }
  void give_up(const void* lock) {
    const std::lock_guard guard(mutex_);
    is_held_.erase(lock);
  }

 private:
  std::mutex mutex_;
  std::map<const void*, bool> is_held_;
};

class Lock {
 public:
  Lock(const char* call, void* lock)
      : call_(call),
        word_(static_cast<uint32_t*>(lock)),
        segment_(segment_of(call, "lock", lock, sizeof *word_)),
        home_(static_cast<int>(symmetric_name(lock) / sizeof(long) % job.pes)) {
    require_alignment(call, "lock", lock, sizeof *word_);
  }

  void enqueue() const {
    require_clean(own_word());
    const uint32_t last = tail_of(apply(home_, DMAPPX_AND_XOR, ~tail_field, own_name()));
    if (last != 0) {
      const int predecessor = static_cast<int>(last) - 1;
      apply(predecessor, DMAPPX_OR, own_name() << field_bits);
      wait_until(call_, "a lock, behind", predecessor, [this] { return (own_word() & granted_bit) != 0; });
      apply(job.pe, DMAPPX_AND, ~granted_bit);
    }
    note_held();
  }

  bool try_to_take() const {
    require_clean(own_word());
    if (!replace_tail(0, own_name())) return false;
    note_held();
    return true;
  }

  void pass_on() const {
    gnisim_release(object(), 0);
    if ((own_word() & next_field) == 0 && replace_tail(own_name(), 0)) return;
    wait_until(call_, "the next PE to queue for its lock", -1,
               [this] { return (own_word() & next_field) != 0; });
    const uint32_t next = (apply(job.pe, DMAPPX_AND, ~next_field) & next_field) >> field_bits;
    apply(static_cast<int>(next) - 1, DMAPPX_OR, granted_bit);
  }

 private:
  static uint32_t own_name() { return static_cast<uint32_t>(job.pe) + 1; }
  uint32_t own_word() const { return __atomic_load_n(word_, __ATOMIC_ACQUIRE); }
  uint64_t object() const { return gnisim_sync_object("shmem lock", symmetric_name(word_), 0); }

  [[noreturn]] void end_job_for_junk() const {
    end_job(call_,
            "lock (%p) has been written to; set it to 0 on all PEs before its first use, and leave it alone",
            static_cast<void*>(word_));
  }
  void require_clean(uint32_t word) const {
    if ((word & ~(job.pe == home_ ? tail_field : 0)) != 0) end_job_for_junk();
  }
  // For a PE that is not in the queue.
  uint32_t tail_of(uint32_t word) const {
    const uint32_t tail = word & tail_field;
    if (tail > static_cast<uint32_t>(job.pes) || tail == own_name()) end_job_for_junk();
    return tail;
  }

  void note_held() const {
    LocalClaims::get().mark_held(word_, true);
    gnisim_acquire(object(), 0);
  }

  uint32_t apply(int pe, dmappx_operator_t op, uint32_t first, uint32_t second = 0) const {
    const dmappx_transfer_t transfer{call_, job.own_stream, word_, segment_, pe, DMAPPX_BLOCKING};
    const dmappx_amo_t amo{op, sizeof *word_, first, second};
    uint32_t old = 0;
    require_success(call_, dmappx_amo(&transfer, &old, &amo));
    return old;
  }

  // The home's own fields share the word, and may change meanwhile.
  bool replace_tail(uint32_t expected, uint32_t tail) const {
    for (uint32_t word = expected; (word & tail_field) == expected;) {
      const uint32_t old = apply(home_, DMAPPX_COMPARE_SWAP, word, (word & ~tail_field) | tail);
      if (std::exchange(word, old) == old) return true;
    }
    return false;
  }

  const char* call_;
  uint32_t* word_;
  const dmapp_seg_desc_t* segment_;
  int home_;
};

}  // namespace

void set_lock(const char* call, void* lock) {
  const Lock shared(call, lock);
  wait_until(call, "a lock that this PE holds already", -1, [=] { return LocalClaims::get().claim(lock); });
  shared.enqueue();
}

int test_lock(const char* call, void* lock) {
  const Lock shared(call, lock);
  if (LocalClaims::get().claim(lock)) {
    if (shared.try_to_take()) return 0;
    LocalClaims::get().give_up(lock);
  }
  require_success(call, dmappx_note_poll(call, 0));
  return 1;
}

void clear_lock(const char* call, void* lock) {
  const Lock shared(call, lock);
  if (!LocalClaims::get().mark_held(lock, false)) end_job(call, "this PE does not hold lock (%p)", lock);
  quiet({call});
  shared.pass_on();
  LocalClaims::get().give_up(lock);
}

}  // namespace gnisim::shmem

GNISIM_ROUTINE(void, shmem_set_lock, (long* lock)) { gnisim::shmem::set_lock(GNISIM_CALL, lock); }
GNISIM_ROUTINE(int, shmem_test_lock, (long* lock)) { return gnisim::shmem::test_lock(GNISIM_CALL, lock); }
GNISIM_ROUTINE(void, shmem_clear_lock, (long* lock)) { gnisim::shmem::clear_lock(GNISIM_CALL, lock); }
