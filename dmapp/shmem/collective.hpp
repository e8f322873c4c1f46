// One collective call, from its entry to its exit.
//
// Members meet by dissemination, in tagged messages of DMAPP, so no group needs setup or work space, and
// pSync and pWrk are never written. Each message carries its sender's call and arguments, which the receiver
// compares. Data moves only between a first meeting and a last, so a member that is one call ahead disturbs
// nobody. That synchronises more than SHMEM promises, so the checker is told of the promised edges and sees
// none of this.
#pragma once

#include <array>
#include <initializer_list>
#include <string>

#include "group.hpp"

namespace gnisim::shmem {

// A collective routine and those who call it. Its elements have that many bytes.
struct GroupCall {
  const char* name;
  Group members;
  size_t element = 1;
  // Null for a team.
  const void* sync = nullptr;
};

GroupCall in_active_set(const char* name, int start, int log_stride, int size, const void* sync,
                        size_t element = 1);
Group world();

// A call that moves nothing may pass any pointers.
void require_buffers(const GroupCall& call, void* dest, size_t dest_bytes, const void* source,
                     size_t source_bytes);

class Collective {
 public:
  // One that all members must have alike.
  struct Argument {
    template <class Number>
    static Argument number(const char* name, Number value) {
      return {name, static_cast<uint64_t>(value), false};
    }
    static Argument address(const char* name, const void* pointer) {
      return {name, symmetric_name(pointer), true};
    }

    const char* name = nullptr;
    uint64_t value = 0;
    bool is_address = false;
  };
  // Of the values that the members bring to a meeting.
  struct Tally {
    // Of those before the caller.
    uint64_t sum = 0;
    uint64_t max = 0;
  };
  static constexpr int everyone = -1;

  // With `may_repeat`, the next such call may have the same pSync.
  Collective(const GroupCall& call, std::initializer_list<Argument> arguments, bool may_repeat = false);
  Collective(const Collective&) = delete;
  ~Collective();

  int own_member() const { return own_member_; }

  // The first meeting. The others may learn what the caller has done so far, if it is the `sender`.
  Tally enter(uint64_t value = 0, int sender = everyone);
  // Completes the caller's own transfers first.
  Tally meet(uint64_t value = 0);
  // Gives the value of the member that lies that far behind the caller, which gives its own to the one ahead.
  std::array<uint64_t, 2> shift(int distance, std::array<uint64_t, 2> values);

  // These are complete at the next meeting, or by complete().
  void put(int member, void* dest, const void* source, size_t bytes) const;
  void put(int member, void* dest, const void* source, const dmappx_strides_t& strides) const;
  void get(int member, void* dest, const void* source, size_t bytes) const;
  void complete() const;

 private:
  static constexpr size_t arguments_max = 6;
  struct Message {
    std::array<char, 48> call;
    std::array<uint64_t, arguments_max> arguments;
    std::array<uint64_t, 2> values;
  };

  dmappx_transfer_t transfer_to(int member, const void* address) const;
  std::string describe(size_t argument, uint64_t value) const;
  std::string describe() const;
  void compare(const Message& theirs, int pe) const;

  GroupCall call_;
  int own_member_;
  std::array<Argument, arguments_max> arguments_{};
  Message own_{};
  gnisim_collective_t checked_{};
};

// Tells the checker of a call of the group that needs no Collective.
void tell_of_call(const char* text, const Group& members);

// These complete nothing.
void sync_all(const char* call);
void sync_group(const GroupCall& call);

}  // namespace gnisim::shmem
