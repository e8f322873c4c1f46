// Process sets and their collectives. The members form a tree. An operation goes up the tree, combining
// values on its way, and the result comes down. Each message is a flagged put into the neighbour's inbox in
// Control, stamped with the round. No call blocks: each pset is a state machine that Progress advances.
#pragma once

#include <map>
#include <mutex>
#include <optional>

#include "internal.hpp"
#include "reduction.hpp"

namespace gnisim::dmapp {

class Pset {
 public:
  // A task is one collective operation. A barrier is a task without values.
  struct Task {
    const char* call;
    const void* in = nullptr;
    void* out = nullptr;
    size_t count = 0;
    size_t bytes = 0;
    Combiner combiner = nullptr;
  };

  enum class State : uint8_t { unexported, idle, gathering, awaiting_parent, spreading, cancelled };

  // `members` is sorted and holds this PE. `slot` is the pset's index in Control.
  Pset(const ControlPath& path, uint64_t identifier, std::vector<dmapp_pe_t> members, size_t slot);

  uint64_t identifier() const { return identifier_; }
  size_t slot() const { return slot_; }
  const std::vector<dmapp_pe_t>& members() const { return members_; }
  State state() const { return state_; }
  bool is_running() const {
    return state_ == State::gathering || state_ == State::awaiting_parent || state_ == State::spreading;
  }
  // An operation counts until the program has seen its end, however soon that came.
  bool is_unreported() const { return unreported_; }
  bool has_traffic() const { return !posts_.is_finished(); }

  // `slots` has the pset's index in the Control of at least each neighbour, by its place among the members.
  void connect(const std::map<size_t, size_t>& slots, size_t radix);
  void start(const Task& task);
  void advance();
  void cancel();
  // Gives the result of the operation that has ended. A failure is reported only once.
  dmapp_return_t take_result(const char* call);

 private:
  struct Neighbour {
    dmapp_pe_t pe;
    // This PE writes to that message of the neighbour. Control has the same address on all PEs.
    Control::PsetMessage* message;
  };

  // Gives false until the message is there. It ends the job if the sender has ended, unless the job keeps
  // going.
  bool receive(const Control::PsetMessage& message, dmapp_pe_t sender);
  // In a job that keeps going: whether the operation can no longer succeed, since a member has gone.
  bool has_lost_member() const;
  void send(const Neighbour& neighbour, Step step);
  uint64_t object_of_round() const;
  void end(State state);

  ControlPath path_;
  uint64_t identifier_;
  std::vector<dmapp_pe_t> members_;
  size_t slot_;
  std::optional<Neighbour> parent_;
  std::vector<Neighbour> children_;

  State state_ = State::unexported;
  Task task_{};
  uint64_t round_ = 0;
  size_t children_heard_ = 0;
  bool failed_ = false;
  // The posts that are under way repair earlier ones that failed.
  bool is_repairing_ = false;
  bool unreported_ = false;
  alignas(16) std::array<std::byte, reduction_bytes_max> values_{};
  InternalPosts posts_;
};

// The table of this PE's psets, under one lock.
class Psets final : public Service {
 public:
  explicit Psets(const ControlPath& path);

  dmapp_return_t create(const char* call, uint64_t identifier, std::vector<dmapp_pe_t> members,
                        uint32_t radix, dmapp_c_pset_handle_t& handle);
  dmapp_return_t export_to_members(const char* call, dmapp_c_pset_handle_t handle);
  dmapp_return_t destroy(const char* call, dmapp_c_pset_handle_t handle);
  dmapp_return_t start(dmapp_c_pset_handle_t handle, const Pset::Task& task);
  // Gives NOT_DONE while the operation runs, and then its result.
  dmapp_return_t test(const char* call, dmapp_c_pset_handle_t handle);
  dmapp_return_t wait(const char* call, dmapp_c_pset_handle_t handle);
  dmapp_return_t cancel(const char* call, dmapp_c_pset_handle_t handle);

  void advance() override;
  bool any_busy();

 private:
  template <class Body>
  dmapp_return_t with_pset(const char* call, dmapp_c_pset_handle_t handle, Body body);

  ControlPath path_;
  std::mutex mutex_;
  // A handle is a serial number, so a stale one finds nothing.
  std::map<dmapp_c_pset_handle_t, Pset> psets_;
  uint64_t last_serial_ = 0;
  size_t last_slot_ = 0;
};

}  // namespace gnisim::dmapp
