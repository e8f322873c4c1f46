// SHMEM running on every PE for the length of a test.
#pragma once

#include <shmem.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <thread>

#include "tests/support/job_test.hpp"

namespace test {

struct Rig {
  static constexpr size_t words = 16384;

  Rig();
  Rig(const Rig&) = delete;
  ~Rig() { shmem_finalize(); }

  template <class T>
  T* heap_as() const {
    return reinterpret_cast<T*>(heap);
  }

  int me = 0;
  int pes = 0;
  int next = 0;
  int previous = 0;
  // Zeroed on all PEs.
  long* heap = nullptr;
};

// Runs `work` with each number below `count`, in a thread of its own.
template <class Work>
void in_threads(int count, Work work) {
  std::vector<std::thread> threads;
  threads.reserve(count);
  for (int number = 0; number < count; ++number) threads.emplace_back(work, number);
  for (std::thread& thread : threads) thread.join();
}

}  // namespace test
