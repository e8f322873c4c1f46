// The transfers that the daemon has of one process, oldest first, and the order among them.
//
// No edges are kept. A transfer that is about to land, or to complete, looks back for the nearest earlier one
// that relation() says it must still wait for, and stops there. When that one moves on, it looks again. So it
// goes ahead only when no earlier transfer is in its way, whatever lies between them.
#pragma once

#include <list>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "nic_sim/daemon/traffic/completion.hpp"
#include "nic_sim/daemon/traffic/transport.hpp"

namespace gnisim::daemon {

class SendQueue {
  using Hook = boost::intrusive::list_member_hook<boost::intrusive::link_mode<boost::intrusive::auto_unlink>>;

 public:
  // A transfer, with what the scheduler keeps for it.
  struct Entry : Transfer {
    Entry(SendQueue& its_queue, TransferId its_id, const RingReader::Record& record)
        : Transfer(its_id, *its_queue.process_, record), queue(its_queue) {}

    SendQueue& queue;
    Transport* transport = nullptr;
    Ordering ordering;
    std::shared_ptr<Chain> chain;
    // They stand at their `predecessor` gates because of this one.
    std::vector<Entry*> followers;
    Timer timer;
    // Its latest wait for holds, which may be over.
    std::unique_ptr<Holds::Wait> wait;
    // When the timing model has its response back.
    std::optional<ModelTime> responds_at;

   private:
    friend SendQueue;

    std::list<Entry>::iterator place_;
    Hook unsent_hook_;
    uint64_t counted_bytes_ = 0;
  };

  explicit SendQueue(std::shared_ptr<Process> process) : process_(std::move(process)) {}

  Process& process() const { return *process_; }
  std::list<Entry>& entries() { return entries_; }
  const std::list<Entry>& entries() const { return entries_; }
  // The ring of a full queue is left to fill, which makes the process wait.
  bool is_full() const;

  Entry& add(TransferId id, const RingReader::Record& record);
  // Counts the copy of its source against the queue's room.
  void note_source(Entry& entry);
  void note_sent(Entry& entry);
  void remove(Entry& entry);

  // Both give null if the transfer may go ahead.
  Entry* must_land_first(const Entry& later);
  Entry* must_complete_first(const Entry& later);

  // A transfer fails with one that it follows in its stream, so that no flag announces data that is lost.
  void note_failure(const Entry& entry);
  std::optional<Status> failure_before(const Entry& later) const;

 private:
  struct Failure {
    Operation operation;
    Status status;
  };

  bool may_follow_any(const Entry& later) const;

  std::shared_ptr<Process> process_;
  // The entries before Stage::sent. It is kept apart, since a link may have many thousands that are sent.
  boost::intrusive::list<Entry, boost::intrusive::member_hook<Entry, Hook, &Entry::unsent_hook_>,
                         boost::intrusive::constant_time_size<false>>
      unsent_;
  std::list<Entry> entries_;
  size_t unsent_count_ = 0;
  uint64_t unsent_bytes_ = 0;
  uint64_t fences_posted_ = 0;
  uint64_t open_fences_ = 0;
  std::shared_ptr<Chain> open_chain_;
  // By stream: its earliest.
  std::map<uint64_t, Failure> failed_streams_;
};

}  // namespace gnisim::daemon
