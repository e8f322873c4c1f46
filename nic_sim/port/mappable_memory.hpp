// This process's memory that lies in files, so that peers can map it: its static data, the symmetric heap,
// whatever else gnisim_mem_map has given out, and its mappings of huge-page files.
//
// A fork would leave such memory shared between parent and child. So the parent copies it just before, and
// the child puts the copy in its place before anything else runs. posix_spawn, which system and popen use,
// runs no handlers and copies nothing.
#pragma once

#include <list>
#include <memory>
#include <mutex>
#include <optional>

#include "nic_sim/host/kept_fd.hpp"
#include "nic_sim/host/signal_block.hpp"
#include "nic_sim/port/child_copy.hpp"
#include "nic_sim/port/static_advice.hpp"
#include "nic_sim/port/thread_records.hpp"
#include "nic_sim/protocol/nic_messages.hpp"
#include "nic_sim/state/shared_memory.hpp"

namespace gnisim::port {

class Port;

class MappableMemory {
 public:
  // Never destroyed: the memory must outlast the program's own exit handlers.
  static MappableMemory& of_process();

  // With `at`, exactly there. Throws protocol::Refusal or std::system_error.
  void* map(Port& port, void* at, uint64_t bytes);
  // False unless map() has given out that address.
  bool unmap(void* start);
  // Whether the range lies in what map() has given out, and the program has not unmapped it by itself.
  bool is_still_mapped(protocol::Range range);
  // The ranges are whole pages, and lie in the file one behind the other.
  void add_static_data(KeptFd file, std::vector<protocol::Range> ranges);

  // A shared mapping that the program has made, and unmaps by itself. Throws std::system_error.
  void adopt(protocol::Range range, int fd, uint64_t offset, bool is_private);
  // The program is about to unmap these pages of one such mapping.
  void disown(protocol::Range range);

  // Whether peers can map the area. The daemon hears of static data only now, as many programs never register
  // it.
  bool offer(Port& port, const MemoryArea& area);

  // What map() gave to an ancestor, and is now a private copy. Empty if it cannot be known at once.
  std::vector<protocol::Range> inherited_heaps();

  // Calls the C library's fork, on another stack if the caller's is mappable.
  pid_t fork_by(pid_t (*fork)());
  // The same for its _Fork in a static program, where the handlers have already run.
  pid_t fork_wrapped();

 private:
  struct Piece {
    KeptFd file;
    uint64_t inode = 0;
    std::vector<protocol::Range> ranges;
    // Empty for static data, which is never unmapped.
    Mapping mapping;
    // Null until the daemon has it, and in the child of a fork.
    Port* shared_with = nullptr;
    bool is_offered = false;
    struct Adoption {
      uint64_t file_offset = 0;
      uint64_t bytes_left = 0;
      bool is_private = false;
    };
    std::optional<Adoption> adoption;
    std::unique_ptr<ZeroedOnAdvice> advice;

    // One for each range, and empty except during a fork.
    std::vector<ChildCopy> copies;

    // Calls `visit` with each area of that range that still maps the file. The program may have replaced
    // some.
    template <class Visit>
    void for_each_area(protocol::Range range, Visit visit) const;
    bool needs_copy() const { return inode != 0 && (!adoption || adoption->is_private); }
    void fill_copies();
    void take_copies();
  };

  MappableMemory();

  bool holds(const void* address) const;
  void begin_fork();
  void end_fork();
  // First the former, and after the fork one of the latter two.
  void copy_for_child();
  void take_copies();
  void leave_copies();

  std::mutex mutex_;
  std::list<Piece> pieces_;
  // During a fork, since a handler in the child would write to the parent's static data.
  std::optional<SignalBlock> no_signals_;
  int cancel_state_ = 0;
  ThreadRecords thread_records_;
};

// Whether this is a static program that was linked with --wrap=_Fork, as our compiler drivers do it. Its
// child then has its copies before the C library resets its own variables, which lie among the static data.
bool is_fork_wrapped();

}  // namespace gnisim::port
