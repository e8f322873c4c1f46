// What a process asks as a member of its job.
#pragma once

#include <optional>
#include <variant>

#include "nic_sim/host/modules.hpp"
#include "nic_sim/model/finding.hpp"
#include "nic_sim/model/sight.hpp"
#include "nic_sim/model/topology.hpp"
#include "nic_sim/protocol/replies.hpp"
#include "nic_sim/protocol/role.hpp"

namespace gnisim::protocol {

// ---- Joining and leaving ----

// For a kernel that tells each end of a socket its own process id, as gVisor does. The reply is the daemon's.
struct Introduce {
  using Reply = Count;
  int32_t process = 0;
};

// Under --timing: what the threads charge themselves for.
struct Costs {
  double cpu_scale = 0;
  // In bytes a second.
  double register_rate = 0;
  double deregister_rate = 0;
  // For a barrier of all PEs that does not cross the network.
  int64_t barrier_ns = 0;
};

struct JobInfo {
  bool spans_hosts() const { return pes_on_host != 0; }

  JobId id{};
  Chip chip{};
  uint32_t credential_set = 0;
  std::vector<NicAddress> node_of_pe;
  std::vector<uint32_t> command_sizes;
  bool explain = false;
  Topology topology;
  std::optional<Costs> costs;
  bool checks = false;
  bool shows_crashes = false;
  // 0 unless the job spans hosts.
  uint32_t pes_on_host = 0;
  bool is_simulated = false;
  // The user counts on the seed, and so hears when it is not enough.
  bool promises_exactness = false;
  bool keeps_going = false;
  // It is set under chaos.
  std::optional<uint64_t> chaos_seed;
};

// Comes with the fabric, the process page, the board, the doorbell, the lifeline, and any streams that the
// launcher has shared.
struct Attached {
  JobInfo job;
  uint32_t fabric_nodes = 0;
  uint32_t fabric_processes = 0;
  uint64_t fabric_arena_bytes = 0;
  uint32_t token = 0;
  uint32_t node_index = 0;
  // Before it reads the hazards.
  bool makes_remote_fences = false;
};

// Comes with the process's /proc/self/mem, if it could open that.
struct Attach {
  using Reply = Attached;
  LaunchId launch{};
  // Names the other launcher's job. Empty for a PE that gnisim started.
  std::string group;
  Pe pe{};
  uint32_t pes = 0;
  std::string program;
};

struct AbortJob {
  using Reply = Done;
  int32_t status = 0;
};

struct KillPe {
  using Reply = Done;
  Pe pe{};
  int32_t status = 0;
};

// The process is about to exit with 0, and no launcher will judge its run. The last to leave gets the
// judgement. In a job that spans hosts that is PE 0, which asks until it gets it.
struct Leave {
  using Reply = std::optional<Judgement>;
};

// ---- Process management ----

struct NotePmi {
  using Reply = Done;
  bool open = false;
};

// All PEs of this host are at the barrier of a job that spans hosts.
struct Arrive {
  using Reply = Done;
};

// Contribute, pass the barrier, then Collect.
struct Contribute {
  using Reply = Done;
  bool node_only = false;
  std::string bytes;
};

struct Collect {
  using Reply = Text;
  bool node_only = false;
};

// In place of Collect, for a job on one host. The reply is the size of the file that comes with it.
struct CollectShared {
  using Reply = Count;
};

struct PutValue {
  using Reply = Done;
  std::string key;
  std::string value;
};

struct GetValue {
  static constexpr Role role = Role::poll;
  using Reply = Text;
  std::string key;
};

using MemberRequests = std::variant<Introduce, Attach, AbortJob, Leave, NotePmi, Arrive, Contribute, Collect,
                                    CollectShared, PutValue, GetValue, KillPe>;

// ---- What a process reports of itself ----

// Return addresses, innermost first. The reply is the SiteId.
struct NoteSite {
  using Reply = Count;
  std::vector<CodePlace> returns;
  // The name that a runtime has given its call, if it has.
  std::string call;
};

// Under --check, once.
struct NoteProgram {
  using Reply = Done;
  Sight sight{};
  std::string executable;
  // How far it lies from the addresses in its file.
  uint64_t shift = 0;
  // It has an MPI whose calls are not seen.
  bool is_blind = false;
};

// A block of a symmetric heap has been allocated, resized or freed. It may be at both places.
struct NoteHeap {
  using Reply = Done;
  // Either is 0 if there is none.
  Address former{};
  Address block{};
  uint64_t bytes = 0;
  // So many at its start hold data already.
  uint64_t kept_bytes = 0;
  SiteId site{};
  uint32_t thread = 0;
};

struct NoteMisuse {
  using Reply = Done;
  Misuse misuse{};
  std::string text;
  SiteId site{};
  // Of an earlier call that has a part in it.
  SiteId other{};
};

// A call that all PEs must make alike, or all members of a collective.
struct NoteSymmetric {
  using Reply = Done;
  std::string text;
  SiteId site{};
  uint32_t thread = 0;
  std::optional<CollectiveCall> collective;
};

// The reply comes when the stack has been taken.
struct NoteCrash {
  using Reply = Done;
  int32_t thread = 0;
  int32_t signal = 0;
};

// A stranded process has waited for a PE that had ended. A misuse is one that a runtime cannot answer with a
// code.
enum class FailureCause : uint8_t { own_choice, stranded, misuse };
constexpr FailureCause last_of(FailureCause /*any*/) { return FailureCause::misuse; }

// The process exits with a status other than 0.
struct NoteFailure {
  using Reply = Done;
  int32_t status = 0;
  SiteId site{};
  // Why it ends the whole job, if it does.
  std::string reason;
  FailureCause cause{};
};

using ReportRequests =
    std::variant<NoteSite, NoteProgram, NoteHeap, NoteMisuse, NoteSymmetric, NoteCrash, NoteFailure>;

}  // namespace gnisim::protocol
