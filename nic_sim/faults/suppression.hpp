// An entry of a file of suppressions: findings of one kind, or of any, that have a side at a place.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "nic_sim/faults/place.hpp"
#include "nic_sim/model/finding.hpp"

namespace gnisim::faults {

class Suppression {
 public:
  // Reads KIND:PLACE. Throws BadInput.
  explicit Suppression(std::string_view text);

  bool matches(Misuse misuse, const CallStack& stack) const {
    return kind_.value_or(misuse) == misuse && (!place_ || place_->is_on(stack));
  }

 private:
  // Each is empty for *.
  std::optional<Misuse> kind_;
  std::optional<Place> place_;
};

// The entries of a file, without comments, each with the number of its line. Throws BadInput.
std::vector<std::pair<size_t, std::string>> entries_of_list(std::string_view text);

}  // namespace gnisim::faults
