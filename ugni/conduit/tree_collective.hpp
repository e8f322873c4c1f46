// One barrier, broadcast or reduction, which never blocks: its caller advances it until it is over.
//
// Contributions go up a tree, and the result comes down. Children are combined in a fixed order, so that
// floating-point results repeat. Whatever goes wrong travels with the messages, so a member that is lost, or
// that has made another call, leaves nobody waiting.
#pragma once

#include "ugni/conduit/mailboxes.hpp"
#include "ugni/conduit/tree.hpp"

namespace gnisim::conduit {

class TreeCollective {
 public:
  struct Task {
    const char* call;
    // Sorted. The caller is among them.
    std::shared_ptr<const std::vector<int>> members;
    // The members' collectives with one tag follow each other. See Mailboxes::take for the other.
    Mailboxes::Tag tag;
    std::optional<Mailboxes::Tag> superseded;
    // It stands for the call and for the arguments that all members must share.
    uint64_t signature;
    // Under --check, what the members release and acquire. It must differ from the last round's.
    uint64_t object;
    // In a broadcast only the root has a contribution, and is heard of by the others.
    bool contributes = true;
    Bytes values;
    // Combines the second into the first, or gives false. A barrier and a broadcast have none.
    std::function<bool(Bytes&, const Bytes&)> combine;
  };

  struct Outcome {
    enum class Kind : uint32_t { success, member_lost, calls_differ, combining_failed };
    Kind kind = Kind::success;
    // The member that it is about.
    int pe = -1;
  };

  TreeCollective(Mailboxes& mailboxes, int own_pe, Task task);

  // True once it is over.
  bool advance();
  const Task& task() const { return task_; }
  const Outcome& outcome() const { return outcome_; }
  // After a success.
  const Bytes& result() const { return task_.values; }
  // For gnisim status. It lasts as long as this object.
  gnisim_wait_t awaited(const char* what) const;

 private:
  enum class Stage : uint8_t { gathering, awaiting_parent, spreading };
  // It follows the values in each message.
  struct Trailer {
    uint64_t signature;
    Outcome outcome;
  };

  void fail(Outcome outcome);
  void send(size_t member);
  // False if it has not come. After a failure `values` means nothing.
  bool receive(size_t member, Bytes& values);

  Mailboxes& mailboxes_;
  Task task_;
  Tree tree_;
  size_t own_;
  size_t next_child_;
  Stage stage_ = Stage::gathering;
  Outcome outcome_;
  std::vector<std::pair<int, std::shared_ptr<const Mailboxes::Receipt>>> sent_;
};

}  // namespace gnisim::conduit
