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
  // What GNI_GetNicStat reports.
  struct Statistics {
    std::atomic<uint32_t> buffer_stalls{0};
    std::atomic<uint32_t> credit_stalls{0};
    std::atomic<uint32_t> request_stalls{0};
    std::atomic<uint32_t> fma_launches{0};
    // The daemon's count at the last reset.
    uint64_t retransmits_base = 0;
  };

  bool has_mode(uint32_t mode) const { return (modes & mode) != 0; }

  // Makes the object last until destroy(), or until the domain ends.
  template <class Object>
  Object* keep(std::unique_ptr<Object, typename gnisim::ugni::Pool<Object>::Return> draft) {
    const std::lock_guard lock(children_mutex);
    children[draft.get()] = [](void* child) {
      gnisim::ugni::Pool<Object>::destroy(static_cast<Object*>(child));
    };
    return draft.release();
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
  // For each kind of datagram probe: 1 + the count of mail at which it last found nothing.
  std::array<std::atomic<uint64_t>, 3> fruitless_probe{};

  std::mutex children_mutex;
  std::map<void*, void (*)(void*)> children;
};

namespace gnisim::ugni {

// Cheaper than an atomic add, and exact as long as the program serialises its calls on a NIC handle.
inline void count(std::atomic<uint32_t>& counter, uint32_t amount = 1) {
  counter.store(counter.load(std::memory_order_relaxed) + amount, std::memory_order_release);
}

}  // namespace gnisim::ugni
