// The Runtime owns all that exists between BGML_Messager_Init and Finalize. The section guards all of it.
//
// It has a thread of its own only where the program needs one: to answer for its hooks while it makes no
// call, and to run a callback that it waits for without advancing.
#pragma once

#include <thread>

#include "collectives.hpp"
#include "transfers.hpp"

namespace gnisim::bgml {

class Runtime {
 public:
  // Null unless BGML runs.
  static inline Runtime* current = nullptr;

  Runtime();

  // Gives the number of callbacks and handlers that have run.
  unsigned advance();
  // The caller holds the section, which others may have meanwhile unless the program holds it too.
  void wait(const gnisim_wait_t& awaited, const std::function<bool()>& done);
  // Each call of the program ends with this.
  void note_call(const char* call);
  // The caller must not hold the section.
  void stop_thread(const char* call);

  Network network{has_transfer_hooks()};
  const volatile uint32_t* refusal_word = gnisim_refusal_word();
  Callbacks callbacks;
  Hooks hooks{network};
  Transfers transfers{network, callbacks, hooks};
  Messages messages{network, callbacks};
  Collectives collectives{network, callbacks};
  const Channel tree;
  const Channel global_interrupt;
  // By commID, as BGTsC_Barrier_Init has bound them.
  std::map<unsigned, Channel> barriers;

 private:
  bool has_work() {
    return !callbacks.is_empty() || !network.mail().is_idle() || !network.requests().is_idle();
  }
  void serve();

  std::thread thread_;
  std::atomic<bool> is_stopping_{false};
  // The thread looks now and then whether the program has fallen silent.
  bool is_thread_watching_ = false;
  uint64_t calls_ = 0;
  unsigned waiters_ = 0;
};

// Runs the body of an entry point that needs BGML to be running.
template <class Body>
void with_runtime(const char* call, Body body) try {
  const Section section;
  Runtime* runtime = Runtime::current;
  if (runtime == nullptr) end_job(call, "BGML is not running; call BGML_Messager_Init first");
  // No rule refuses it, but asking counts it as a step of a simulated run.
  if (*runtime->refusal_word != 0) gnisim_refusal(call, -1, 0);
  body(*runtime);
  runtime->note_call(call);
} catch (const Failure& failure) {
  end_job_for_failure(call, failure.what());
}

}  // namespace gnisim::bgml
