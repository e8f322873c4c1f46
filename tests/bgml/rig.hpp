// BGML running on every rank for the length of a test.
#pragma once

#include <bgml.h>

#include <array>
#include <atomic>
#include <numeric>

#include "tests/support/job_test.hpp"

namespace test {

// A callback that counts its runs.
struct Done {
  Done() = default;
  Done(const Done&) = delete;

  // NOLINTNEXTLINE(google-explicit-constructor): it stands for the callback in each call
  operator const BGML_Callback_t*() const { return &callback; }
  // Advances until it has run that often, and no more.
  void await(int count = 1) const;

  std::atomic<int> runs{0};
  BGML_Callback_t callback{[](void* own) { ++static_cast<Done*>(own)->runs; }, this};
};

struct Rig {
  Rig();
  Rig(const Rig&) = delete;
  ~Rig() { CHECK(BGML_Messager_Finalize() == 1); }

  unsigned me = BGML_Messager_rank();
  unsigned ranks = BGML_Messager_size();
  unsigned next = (me + 1) % ranks;
  unsigned previous = (me + ranks - 1) % ranks;
};

// For the calls that keep nothing in it.
inline BG1S_t request;

// Completes the caller's transfers, and then waits for all ranks.
void complete_all();

// All ranks call this together, each with its own.
template <class T>
char* address_on(unsigned rank, T* own) {
  return gather(reinterpret_cast<char*>(own)).at(rank);
}

template <class Change>
void configure(Change change) {
  BG1S_Configuration_t configuration = BG1S_Configure(nullptr);
  change(configuration);
  BG1S_Configure(&configuration);
}

}  // namespace test
