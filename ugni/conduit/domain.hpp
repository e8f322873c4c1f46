// A runtime's communication domain on this PE, and the cards that all PEs have traded at start-up.
//
// A card has all that a peer needs to reach its PE, so locating a remote address takes no traffic and no
// lock. The PEs of a host share one table of cards, and make an endpoint at its first use, so a PE pays only
// for the peers that it talks to.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <thread>
#include <utility>
#include <vector>

#include "ugni/conduit/post.hpp"

namespace gnisim::conduit {

// Its text is meant for the user.
struct Failure : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Throws Failure. `what` follows "cannot".
void require(gni_return_t result, const char* what);

// Each runtime's card begins with this.
struct Card {
  uint32_t nic_address;
  bool has_started;
};

// Registered memory, as its owner tells peers of it.
struct Exposure {
  uint64_t address;
  gni_mem_handle_t handle;
};

struct Unmap {
  void operator()(std::byte* memory) const { gnisim_mem_unmap(memory); }
};
using MappableMemory = std::unique_ptr<std::byte, Unmap>;
// It is zeroed, and costs nothing until it is touched. Throws Failure.
MappableMemory map_memory(size_t bytes);

// A completion queue whose events only wake a sleeper, which then reads what has changed in memory.
class WakeUpQueue {
 public:
  void open(gni_nic_handle_t nic);
  gni_cq_handle_t handle() const { return handle_; }
  void drain() const;

 private:
  gni_cq_handle_t handle_ = nullptr;
  mutable std::mutex mutex_;
};

class Domain {
 public:
  struct Settings {
    // The instance id of PE 0. It is high, because a program that uses the same credential likely numbers its
    // domains from 0.
    uint32_t first_instance;
    uint32_t posts_max;
    // Whether a post may ask for a local event beside its global one.
    bool has_local_events = false;
  };

  // PMI must be running.
  explicit Domain(const Settings& settings);

  // All PEs call this together. `fill_in` registers the runtime's memory and writes the card. If it throws
  // Failure on any PE, or one cannot attach, all throw.
  template <class RuntimeCard, class FillIn>
  const RuntimeCard* start(const char* call, FillIn fill_in) {
    RuntimeCard own{};
    trade(call, own, sizeof own, [&] { fill_in(own); });
    return static_cast<const RuntimeCard*>(cards_.get());
  }

  // Ends its registrations, before the memory of those goes.
  void detach() { handle_.reset(); }

  int pe() const { return pe_; }
  int pes() const { return pes_; }
  const Settings& settings() const { return settings_; }
  const Card& card(int pe) const;
  const gni_mem_handle_t& local_handle() const { return local_handle_; }
  gni_cdm_handle_t handle() const { return handle_.get(); }
  gni_nic_handle_t nic() const { return nic_; }
  // It takes the source events of all posts.
  gni_cq_handle_t completions() const { return completions_; }
  const WakeUpQueue& wake_ups() const { return wake_ups_; }

  // Throws Failure, in which `what` names the memory.
  Exposure expose(const char* what, void* start, size_t bytes, const WakeUpQueue* events = nullptr) const;

  // Null until endpoint_to has made it.
  [[gnu::always_inline]] gni_ep_handle_t known_endpoint_to(int pe) const {
    return endpoints_[static_cast<size_t>(pe)].load(std::memory_order_acquire);
  }
  [[gnu::always_inline]] gni_ep_handle_t endpoint_to(int pe) const {
    gni_ep_handle_t known = known_endpoint_to(pe);
    if (known != nullptr) [[likely]]
      return known;
    return connect(pe);
  }
  [[gnu::always_inline]] RemoteAddress locate(int pe, const Exposure& memory, uint64_t offset) const {
    return {endpoint_to(pe), memory.address + offset, memory.handle};
  }

  // A waiting thread takes the wake-ups, looks at what it waits for, and then dozes until a completion or a
  // wake-up comes, or an event on one of the `others`. It may wake sooner.
  void take_wake_ups() const;
  void doze(std::span<const gni_cq_handle_t> others = {}, uint64_t milliseconds_max = UINT64_MAX) const;

 private:
  struct Destroy {
    void operator()(gni_cdm_handle_t domain) const { GNI_CdmDestroy(domain); }
  };
  struct FreeCards {
    void operator()(const Card* cards) const { gnisim_gather_free(cards, card_bytes); }
    size_t card_bytes;
  };

  void attach(Card& own);
  void trade(const char* call, Card& own, size_t card_bytes, const std::function<void()>& fill_in);
  [[gnu::cold]] gni_ep_handle_t connect(int pe) const;

  Settings settings_;
  int pe_ = 0;
  int pes_ = 0;
  std::unique_ptr<const Card, FreeCards> cards_;
  mutable std::vector<std::atomic<gni_ep_handle_t>> endpoints_;
  gni_mem_handle_t local_handle_ = gnisim_local_handle();
  // Destroying the domain also destroys the NIC handle, the queues, the endpoints and the registrations.
  std::unique_ptr<gni_cdm, Destroy> handle_;
  gni_nic_handle_t nic_ = nullptr;
  gni_cq_handle_t completions_ = nullptr;
  WakeUpQueue wake_ups_;
  std::thread::id first_thread_ = std::this_thread::get_id();
  mutable std::atomic<bool> has_other_threads_{false};
};

}  // namespace gnisim::conduit
