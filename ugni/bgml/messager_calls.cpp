// The messager: start, end, progress, and where the ranks are.
#include <algorithm>
#include <bit>
#include <chrono>
#include <cstdlib>

#include "runtime.hpp"

namespace gnisim::bgml {
namespace {

// Messages have been called back before they have landed, and few programs finalize.
void flush_at_exit(int status, void* /*unused*/) {
  const Section section;
  if (Runtime* runtime = Runtime::current; runtime != nullptr && status == 0) {
    // The program's handlers may use what is gone by now.
    handlers.reset();
    Network& network = runtime->network;
    const WaitScope waiting({"its messages to be received", -1, 1});
    for (network.advance(); !network.mail().is_idle(); network.advance()) {
      runtime->messages.deliver();
      network.doze({}, 1);
    }
  }
}

// No rank takes its memory away while another may still use it.
void take_leave(const char* call, Runtime& runtime) {
  bool is_done = false;
  const BGML_Callback_t done{[](void* flag) { *static_cast<bool*>(flag) = true; }, &is_done};
  const auto is_idle = [&] {
    return runtime.network.mail().is_idle() && runtime.network.transport().is_idle();
  };
  is_done = !runtime.transfers.await(-1, done);
  runtime.wait({"its transfers to complete", -1, 1}, [&] { return is_done && is_idle(); });
  is_done = false;
  runtime.collectives.start({"bgml farewell", 0, runtime.tree.members}, {.call = call, .is_farewell = true},
                            done);
  runtime.wait({"the other ranks' BGML_Messager_Finalize", -1, 1}, [&] { return is_done && is_idle(); });
}

}  // namespace

}  // namespace gnisim::bgml

using namespace gnisim::bgml;

unsigned BGML_Messager_Init() {
  const char* call = __func__;
  const Section section;
  if (Runtime::current != nullptr) return 0;
  Machine::get(call);
  try {
    const PmiScope pmi(call);
    const LibraryMark mark;
    Runtime::current = new Runtime;
  } catch (const Failure& failure) {
    end_job_for_failure(call, failure.what());
  }
  [[maybe_unused]] static const int is_hooked = on_exit(flush_at_exit, nullptr);
  Runtime::current->note_call(call);
  return 1;
}

unsigned BGML_Messager_Finalize() {
  const char* call = __func__;
  if (Section::is_held()) end_job(call, "it cannot be called in a critical section or from a callback");
  Runtime* runtime = nullptr;
  {
    const Section section;
    if (Runtime::current == nullptr) return 0;
    runtime = Runtime::current;
  }
  with_runtime(call, [=](Runtime& running) { take_leave(call, running); });
  runtime->stop_thread(call);
  const Section section;
  const LibraryMark mark;
  runtime->network.detach();
  delete std::exchange(Runtime::current, nullptr);
  return 1;
}

unsigned BGML_Messager_advance() {
  unsigned events = 0;
  // Whoever holds the section makes the progress.
  if (Section::try_enter()) {
    with_runtime(__func__, [&](Runtime& runtime) { events = runtime.advance(); });
    Section::leave(events != 0);
  }
  if (events == 0) gnisim_relax();
  return events;
}

unsigned BGML_Messager_rank() { return static_cast<unsigned>(Machine::get(__func__).rank); }

unsigned BGML_Messager_size() { return static_cast<unsigned>(Machine::get(__func__).size()); }

int BGML_Messager_mode() { return BGML_MESSAGER_VNMODE; }

unsigned long long BGML_Messager_available() {
  return BGML_MESSAGER_2S | BGML_MESSAGER_1S | BGML_MESSAGER_TR | BGML_MESSAGER_TSC | BGML_MESSAGER_TSRC |
         BGML_MESSAGER_GI;
}

void BGML_Messager_geometry(unsigned* x, unsigned* y, unsigned* z) {
  if (x == nullptr || y == nullptr || z == nullptr) end_job(__func__, "x, y or z is NULL");
  const auto& extents = Machine::get(__func__).extents;
  std::tie(*x, *y, *z) = std::tuple_cat(extents);
}

int BGML_Messager_torus2rank(int x, int y, int z, int t) {
  const auto& places = Machine::get(__func__).places;
  const auto found = std::ranges::find(places, std::bit_cast<Machine::Place>(std::array{x, y, z, t}));
  return found != places.end() ? static_cast<int>(found - places.begin()) : -1;
}

int BGML_Messager_rank2torus(int rank, int* x, int* y, int* z, int* t) {
  if (x == nullptr || y == nullptr || z == nullptr || t == nullptr) end_job(__func__, "x, y, z or t is NULL");
  const Machine& machine = Machine::get(__func__);
  if (rank < 0 || rank >= machine.size()) return -1;
  std::tie(*x, *y, *z, *t) = std::tuple_cat(machine.places[static_cast<size_t>(rank)]);
  return 0;
}

void BGML_CriticalSection_enter() { Section::enter(); }

void BGML_CriticalSection_exit() {
  if (!Section::is_held()) end_job(__func__, "this thread is in no critical section");
  Section::leave();
}

double BGML_Timer() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

// ARMCI calls this with no prototype, so the upper half of a 64-bit count would be junk.
extern "C" void* BGLML_memcpy(void* dst, const void* src, unsigned bytes) {
  return std::memmove(dst, src, bytes);
}
