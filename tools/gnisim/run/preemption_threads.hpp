// Shortens the wait for a core among PEs that spin on plain memory. The kernel takes a core from such a PE
// only at its next tick, milliseconds away, or when another thread wakes up there. So while more threads want
// to run than there are cores, a thread on each core wakes up often. The PEs themselves are not touched.
#pragma once

#include <thread>
#include <vector>

namespace gnisim::command {

class PreemptionThreads {
 public:
  // Does nothing if each PE can have a core.
  explicit PreemptionThreads(size_t pes);

 private:
  std::vector<std::jthread> threads_;
};

}  // namespace gnisim::command
