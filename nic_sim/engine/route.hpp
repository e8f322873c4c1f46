// What a driver tells the engine about the two ends of a transaction, and what it hears back.
#pragma once

#include <map>

#include "nic_sim/model/status.hpp"
#include "nic_sim/state/event_queue.hpp"
#include "nic_sim/state/process_memory.hpp"
#include "nic_sim/state/range_lock.hpp"

namespace gnisim::engine {

// A run of bytes that is contiguous in its process, and of one kind.
struct Run {
  enum class Kind : uint8_t {
    // This process can load and store it, at `address`.
    direct,
    // Reached by system calls, at `address` in its owner. Words are made atomic by a lock.
    private_memory,
    // The same, but mappable: others use CPU atomics on it, so words cannot be reached from here.
    unmapped,
  };

  Address address{};
  uint64_t length = 0;
  Kind kind = Kind::direct;
};

// The runs of a region by their offsets. There may be holes between them.
using Runs = std::map<uint64_t, Run>;

// A registered region, or a whole address space.
struct Window {
  Run whole;
  // If set, `whole` gives only the length.
  const Runs* runs = nullptr;
  ProcessMemory process;
  uint8_t credential = 0;
  bool read_only = false;
  LockScope scope;
  // The caller's own private memory, which others reach by system calls, and so is locked although it is
  // direct.
  bool is_exposed = false;

  bool is_direct() const { return runs == nullptr && whole.kind == Run::Kind::direct; }
  bool needs_locks() const { return is_exposed || !is_direct(); }
  std::byte* at(uint64_t offset) const { return pointer_to(whole.address + offset); }

  // From `offset` to the end of its run. Of length 0 in a hole.
  Run from(uint64_t offset) const;

  // This process's own memory: offsets are addresses.
  static Window own_memory(uint8_t credential) {
    return {{Address{0}, unlimited, Run::Kind::direct}, nullptr, {}, credential, false};
  }
};

struct Route {
  Chip chip{};
  Window local;
  Window remote;
  // The target region's queue, and the index of the process that owns it.
  const QueuePlace* queue = nullptr;
  uint32_t queue_owner = 0;
  Locker locker;
  // Of the pieces of an indexed transaction.
  const uint64_t* offsets = nullptr;
};

struct Outcome {
  enum class Kind : uint8_t {
    done,
    failed,
    // The rest have had no effect that a second try would spoil.
    busy,        // A lock is taken.
    refused,     // The system keeps this driver out of that process.
    not_mapped,  // This driver lacks a mapping.
  };

  Kind kind = Kind::done;
  Cause cause = Cause::none;
  Phase phase = Phase::target_request;
  bool remote_overrun = false;
  bool fired_channel = false;

  bool done() const { return kind == Kind::done; }

  static Outcome failure(Cause cause, Phase phase) { return {Kind::failed, cause, phase}; }
};

}  // namespace gnisim::engine
