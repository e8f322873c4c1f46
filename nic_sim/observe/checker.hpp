// Finds operations that get in each other's way, and buffers that change too soon.
//
// For other PEs an operation is in flight until it lands. For its own process it stays so until the program
// has seen it complete, unless something reached that process after the landing, from which it may have
// known.
#pragma once

#include <deque>
#include <unordered_map>

#include "nic_sim/model/order.hpp"
#include "nic_sim/observe/extents.hpp"
#include "nic_sim/observe/findings.hpp"

namespace gnisim::observe {

struct Watched {
  Finding::Side side() const;

  Pe pe{};
  Pe target{};
  // Also the space of its local extents.
  uint64_t process = 0;
  // 0 if the program will never be seen to complete it.
  uint64_t serial = 0;
  uint64_t operation = 0;
  SharedSite site;
  Transaction transaction;
  // With the order that its interface promises. It points at `transaction`.
  Ordering ordering;
  Address local{};
  Address remote{};
  std::vector<Extent> extents;
  // What its buffer should hold now; 0 if that is not known.
  uint64_t digest = 0;

  // The rest is the checker's. The times count its events; 0 is not yet.
  uint64_t posted_at = 0;
  uint64_t landed_at = 0;
  bool is_settled = false;
  bool was_changed = false;
  // Then a change of its buffer has been explained already.
  bool has_clashed = false;
  std::vector<Extents::Handle> handles;
};

class Checker {
 public:
  explicit Checker(Findings& findings) : findings_(findings) {}

  void post(const std::shared_ptr<Watched>& posted);
  // With what the buffer holds before and after.
  static void begin_landing(Watched& landing, uint64_t digest);
  void end_landing(Watched& landing, uint64_t digest);
  // It has failed, so it is in nobody's way.
  static void abandon(Watched& failed);
  void settle(uint64_t process, uint64_t serial, uint64_t digest, const SharedSite& site);
  // Something has reached the process's memory or queues.
  void note_news(uint64_t process) { processes_[process].news_at = ++now_; }
  // No more settlements will come from the process, or from any.
  void forget(uint64_t process);
  void forget_all();

  void note_symmetric_call(Pe pe, uint32_t pes, std::string text, SharedSite site);

 private:
  struct Process {
    std::unordered_map<uint64_t, std::shared_ptr<Watched>> unsettled;
    uint64_t news_at = 0;
  };

  struct SymmetricCall {
    Finding::Side first;
    std::string text;
    uint32_t pes_seen = 0;
  };

  bool may_know_of(const Watched& landed) {
    return landed.landed_at != 0 && processes_[landed.process].news_at > landed.landed_at;
  }

  void judge_clash(Watched& later, const Extent& extent, const Extents::Entry& other);
  void close(Watched& watched, const SharedSite& site);

  Findings& findings_;
  Extents extents_;
  std::unordered_map<uint64_t, Process> processes_;
  uint64_t now_ = 0;

  // Those that some PE has yet to make, after `calls_done_` that all have.
  std::deque<SymmetricCall> calls_;
  uint64_t calls_done_ = 0;
  std::unordered_map<Pe, uint64_t> calls_made_;
  bool calls_differ_ = false;
};

}  // namespace gnisim::observe
