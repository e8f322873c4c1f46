#include "nic_sim/port/thread_records.hpp"

#include <fcntl.h>
#include <pthread.h>

#include <span>

namespace gnisim::port {
namespace {

// The part of glibc's record that a fork changes. Only its offset differs between processors and releases.
struct ThreadRecord {
  uintptr_t next;
  uintptr_t previous;
  uintptr_t id;
  uintptr_t last_robust_mutex;
  uintptr_t first_robust_mutex;
};

// Null if it is not as expected.
__attribute__((no_sanitize("address", "thread"))) ThreadRecord* own_thread_record() {
  constexpr size_t offset_max = 1024;
  const auto id = static_cast<uint32_t>(gettid());
  for (size_t offset = 0; offset < offset_max; offset += sizeof(uintptr_t)) {
    auto* record = reinterpret_cast<ThreadRecord*>(pthread_self() + offset);
    if (static_cast<uint32_t>(record->id) == id && record->next != 0 && record->previous != 0) return record;
  }
  return nullptr;
}

}  // namespace

__attribute__((no_sanitize("address", "thread"))) void ThreadRecords::save(bool (*is_mappable)(const void*),
                                                                           bool with_links) {
  count_ = 0;
  ThreadRecord* own = own_thread_record();
  if (own == nullptr) return;
  const std::array places = {&own->id,
                             &own->last_robust_mutex,
                             &own->first_robust_mutex,
                             &own->next,
                             &own->previous,
                             &reinterpret_cast<ThreadRecord*>(own->next)->previous,
                             &reinterpret_cast<ThreadRecord*>(own->previous)->next};
  constexpr size_t links = 4;
  for (uintptr_t* place : std::span(places).first(places.size() - (with_links ? 0 : links))) {
    if (is_mappable(place)) words_[count_++] = {place, *place};
  }
  if (std::array<int, 2> ends{}; count_ != 0 && pipe2(ends.data(), O_CLOEXEC) == 0) {
    read_end_ = UniqueFd(ends[0]);
    write_end_ = UniqueFd(ends[1]);
  }
}

void ThreadRecords::give_back() {
  for (Word& word : std::span(words_).first(count_)) std::swap(*word.place, word.value);
}

void ThreadRecords::take_own() {
  for (const Word& word : std::span(words_).first(count_)) *word.place = word.value;
  read_end_.reset();
  write_end_.reset();
}

void ThreadRecords::await_child() {
  write_end_.reset();
  if (char nothing = 0; read_end_) TEMP_FAILURE_RETRY(read(read_end_.get(), &nothing, 1));
  read_end_.reset();
}

}  // namespace gnisim::port
