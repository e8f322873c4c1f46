// What a trace and a summary are made of. Times are microseconds from the run's start, on the program's
// clock.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "nic_sim/model/topology.hpp"
#include "nic_sim/model/transaction.hpp"
#include "nic_sim/model/wait_note.hpp"

namespace gnisim {

// In bytes a second.
struct LinkRates {
  double port = 0;
  double link = 0;
  double narrow_link = 0;
};

struct Layout {
  Topology topology;
  std::vector<NicAddress> node_of_pe;
  LinkRates rates;
};

struct JobTitle {
  uint32_t id = 0;
  std::string program;
  std::string chip;
  uint32_t pes = 0;
  uint64_t seed = 0;
  // "host", "simulated" or "timing". A trace of version 1 has neither this nor a layout, and no waits.
  std::string clock;
  std::optional<Layout> layout;
  // The results of the sweep that has made the trace, as JSON.
  std::string sweep;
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
  // The places of the next few callers, as in "halo.c:42 from main.c:7".
  std::string callers;
};

// What has ended a wait: the completion of the PE's own transfer to the awaited one, or what that one has
// done.
enum class WaitCause : uint8_t { unknown, transfer, peer, unfinished };
constexpr WaitCause last_of(WaitCause /*any*/) { return WaitCause::unfinished; }
inline constexpr std::array<std::string_view, 4> wait_cause_names = {"unknown", "transfer", "peer",
                                                                     "unfinished"};

struct WaitRecord {
  Pe pe{};
  // 0 for the first thread of the PE's first process.
  uint32_t thread = 0;
  WaitKind kind{};
  double begun = 0;
  double ended = 0;
  WaitCause cause{};
  Pe awaited = no_pe;
  // When the transfer was posted, or the peer has acted.
  double caused = 0;
  std::string call;
  std::string place;
  std::string callers;
};

// From a PE's first call to its end.
struct Life {
  Pe pe{};
  double begun = 0;
  double ended = 0;
  bool has_exited = false;
};

// Why a job has failed, or that it has not.
struct Ending {
  // As in "PE 2 crashed (Segmentation fault)".
  std::string text;
  // Empty if only another launcher knows it.
  std::optional<int32_t> status;
  Pe pe = no_pe;
  // A line for each frame.
  std::vector<std::string> stack;
};

// A post, or without a target the end of a wait.
struct StoryStep {
  Pe pe{};
  Pe target = no_pe;
  std::string call;
  std::string place;
  // As what is held, or the held PE's steps round the hold.
  bool is_on_same_memory = false;
};

// What the others have done while one rule held something back. Without a rule it has the job's last steps.
struct Episode {
  std::string rule;
  StoryStep held;
  std::vector<StoryStep> meanwhile;
};

// Of a rule, or of chaos.
struct Hit {
  Pe from{};
  double time = 0;
  std::string rule;
  std::string place;
};

}  // namespace gnisim
