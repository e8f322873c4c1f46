// What a trace and a summary are made of. Times are microseconds from the run's start, on the program's
// clock.
#pragma once

#include <string>

#include "nic_sim/model/transaction.hpp"

namespace gnisim {

struct JobTitle {
  uint32_t id = 0;
  std::string program;
  std::string chip;
  uint32_t pes = 0;
  uint64_t seed = 0;
};

struct TransferRecord {
  Pe from{};
  // no_pe for a node that does not exist.
  Pe to{};
  Traffic traffic{};
  Unit unit{};
  uint64_t bytes = 0;
  double posted = 0;
  double landed = 0;
  double completed = 0;
  // Empty for success.
  std::string status;
  std::string call;
  std::string place;
};

// Of a rule, or of chaos.
struct Hit {
  Pe from{};
  double time = 0;
  std::string rule;
  std::string place;
};

}  // namespace gnisim
