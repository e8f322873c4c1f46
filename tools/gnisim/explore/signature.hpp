// What tells one failure from another, so that shrinking never slides from the bug that was found to a
// second.
#pragma once

#include <optional>
#include <string>

#include "tools/gnisim/explore/trials.hpp"

namespace gnisim::command {

class Signature {
 public:
  // Of a trial that has failed.
  explicit Signature(const Trial& trial);

  bool is_shown_by(const Trial& trial) const;
  bool is_hang() const { return status_ == protocol::hang_status; }
  // As in "PE 2 crashes (Aborted) at main (halo.c:42)", for a trial that shows it.
  std::string describe(const Trial& trial) const;

 private:
  int status_;
  // A crash or an exit with its place, or else the first finding. Without one the status must do.
  std::optional<protocol::Symptom> symptom_;
};

}  // namespace gnisim::command
