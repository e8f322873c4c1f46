// A completion queue. All its entries lie in one ring in shared memory, whoever adds them: the posting
// thread, the daemon, or a peer with a remote event. Their order, the capacity and the overruns are therefore
// the same under both drivers. While the posting thread is the only producer it adds its entries with plain
// stores.
#pragma once

#include "ugni/domain.hpp"
#include "ugni/requests.hpp"

struct gni_cq : gnisim::ugni::Handle<gnisim::ugni::Tag::cq> {
  bool is_blocking() const { return GNI_CQ_IS_BLOCKING(mode); }
  bool has_entry_or_overrun() const { return ring.has_entry() || ring.has_overrun(); }
  bool awaits_source_entries() const {
    return source_entries_due.load(std::memory_order_acquire) !=
           source_entries_taken.load(std::memory_order_acquire);
  }

  // Adds the source entry of a post that the posting thread has completed.
  void add_source_entry(uint64_t entry) {
    const uint32_t earlier = source_entries_due.load(std::memory_order_relaxed);
    gnisim::ugni::count(source_entries_due);
    if (takes_remote_events.load(std::memory_order_relaxed) || !ring.try_push_alone(entry, earlier)) {
      if (ring.push(entry).fired_channel) port->fire_channel(id);
    } else if (may_be_watched) {
      std::atomic_thread_fence(std::memory_order_seq_cst);
      if (ring.wake()) port->fire_channel(id);
    }
  }

  // Gives the id under which others may add entries. From then on the posting thread expects them to.
  gnisim::QueueId open_to_remote_events() {
    takes_remote_events = true;
    return id;
  }

  gni_nic* nic = nullptr;
  gnisim::ugni::Port* port = nullptr;
  gnisim::QueueId id{};
  gni_cq_mode_t mode = 0;
  void (*handler)(gni_cq_entry_t*, void*) = nullptr;
  void* context = nullptr;

  gnisim::ugni::Requests requests;
  gnisim::EventQueue ring;
  // The posting thread counts the source entries that either driver has added or will add, and the polling
  // thread counts those that it has taken.
  std::atomic<uint32_t> source_entries_due{0};
  std::atomic<uint32_t> source_entries_taken{0};
  std::atomic<bool> takes_remote_events{false};
  // The posting thread sets this before it first uses Request::entries_until_overrun.
  std::atomic<bool> has_deferred_overruns{false};
  // Under chaos: the NIC has left an event of its own, which wakes a monitor until the queue is read.
  std::atomic<bool> has_dla_event{false};
  // An overrun has been reported, and the queue has not been empty since.
  std::atomic<bool> draining{false};
  // The queue is blocking or has had a completion channel, so a new entry may have someone to wake.
  bool may_be_watched = false;
  // A runtime has made it for its own use.
  bool is_library = false;
  // These are for --check: whether a registration names it, the tests that have found nothing since the last
  // read, and whether it is known to take both kinds of event.
  std::atomic<bool> has_regions{false};
  std::atomic<uint32_t> vain_tests{0};
  std::atomic<bool> is_known_as_shared{false};

  std::atomic<uint32_t> endpoints{0};
  std::atomic<uint32_t> interrupt_masks{0};
  gni_comp_chan* channel = nullptr;
};

namespace gnisim::ugni {

// Under --check, for a queue that is about to get a source event.
inline void warn_if_shared(gni_cq& queue) {
  if (queue.has_regions && !queue.is_known_as_shared.exchange(true))
    queue.port->report(
        Misuse::shared_queue,
        "one completion queue takes both local and remote events, which a Cray does not allow");
}

}  // namespace gnisim::ugni
