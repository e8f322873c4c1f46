// What the entry points of all runtimes need.
#pragma once

#include <gnisim.h>

#include <csignal>
#include <cstring>
#include <initializer_list>

namespace gnisim::conduit {

// Reads an enum parameter as a number, because a C program may pass any int.
template <class Enum>
uint32_t number_of(const Enum& value) {
  uint32_t number = 0;
  std::memcpy(&number, &value, sizeof number);
  return number;
}

// For as long as this object lives, gnisim status shows the wait.
struct WaitScope {
  explicit WaitScope(const gnisim_wait_t& awaited) { gnisim_wait_begin(&awaited); }
  WaitScope(const WaitScope&) = delete;
  ~WaitScope() { gnisim_wait_end(); }
};

// For as long as this object lives, the checker holds the thread's transfers to these terms.
struct CallScope {
  explicit CallScope(uint32_t flags, uint64_t context = 0) { gnisim_call_begin(nullptr, context, flags); }
  CallScope(const CallScope&) = delete;
  ~CallScope() { gnisim_call_end(); }
};

// It marks posts, queues and regions as the library's, so that none is taken for one that the program
// neglects, and its work as none of the program's computation.
struct LibraryMark {
  explicit LibraryMark(uint64_t bytes = 0) : operation{0, bytes, 0, 1} { gnisim_operation_begin(&operation); }
  LibraryMark(const LibraryMark&) = delete;
  ~LibraryMark() { gnisim_operation_end(); }

  gnisim_operation_t operation;
};

// A runtime's own thread begins with this, since the program's signals are for the program's threads.
inline void block_signals() {
  sigset_t signals;
  sigfillset(&signals);
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT}) sigdelset(&signals, fault);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

}  // namespace gnisim::conduit

// Begins the definition of a routine. Its plain name is weak, so that a profiler can replace it.
#define GNISIM_ROUTINE(result, name, parameters)                          \
  extern "C" [[gnu::weak, gnu::alias("p" #name)]] result name parameters; \
  extern "C" result p##name parameters
// The plain name of the routine that is being defined.
#define GNISIM_CALL (&__func__[1])
