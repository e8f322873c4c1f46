#pragma once

#include "ugni/domain.hpp"
#include "ugni/requests.hpp"

struct gni_cq : gnisim::ugni::Handle<gnisim::ugni::Tag::cq> {
  bool is_blocking() const { return GNI_CQ_IS_BLOCKING(mode); }
  bool has_entry() const { return requests.entries().size() != 0 || shared.has_entry(); }
  bool has_news() const { return has_entry() || shared.has_overrun(); }
  bool awaits_shared_entries() const {
    return shared_expected.load(std::memory_order_acquire) != shared_taken.load(std::memory_order_acquire);
  }

  // Adds a source entry from the posting thread, behind any that the daemon still owes or has added.
  void add_own_entry(uint64_t entry) {
    if (awaits_shared_entries()) {
      gnisim::ugni::count(shared_expected);
      if (shared.push(entry).fired_channel) port->fire_channel(id);
      return;
    }
    requests.entries().push(entry);
    if (!is_blocking() && channel == nullptr) return;
    std::atomic_thread_fence(std::memory_order_seq_cst);
    if (shared.wake()) port->fire_channel(id);
  }

  gni_nic* nic = nullptr;
  gnisim::ugni::Port* port = nullptr;
  gnisim::QueueId id{};
  gni_cq_mode_t mode = 0;
  void (*handler)(gni_cq_entry_t*, void*) = nullptr;
  void* context = nullptr;

  gnisim::ugni::Requests requests;
  // Takes remote events, and the completions of what the daemon drives.
  gnisim::EventQueue shared;
  // Source entries that go through `shared`: counted by the posting side, and by the taking side.
  std::atomic<uint32_t> shared_expected{0};
  std::atomic<uint32_t> shared_taken{0};
  // An overrun has been reported, and the queue has not been empty since.
  std::atomic<bool> draining{false};

  std::atomic<uint32_t> endpoints{0};
  std::atomic<uint32_t> interrupt_masks{0};
  gni_comp_chan* channel = nullptr;
};
