// Finds the races of a job, and its misuses of heap blocks, registrations and messages.
//
// It hears of transfers and of the threads' notes, and knows nothing of memory or tables. Each access is held
// against the earlier ones in the history, and two that conflict are a finding unless one happens before the
// other. What all threads know to be over is swept out of the history.
#pragma once

#include <functional>
#include <span>

#include "nic_sim/checker/collective_calls.hpp"
#include "nic_sim/checker/happens_before.hpp"
#include "nic_sim/checker/heap_blocks.hpp"
#include "nic_sim/checker/history.hpp"

namespace gnisim::checker {

class Checker {
 public:
  struct Hooks {
    // The static variable at that address, or nothing.
    std::function<std::string(Place)> variable_at;
    std::function<void(std::string)> say;
  };
  // Beyond this many accesses, words and objects, the older half is forgotten.
  static constexpr size_t records_max = 1'000'000;

  Checker(observe::Findings& findings, Hooks hooks) : findings_(findings), hooks_(std::move(hooks)) {}

  void add_process(Space process, Pe pe) { order_.add_process(process, pe); }
  void set_sight(Space process, Sight sight) { order_.set_sight(process, sight); }
  void remove_process(Space process) { order_.remove_process(process); }

  void note(ThreadId id, const gnisim_note& note, const SharedSite& site);
  // `offsets` are those of indexed pieces.
  void post(ThreadId id, const SharedPost& post, std::span<const uint64_t> offsets);
  void land(const SharedPost& post, uint64_t fetched) { order_.land(post, fetched); }
  void signal(const SharedPost& post, uint64_t queue) { order_.signal(post, queue); }
  void complete(ThreadId id, Post& post, Completion completion) {
    order_.complete(order_.advance(id), post, completion);
  }
  // Whether the thread may know, before it sees the completion, that the post is done with its buffer.
  bool may_know_of(ThreadId id, const SharedPost& post);
  void report_changed_buffer(const Post& post, const SharedSite& completion);

  // Gives the parts that no peer has written ahead of time.
  std::vector<Extent> allocate(ThreadId id, Extent block, const SharedSite& site);
  // `is_kept` says that the block only changes its size.
  void free(ThreadId id, Address start, const SharedSite& site, bool is_kept);
  void compare_heap_call(Pe pe, uint32_t pes, const std::string& text, const SharedSite& site) {
    heap_calls_.compare(findings_, Misuse::heap_calls_differ, pe, pes, text, site);
  }
  void enter_collective(ThreadId id, const CollectiveCall& call, const std::string& text,
                        const SharedSite& site) {
    const Thread& thread = order_.advance(id);
    collectives_.enter(thread.pe(), call, text, site, thread.outlook());
  }
  void deregister(ThreadId id, NicAddress nic, RegionSlot slot, Place base, uint64_t bytes,
                  const SharedSite& site);

  size_t records() const { return history_.size() + order_.size(); }

 private:
  using Thread = HappensBefore::Thread;
  struct ReleasedMessage {
    uint64_t bytes;
    SharedSite site;
  };

  void add_pieces(const SharedPost& post, Use use, uint64_t stride, std::span<const uint64_t> offsets);
  void add(Space space, Pe owner, Access access, const VectorClock& clock);
  void poll(ThreadId id, Extent word);
  void access_by_cpu(ThreadId id, const gnisim_note& note, Extent extent, const SharedSite& site);
  void recycle(ThreadId id, Extent extent, const SharedSite& site, bool is_exposed);
  bool is_ordered(Space space, const Access& earlier, const Access& later, const VectorClock& clock) const;
  void report_race(Misuse misuse, Space space, Pe owner, const Access& earlier, const Access& later,
                   const VectorClock& clock);
  void check_released_messages(Space space, const Access& access);
  observe::Finding::Memory memory_at(Space space, Pe owner, Extent extent) const;
  void sweep();

  observe::Findings& findings_;
  Hooks hooks_;
  HappensBefore order_;
  History history_;
  HeapBlocks heap_{findings_};
  MatchedCalls heap_calls_;
  CollectiveCalls collectives_{findings_};
  std::map<Place, ReleasedMessage> released_messages_;
  // Some process synchronises unseen, so between PEs only transfers that are in flight together count.
  bool is_blind_ = false;
  size_t records_at_sweep_ = 0;
  Time horizon_ = 0;
};

}  // namespace gnisim::checker
