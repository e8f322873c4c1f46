// The daemon's side of a job's board. PEs pass barriers there among themselves; the daemon tells them which
// PEs have ended, so that nobody waits for those.
#pragma once

#include "nic_sim/state/layout.hpp"
#include "nic_sim/state/shared_memory.hpp"

namespace gnisim::daemon {

class Barriers {
 public:
  Barriers() { board().guard.set(); }

  int fd() const { return file_.get(); }
  bool is_intact() const { return board().guard.is_intact(); }

  SimulatedTime& simulated_time() const { return board().time; }

  // For a job whose PEs do not all share this board.
  void open_job_barrier() const { board().job_barrier.open(); }
  void mark_ended(Pe pe, Board::Ending how) const {
    board().ended_count.fetch_add(1);
    board().ended.at(raw(pe)) = how;
    futex_wake_all(board().job_barrier.generation);
  }
  // For a PE that had ended.
  void mark_running(Pe pe) const {
    board().ended.at(raw(pe)) = Board::running;
    board().ended_count.fetch_sub(1);
  }

 private:
  Board& board() const { return mapping_.as<Board>(); }

  UniqueFd file_ = create_shared_memory("gnisim-board", sizeof(Board));
  Mapping mapping_{fd(), sizeof(Board)};
};

}  // namespace gnisim::daemon
