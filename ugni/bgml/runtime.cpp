#include "runtime.hpp"

#include <numeric>

namespace gnisim::bgml {
namespace {

// A program that has made no call for this long may be spinning on what a callback is to change.
constexpr uint64_t silence_ms = 10;
// The idle thread's sleep is bounded only for a wake-up that was lost to an overrun.
constexpr uint64_t idle_sleep_ms = 200;

Members all_ranks(int count) {
  std::vector<int> ranks(static_cast<size_t>(count));
  std::iota(ranks.begin(), ranks.end(), 0);
  return std::make_shared<std::vector<int>>(std::move(ranks));
}

}  // namespace

Runtime::Runtime()
    : tree("bgml tree", 0, all_ranks(network.pes())), global_interrupt("bgml interrupt", 0, tree.members) {}

unsigned Runtime::advance() {
  ++calls_;
  network.advance();
  unsigned events = hooks.serve();
  events += messages.deliver();
  events += callbacks.run_due();
  transfers.drop_ended();
  return events;
}

void Runtime::wait(const gnisim_wait_t& awaited, const std::function<bool()>& done) {
  if (done()) return;
  const WaitScope waiting(awaited);
  ++waiters_;
  for (unsigned events = advance(); !done(); events = advance()) {
    // What has run may have made more due.
    if (events != 0) continue;
    Section::leave(false);
    // Within the program's own section the thread cannot answer peers, and their requests do not wake this
    // one.
    network.doze({}, Section::is_held() || thread_.joinable() ? 1 : UINT64_MAX);
    Section::enter();
  }
  --waiters_;
}

void Runtime::note_call(const char* call) {
  ++calls_;
  transfers.drop_ended();
  const bool has_hooks =
      has_transfer_hooks() || configuration.cb_lock != nullptr || configuration.cb_unlock != nullptr;
  if (is_stopping_) return;
  if (!thread_.joinable() && (has_hooks || has_work())) {
    is_thread_watching_ = true;
    const LibraryMark mark;
    thread_ = std::thread([this] { serve(); });
  } else if (has_work() && !std::exchange(is_thread_watching_, true)) {
    network.wake_own_thread(call);
  }
}

void Runtime::serve() try {
  block_signals();
  gni_cq_handle_t events = network.request_events().handle();
  uint32_t which = 0;
  bool has_slept = false;
  for (uint64_t calls_seen = 0; !is_stopping_;) {
    Section::enter();
    network.request_events().drain();
    const bool is_silent = has_slept && std::exchange(calls_seen, calls_) == calls_ && waiters_ == 0;
    if (is_silent || !network.requests().is_idle()) network.advance();
    unsigned ran = hooks.serve();
    if (is_silent) ran += callbacks.run_due();
    // While the program goes on calling, each call would else have to wake it anew.
    const bool is_watching = is_thread_watching_ = has_work() || (is_thread_watching_ && !is_silent);
    const uint64_t milliseconds = is_silent || !network.requests().is_idle() ? 1 : silence_ms;
    Section::leave(ran != 0 || is_silent);
    if (is_watching) {
      has_slept = GNI_CqVectorMonitor(&events, 1, milliseconds, &which) == GNI_RC_TIMEOUT;
      continue;
    }
    has_slept = false;
    const WaitScope waiting({"a request of another rank", -1, 1});
    while (GNI_CqVectorMonitor(&events, 1, idle_sleep_ms, &which) == GNI_RC_TIMEOUT && !is_stopping_) {
    }
  }
} catch (const Failure& failure) {
  end_job_for_failure("BGML's thread", failure.what());
}

void Runtime::stop_thread(const char* call) {
  is_stopping_ = true;
  if (!thread_.joinable()) return;
  network.wake_own_thread(call);
  thread_.join();
}

}  // namespace gnisim::bgml
