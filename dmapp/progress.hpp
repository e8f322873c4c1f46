// Waiting. Whatever a thread waits for, it also advances the collectives, the queue and the program's
// callbacks.
#pragma once

#include <span>
#include <thread>

#include "transport.hpp"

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

// For as long as it lives, gnisim status tells of this wait.
struct Waiting {
  explicit Waiting(const gnisim_wait_t& awaited) { gnisim_wait_begin(&awaited); }
  Waiting(const Waiting&) = delete;
  ~Waiting() { gnisim_wait_end(); }
};

// For as long as it lives, the calling thread runs no progress callback.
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

  // One look.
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
    // A callback might do anything.
    awaited.is_endless = has_callbacks_ ? 0 : 1;
    const Waiting waiting(awaited);
    advance();
    // Also if there is nothing to wait for.
    for (run_callbacks(); !done(); advance()) pause();
  }

  // Ends the job if `pe` ends while it is waited for.
  template <class Done>
  void wait_for_pe(const char* call, const char* what, dmapp_pe_t pe, Done done) {
    wait_for({what, pe}, [&] {
      const bool ended = gnisim_pe_ended(pe) != 0;
      if (done()) return true;
      if (ended) gnisim_stranded(call, pe);
      return false;
    });
  }

  // Of all PEs. Peers may still need this one to serve its queue and its collectives.
  void barrier(const char* call);

  void advance();
  // At the end of a blocking call that did not have to wait. On a Cray it would have.
  void serve_if_needed() {
    if (background_tasks_.load(std::memory_order_relaxed) == 0) return;
    advance();
    run_callbacks();
  }
  void run_callbacks();

  // While there are any, even a call with nothing to wait for advances them. A callback counts as one.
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
  std::thread::id first_thread_ = std::this_thread::get_id();
  std::atomic<bool> has_other_threads_{false};
  // Recursive, because a callback may deregister itself.
  std::recursive_mutex callbacks_mutex_;
  std::vector<std::pair<Callback, void*>> callbacks_;
  std::atomic<bool> has_callbacks_{false};
  bool running_callbacks_ = false;
  std::array<Service*, services_max> services_{};
  size_t service_count_ = 0;
};

// Discards the events of a queue that only serves to wake a sleeper.
void drain_events(gni_cq_handle_t events, std::mutex& mutex);

}  // namespace gnisim::dmapp
