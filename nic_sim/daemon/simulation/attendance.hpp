// Which PEs a simulation must stand still for: those that are about to make their first call, and those that
// have made their last and are about to be reported as gone. Else the host would decide when they come and
// go.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "nic_sim/daemon/tables/process.hpp"

namespace gnisim::daemon {

class Attendance {
 public:
  // With `are_exits_reported`, the launcher tells of each PE's exit, and ends the job at a failure.
  Attendance(uint32_t pes, bool are_exits_reported);

  // Gives the process's number within its PE, from 0.
  uint32_t add(const Process& process);
  void remove(const Process& process);
  uint32_t number_of(const Process& process) const {
    return member(process.pe).processes.at(process.token).number;
  }
  size_t processes_of(Pe pe) const { return member(pe).processes.size(); }
  // A thread of the process has asked for a turn. True for the first.
  bool note_thread(const Process& process);
  void note_crash(Pe pe) { members_.at(raw(pe)).has_crashed = true; }
  void note_exit(Pe pe);

  std::optional<Pe> awaited() const {
    return has_given_up_ || awaited_.empty() ? std::nullopt : std::optional(*awaited_.begin());
  }
  // From now on nobody is awaited.
  void give_up() { has_given_up_ = true; }
  bool has_given_up() const { return has_given_up_; }
  // Whether each PE either has a process that takes turns, or has exited.
  bool is_complete() const { return absent_.empty(); }

 private:
  struct Joined {
    uint32_t number;
    bool has_asked = false;
  };
  struct Member {
    // By token.
    std::map<uint32_t, Joined> processes;
    uint32_t processes_seen = 0;
    bool has_crashed = false;
    bool has_exited = false;
  };

  const Member& member(Pe pe) const { return members_.at(raw(pe)); }
  void review(Pe pe);

  std::vector<Member> members_;
  bool are_exits_reported_;
  std::set<Pe> awaited_;
  std::set<Pe> absent_;
  bool has_given_up_ = false;
};

}  // namespace gnisim::daemon
