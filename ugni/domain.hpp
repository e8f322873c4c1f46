// A communication domain, and its attachment to the NIC, which owns every other object of the domain.
#pragma once

#include <map>

#include "ugni/handles.hpp"

struct gni_cdm : gnisim::ugni::Handle<gnisim::ugni::Tag::cdm> {
  uint32_t instance = 0;
  gnisim::Credential credential;
  uint32_t modes = 0;
  gni_nic* nic = nullptr;
};

// A domain's attachment to the NIC.
struct gni_nic : gnisim::ugni::Handle<gnisim::ugni::Tag::nic> {
  // GNI_GetNicStat reports these counters.
  struct Statistics {
    std::atomic<uint32_t> buffer_stalls{0};
    std::atomic<uint32_t> credit_stalls{0};
    std::atomic<uint32_t> request_stalls{0};
    std::atomic<uint32_t> fma_launches{0};
    // The daemon counts retransmits, and this is its count at the program's last reset.
    uint64_t retransmits_base = 0;
  };

  bool has_mode(uint32_t mode) const { return (modes & mode) != 0; }

  // Makes the object last until destroy(), or until the domain ends.
  template <class Object>
  Object* keep(std::unique_ptr<Object, typename gnisim::ugni::Pool<Object>::Return> owned) {
    const std::lock_guard lock(children_mutex);
    children[owned.get()] = [](void* child) {
      gnisim::ugni::Pool<Object>::destroy(static_cast<Object*>(child));
    };
    return owned.release();
  }

  template <class Object>
  void destroy(Object* child) {
    {
      const std::lock_guard lock(children_mutex);
      children.erase(child);
    }
    gnisim::ugni::Pool<Object>::destroy(child);
  }

  gnisim::ugni::Port* port = nullptr;
  gnisim::DomainId domain{};
  uint32_t instance = 0;
  uint32_t modes = 0;
  uint8_t credential = 0;
  bool checkpointed = false;
  uint16_t smsg_retransmits = FMA_SMSG_MAX_RETRANS_DEFAULT;
  Statistics statistics;
  std::atomic<int64_t> pinned_regions{0};
  // Under chaos: how many FMA launches have had their chance of a DLA event.
  std::atomic<uint32_t> launches_drawn{0};
  // For each kind of datagram probe, this is 1 + the process's mail counter when it last found nothing. The
  // daemon is not asked again until that counter moves.
  std::array<std::atomic<uint64_t>, 3> last_empty_probe{};

  std::mutex children_mutex;
  std::map<void*, void (*)(void*)> children;
};

namespace gnisim::ugni {

// Adds to a counter without an atomic add. That is cheaper, and exact as long as the program serialises its
// calls on a NIC handle.
inline void count(std::atomic<uint32_t>& counter, uint32_t amount = 1) {
  counter.store(counter.load(std::memory_order_relaxed) + amount, std::memory_order_release);
}

}  // namespace gnisim::ugni
