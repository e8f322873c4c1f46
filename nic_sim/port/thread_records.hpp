// The C library keeps its record of a thread at the top of the thread's stack, which a program may put in
// mappable memory. In the child of a fork, it and the kernel change a few words of these records before any
// handler runs, and so in the parent's memory. This puts those words right while the parent waits.
#pragma once

#include <array>
#include <cstdint>

#include "nic_sim/host/unique_fd.hpp"

namespace gnisim::port {

class ThreadRecords {
 public:
  // Before the fork. Without `with_links`, the child takes its copy before it changes the list of threads.
  void save(bool (*is_mappable)(const void*), bool with_links);
  // In the child, before and after it takes its copy.
  void give_back();
  void take_own();
  // In the parent.
  void await_child();

 private:
  struct Word {
    uintptr_t* place = nullptr;
    uintptr_t value = 0;
  };

  std::array<Word, 7> words_;
  size_t count_ = 0;
  // A pipe, which ends when the child is done or dead.
  UniqueFd read_end_;
  UniqueFd write_end_;
};

}  // namespace gnisim::port
