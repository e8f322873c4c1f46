#include "pset.hpp"

#include <algorithm>
#include <cstring>

#include "ugni/conduit/tree.hpp"

namespace gnisim::dmapp {
namespace {

// In a stamp, this bit says that some member's traffic has failed.
constexpr uint64_t failure_bit = 1;
// An export asks each member of a pset of up to this size, and so finds any that has not created it.
constexpr size_t members_asked_max = 64;

size_t place_of(dmapp_pe_t pe, const std::vector<dmapp_pe_t>& members) {
  return static_cast<size_t>(std::lower_bound(members.begin(), members.end(), pe) - members.begin());
}

}  // namespace

Pset::Pset(const ControlPath& path, uint64_t identifier, std::vector<dmapp_pe_t> members, size_t slot)
    : path_(path),
      identifier_(identifier),
      members_(std::move(members)),
      slot_(slot),
      // The rounds of different identifiers lie far apart, so that a late message of a cancelled pset means
      // nothing to the next.
      round_(identifier * 0x9E37'79B9'7F4A'7C15 >> 32 << 32),
      posts_(path) {}

void Pset::connect(const std::map<size_t, size_t>& slots, size_t radix) {
  auto& inboxes = path_.network.control().inboxes;
  const size_t own = place_of(path_.network.job().pe, members_);
  const Tree tree{members_.size(), radix};
  if (own != 0) {
    const size_t parent = tree.parent_of(own);
    parent_ = {members_[parent], &inboxes[slots.at(parent)].from_children[tree.place_among_siblings(own)]};
  }
  children_.clear();
  for (size_t child = tree.first_child_of(own); child < tree.end_of_children_of(own); ++child) {
    children_.push_back({members_[child], &inboxes[slots.at(child)].from_parent});
  }
  state_ = State::idle;
}

// No member can start the next round but one before all have seen the end of this one.
uint64_t Pset::object_of_round() const {
  const uint64_t name =
      gnisim_sync_object("dmapp_pset", identifier_, static_cast<uint64_t>(members_.front()));
  return name + round_ / 2 % 2;
}

void Pset::start(const Task& task) {
  task_ = task;
  if (task.bytes != 0) std::memcpy(values_.data(), task.in, task.bytes);
  round_ += 2 * failure_bit;
  gnisim_release(object_of_round(), GNISIM_SYNC_COLLECTIVE);
  children_heard_ = 0;
  failed_ = false;
  unreported_ = true;
  state_ = State::gathering;
  path_.progress.add_background_task();
  advance();
}

bool Pset::receive(const Control::PsetMessage& message, dmapp_pe_t sender) {
  const bool ended = gnisim_pe_ended(sender) != 0;
  const uint64_t stamp = message.stamp.load(std::memory_order_acquire);
  if ((stamp & ~failure_bit) != round_) {
    if (ended && gnisim_losses() == 0) gnisim_stranded(task_.call, sender);
    return false;
  }
  failed_ |= (stamp & failure_bit) != 0;
  return true;
}

// A member that has exited may have had its result, but not before this one has done its part.
bool Pset::has_lost_member() const {
  if (gnisim_losses() == 0 || state_ == State::spreading) return false;
  const auto is_lost = [this](dmapp_pe_t member) {
    const int how = gnisim_pe_ended(member);
    return how != 0 &&
           (how == GNISIM_PE_DIED || state_ == State::gathering || (parent_ && member == parent_->pe));
  };
  // What a parent has sent has landed before it counts as ended.
  return std::any_of(members_.begin(), members_.end(), is_lost) &&
         (state_ == State::gathering ||
          (path_.network.control().inboxes[slot_].from_parent.stamp & ~failure_bit) != round_);
}

// One inbox is enough: a neighbour sends its next message only after it has had our answer to this one.
void Pset::send(const Neighbour& neighbour, Step step) {
  is_repairing_ = step == Step::repair;
  const RemoteAddress remote = path_.network.in_control(neighbour.pe, neighbour.message->values.data());
  posts_.signal(task_.call, remote, std::span(values_).first(task_.bytes),
                address_of(&neighbour.message->stamp), round_ | (failed_ ? failure_bit : 0), step);
}

void Pset::advance() {
  const Control::PsetInbox& inbox = path_.network.control().inboxes[slot_];
  if (has_lost_member()) {
    // The other members may never come, so it waits for none. Those below it may have come already.
    failed_ = true;
    for (const Neighbour& child : children_) send(child, Step::repair);
    state_ = State::spreading;
  }
  if (state_ == State::gathering) {
    // The children are combined in a fixed order, so that floating-point results repeat.
    for (; children_heard_ < children_.size(); ++children_heard_) {
      const Control::PsetMessage& message = inbox.from_children[children_heard_];
      if (!receive(message, children_[children_heard_].pe)) return;
      if (task_.bytes != 0) task_.combiner(values_.data(), message.values.data(), task_.count);
    }
    if (parent_) send(*parent_, Step::ordinary);
    state_ = State::awaiting_parent;
  }
  if (state_ == State::awaiting_parent) {
    if (!posts_.is_finished()) return;
    if (parent_ && posts_.has_failed()) {
      // The message to the parent was lost. Send it the failure instead, so that every member fails and none
      // waits.
      posts_.take_result();
      failed_ = true;
      if (!is_repairing_) {
        send(*parent_, Step::repair);
        return advance();
      }
    } else if (parent_) {
      if (!receive(inbox.from_parent, parent_->pe)) return;
      values_ = inbox.from_parent.values;
    }
    for (const Neighbour& child : children_) send(child, Step::ordinary);
    state_ = State::spreading;
  }
  if (state_ == State::spreading && posts_.is_finished()) {
    const bool is_lost = posts_.take_result() != DMAPP_RC_SUCCESS;
    // Some members have the result already, so the others must get the same.
    if (is_lost && !is_repairing_) {
      for (const Neighbour& child : children_) send(child, Step::repair);
      return advance();
    }
    failed_ |= is_lost;
    if (task_.bytes != 0 && !failed_) std::memcpy(task_.out, values_.data(), task_.bytes);
    end(State::idle);
  }
}

void Pset::end(State state) {
  state_ = state;
  path_.progress.remove_background_task();
}

void Pset::cancel() {
  if (is_running()) end(State::cancelled);
}

dmapp_return_t Pset::take_result(const char* call) {
  if (std::exchange(unreported_, false)) gnisim_acquire(object_of_round(), 0);
  return std::exchange(failed_, false)
             ? reject(call, DMAPP_RC_TRANSACTION_ERROR, "a member's part of the collective has failed")
             : DMAPP_RC_SUCCESS;
}

Psets::Psets(const ControlPath& path) : path_(path) {}

template <class Body>
dmapp_return_t Psets::with_pset(const char* call, dmapp_c_pset_handle_t handle, Body body) {
  const std::lock_guard lock(mutex_);
  const auto found = psets_.find(handle);
  if (found == psets_.end())
    return reject(call, DMAPP_RC_INVALID_PARAM, "%p is not a pset, or has been destroyed",
                  static_cast<void*>(handle));
  return body(found->second);
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): try_emplace moves it
dmapp_return_t Psets::create(const char* call, uint64_t identifier, std::vector<dmapp_pe_t> members,
                             uint32_t radix, dmapp_c_pset_handle_t& handle) {
  const std::lock_guard lock(mutex_);
  Control& control = path_.network.control();
  for (const auto& [known, pset] : psets_) {
    if (pset.identifier() == identifier)
      return reject(call, DMAPP_RC_BUSY, "the identifier %" PRIu64 " is in use", identifier);
  }
  if (psets_.size() >= psets_max)
    return reject(call, DMAPP_RC_NO_SPACE, "this PE has %zu psets already; destroy some", psets_max);
  do {
    last_slot_ = (last_slot_ + 1) % psets_max;
  } while (control.pset_names[last_slot_].identifier != 0);
  Control::PsetInbox& inbox = control.inboxes[last_slot_];
  inbox.from_parent.stamp = 0;
  for (auto& message : inbox.from_children) message.stamp = 0;
  handle = reinterpret_cast<dmapp_c_pset_handle_t>(++last_serial_);
  psets_.try_emplace(handle, path_, identifier, std::move(members), last_slot_);
  control.pset_names[last_slot_].radix = radix;
  control.pset_names[last_slot_].identifier = identifier;
  return DMAPP_RC_SUCCESS;
}

dmapp_return_t Psets::export_to_members(const char* call, dmapp_c_pset_handle_t handle) {
  uint64_t identifier = 0;
  std::vector<dmapp_pe_t> members;
  const dmapp_return_t found = with_pset(call, handle, [&](const Pset& pset) {
    identifier = pset.identifier();
    if (pset.state() == Pset::State::unexported) members = pset.members();
    return pset.state() != Pset::State::cancelled
               ? DMAPP_RC_SUCCESS
               : reject(call, DMAPP_RC_INVALID_PARAM, "after a cancellation the pset can only be destroyed");
  });
  if (found != DMAPP_RC_SUCCESS || members.empty()) return found;

  // The members are asked without the lock, since a wait advances the other psets.
  std::map<size_t, size_t> slots;
  uint64_t radix = 0;
  std::array<Control::PsetName, psets_max> names{};
  const size_t own = place_of(path_.network.job().pe, members);
  for (size_t place = 0; place < members.size(); ++place) {
    if (place != 0 && members.size() > members_asked_max &&
        !Tree{members.size(), radix}.are_neighbours(place, own))
      continue;
    const dmapp_pe_t member = members[place];
    InternalPosts posts(path_);
    posts.get(call, path_.network.in_control(member, &path_.network.control().pset_names), &names,
              sizeof names);
    if (const dmapp_return_t result = posts.wait(); result != DMAPP_RC_SUCCESS) return result;
    const auto* name = std::find_if(names.begin(), names.end(), [&](const Control::PsetName& named) {
      return named.identifier == identifier;
    });
    if (name == names.end()) {
      gnisim_relax();
      return reject(call, DMAPP_RC_NOT_FOUND,
                    "PE %d has not created the pset %" PRIu64 "; put a barrier between create and export",
                    member, identifier);
    }
    slots[place] = static_cast<size_t>(name - names.begin());
    // The first member's radix holds for all, so that they build the same tree.
    if (radix == 0) radix = std::clamp<uint64_t>(name->radix, 1, radix_max);
  }
  return with_pset(call, handle, [&](Pset& pset) {
    if (pset.state() == Pset::State::unexported) pset.connect(slots, radix);
    return DMAPP_RC_SUCCESS;
  });
}

dmapp_return_t Psets::destroy(const char* call, dmapp_c_pset_handle_t handle) {
  return with_pset(call, handle, [&](const Pset& pset) {
    if (pset.is_running() || pset.has_traffic())
      return reject(call, DMAPP_RC_BUSY, "an operation or its traffic is outstanding");
    path_.network.control().pset_names[pset.slot()].identifier = 0;
    psets_.erase(handle);
    return DMAPP_RC_SUCCESS;
  });
}

dmapp_return_t Psets::start(dmapp_c_pset_handle_t handle, const Pset::Task& task) {
  return with_pset(task.call, handle, [&](Pset& pset) {
    if (pset.state() == Pset::State::unexported)
      return reject(task.call, DMAPP_RC_INVALID_PARAM, "the pset has not been exported");
    if (pset.state() == Pset::State::cancelled)
      return reject(task.call, DMAPP_RC_INVALID_PARAM, "after a cancellation the pset can only be destroyed");
    if (pset.is_unreported())
      return reject(task.call, DMAPP_RC_BUSY, "the pset has an operation; test or wait for it first");
    pset.start(task);
    return DMAPP_RC_SUCCESS;
  });
}

dmapp_return_t Psets::test(const char* call, dmapp_c_pset_handle_t handle) {
  return with_pset(call, handle, [&](Pset& pset) {
    if (pset.state() == Pset::State::cancelled)
      return reject(call, DMAPP_RC_INVALID_PARAM, "after a cancellation the pset can only be destroyed");
    return pset.is_running() ? DMAPP_RC_NOT_DONE : pset.take_result(call);
  });
}

dmapp_return_t Psets::cancel(const char* call, dmapp_c_pset_handle_t handle) {
  return with_pset(call, handle, [](Pset& pset) {
    pset.cancel();
    return DMAPP_RC_SUCCESS;
  });
}

void Psets::advance() {
  const std::lock_guard lock(mutex_);
  for (auto& [handle, pset] : psets_) {
    if (pset.is_running()) pset.advance();
  }
}

bool Psets::any_busy() {
  const std::lock_guard lock(mutex_);
  return std::any_of(psets_.begin(), psets_.end(),
                     [](const auto& known) { return known.second.is_running(); });
}

dmapp_return_t Psets::wait(const char* call, dmapp_c_pset_handle_t handle) {
  dmapp_return_t result = DMAPP_RC_NOT_DONE;
  gnisim_wait_t awaited{"its process set", -1};
  with_pset(call, handle, [&](const Pset& pset) {
    awaited.group = pset.identifier();
    awaited.members = pset.members().data();
    awaited.member_count = static_cast<uint32_t>(pset.members().size());
    return DMAPP_RC_SUCCESS;
  });
  if (awaited.members == nullptr) return DMAPP_RC_INVALID_PARAM;
  path_.progress.wait_for(awaited, [&] { return (result = test(call, handle)) != DMAPP_RC_NOT_DONE; });
  return result;
}

}  // namespace gnisim::dmapp
