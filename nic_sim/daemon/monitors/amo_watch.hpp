// Follows the words on which AMOs are held by a rule or by chaos. A change that no transfer has made is a
// store of their owner, and shows without instrumentation.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "nic_sim/checker/access.hpp"
#include "nic_sim/daemon/tables/address_space.hpp"
#include "nic_sim/observe/findings.hpp"

namespace gnisim::daemon {

class AmoWatch {
 public:
  explicit AmoWatch(observe::Findings& findings) : findings_(findings) {}

  // Both pass over any other post than an AMO that writes.
  void add(const checker::SharedPost& post, const std::shared_ptr<AddressSpace>& owner);
  void remove(const checker::Post& post);
  // These enclose a write by a transfer.
  void compare_before(const checker::Post& writer);
  void note_write(const checker::Post& writer);
  // The process's id may be another's from now on, so its words are not read any more.
  void forget(checker::Space process);

 private:
  struct Word {
    std::optional<uint64_t> read() const;

    std::shared_ptr<const AddressSpace> owner;
    std::vector<checker::SharedPost> amos;
    std::optional<uint64_t> value;
  };

  template <class Visit>
  void for_each_word_near(const checker::Post& writer, Visit visit);

  observe::Findings& findings_;
  std::map<checker::Place, Word> words_;
};

}  // namespace gnisim::daemon
