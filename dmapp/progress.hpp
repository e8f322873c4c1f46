// Every wait of the library goes through Progress. DMAPP has no thread of its own, so whatever a thread waits
// for, it also reaps completions, advances the services (collectives and the active-message queue) and runs
// the program's callbacks. Between rounds it sleeps on the completion queues that can bring news.
#pragma once

#include <span>

#include "network.hpp"

namespace gnisim::dmapp {

// A protocol above Progress that needs the program's threads to advance it, whatever they wait for.
class Service {
 public:
  virtual void advance() = 0;
  // Gives a further completion queue whose events must wake the calling thread, or null.
  virtual gni_cq_handle_t wake_up_queue() const { return nullptr; }

 protected:
  ~Service() = default;
};

// For as long as this object lives, the calling thread runs no progress callback.
struct CallbackPause {
  CallbackPause() { ++depth; }
  CallbackPause(const CallbackPause&) = delete;
  ~CallbackPause() { --depth; }

  static inline thread_local uint32_t depth = 0;
};

class Progress {
 public:
  using Callback = int (*)(void*);

  Progress(const Network& network, Transport& transport) : network_(network), transport_(transport) {}

  // Services advance in the order in which they were added. They must be added before any thread waits.
  void add_service(Service& service) { services_.at(service_count_++) = &service; }

  // Advances everything at most once, and tells whether `done` holds.
  template <class Done>
  bool poll(Done done) {
    if (background_tasks_.load(std::memory_order_relaxed) == 0 && done()) return true;
    advance();
    if (done()) return true;
    gnisim_relax();
    return false;
  }

  template <class Done>
  void wait_until(Done done) {
    if (background_tasks_.load(std::memory_order_relaxed) != 0 || !done())
      wait_for({"its transfers to complete", -1}, done);
  }

  template <class Done>
  void wait_for(gnisim_wait_t awaited, Done done) {
    // A callback might end the wait in any way, so a wait with callbacks never counts as a deadlock.
    awaited.is_endless = has_callbacks_ ? 0 : 1;
    const WaitScope waiting(awaited);
    advance();
    // The callbacks run once even if there is nothing to wait for.
    for (run_callbacks(); !done(); advance()) pause();
  }

  // Waits for a write that brings no event.
  template <class Done>
  void spin_for(gnisim_wait_t awaited, Done done) {
    if (done()) return;
    awaited.is_endless = has_callbacks_ ? 0 : 1;
    const WaitScope waiting(awaited);
    do {
      relax();
    } while (!done());
  }
  // Follows a fruitless look at memory.
  void relax() {
    transport_.reap();
    serve_if_needed();
    gnisim_relax();
  }

  // Waits for all PEs. It keeps advancing, since peers may still need this PE to serve its queue and its
  // collectives. False if a PE has ended in a job that keeps going; it has then waited for the others.
  bool barrier(const char* call);

  void advance();
  // A blocking call that did not have to wait ends with this, because on a Cray it would have waited and made
  // progress.
  void serve_if_needed() {
    if (background_tasks_.load(std::memory_order_relaxed) == 0) return;
    advance();
    run_callbacks();
  }
  void run_callbacks();

  // While there are background tasks, even a call with nothing to wait for advances them. A callback counts
  // as one.
  void add_background_task() { ++background_tasks_; }
  void remove_background_task() { --background_tasks_; }

  dmapp_return_t add_callback(const char* call, Callback callback, void* data);
  dmapp_return_t remove_callback(const char* call, Callback callback);

 private:
  static constexpr size_t services_max = 2;

  std::span<Service* const> services() const { return {services_.data(), service_count_}; }
  void pause();

  const Network& network_;
  Transport& transport_;
  std::atomic<uint32_t> background_tasks_{0};
  // The mutex is recursive, because a callback may deregister itself.
  std::recursive_mutex callbacks_mutex_;
  std::vector<std::pair<Callback, void*>> callbacks_;
  std::atomic<bool> has_callbacks_{false};
  bool running_callbacks_ = false;
  std::array<Service*, services_max> services_{};
  size_t service_count_ = 0;
};

}  // namespace gnisim::dmapp
