// The daemon's half of --check. It looks at the memory and the tables that an event concerns, and tells the
// checker, which knows neither. It also compares what a post's buffer holds at the post, the landing and the
// completion, which shows a store that no instrumentation has seen.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <unordered_map>
#include <utility>
#include <vector>

#include "nic_sim/checker/checker.hpp"
#include "nic_sim/daemon/monitors/amo_watch.hpp"
#include "nic_sim/daemon/traffic/job_traffic.hpp"
#include "nic_sim/faults/suppression.hpp"
#include "nic_sim/protocol/command_messages.hpp"

namespace gnisim::daemon {

class CheckMonitor {
 public:
  CheckMonitor(JobTraffic& traffic, uint32_t pes, const std::vector<protocol::RuleText>& suppressions,
               std::function<void(const observe::Finding&)> on_finding);

  const observe::Findings& findings() const { return findings_; }
  // No process will tell of anything any more.
  void close();

  // These are in check_posts.cpp.
  void on(const event::Posted& posted, ModelTime time);
  void on(const event::Driven& driven, ModelTime time);
  void on(const event::StepBegins& step, ModelTime time);
  void on(const event::StepLanded& step, ModelTime time);
  void on(const event::StepsEnded& ended, ModelTime time);
  void on(const event::CompletionSeen& seen, ModelTime time);

  void on(const event::Attached& attached, ModelTime time);
  void on(const event::Described& described, ModelTime time);
  void on(const event::Noted& noted, ModelTime time);
  void on(const event::Registered& registered, ModelTime time);
  void on(const event::Deregistered& deregistered, ModelTime time);
  void on(const event::DomainClosed& closed, ModelTime time);
  void on(const event::CalledAlike& called, ModelTime time);
  void on(const event::Allocated& allocated, ModelTime time);
  void on(const event::Misused& misused, ModelTime time);
  void on(const event::Detached& detached, ModelTime time);

 private:
  // A post whose buffer is compared.
  struct Buffer {
    checker::SharedPost post;
    // What it should hold now; 0 if that is not known.
    uint64_t digest = 0;
    bool was_changed = false;
  };
  struct Registration {
    checker::Place base;
    uint64_t bytes = 0;
    DomainId domain{};
    SharedSite site;
    bool is_library = false;
  };
  struct RuntimeCall {
    uint64_t context = 0;
    uint32_t flags = 0;
    uint64_t number = 0;
  };
  struct Member {
    // Null once it has gone.
    const Process* process = nullptr;
    Pe pe{};
    protocol::NoteProgram program;
    // By operation: the posts whose completion the program has yet to see.
    std::multimap<uint64_t, checker::SharedPost> awaited;
    // By the post's serial number.
    std::map<uint64_t, Buffer> buffers;
    std::map<RegionSlot, Registration> registrations;
    // By thread.
    std::map<uint32_t, RuntimeCall> calls;
    bool has_exited = false;
  };
  struct Suppressor {
    protocol::RuleText entry;
    faults::Suppression suppression;
    bool has_matched = false;
  };

  Member& member_of(const Process& process) { return members_.at(process.token); }
  // Null for one that is not the program's.
  checker::SharedPost make_post(const Process& process, const Descriptor& descriptor);
  checker::SharedPost post_of(const Transfer& transfer) const;
  Buffer* buffer_of(const Transfer& transfer);
  void settle(const Process& process, const Descriptor& settlement);
  void retire(const Process& process, const Descriptor& retirement);
  void report_leak(Pe pe, const Registration& leaked);
  void read_rings() const;
  void close(Member& member);
  std::string variable_at(checker::Place place) const;
  bool is_suppressed(const observe::Finding& finding);

  JobTraffic& traffic_;
  uint32_t pes_;
  uint64_t calls_ = 0;
  std::vector<Suppressor> suppressors_;
  observe::Findings findings_;
  checker::Checker checker_;
  AmoWatch amos_{findings_};
  // By the process's token.
  std::map<checker::Space, Member> members_;
  std::unordered_map<TransferId, checker::SharedPost> in_flight_;
};

// Where the region's first byte lies. One of several ranges has offsets for addresses, and a space of its
// own.
inline checker::Place base_of(const Region& region) {
  return {region.base != Address{} || region.is_unpinned ? region.owner->token : raw(address_of(&region)),
          region.base};
}

}  // namespace gnisim::daemon
