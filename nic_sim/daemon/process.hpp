// An attached process, and what it holds of its NIC. A PE is one process, or several if it has children.
#pragma once

#include <deque>

#include "nic_sim/daemon/nic.hpp"
#include "nic_sim/daemon/unmap_watch.hpp"
#include "nic_sim/model/call_stack.hpp"
#include "nic_sim/state/descriptor_ring.hpp"

namespace gnisim::daemon {

class Job;

struct Domain {
  DomainId id{};
  uint32_t instance = 0;
  uint8_t credential = 0;
  bool shares_fma = false;
  protocol::KillMode kill_mode{};
  // Null while the domain is suspended.
  std::shared_ptr<Lease> fma;
  uint64_t retransmits = 0;
};

struct Subscription {
  protocol::Subscribe terms;
  std::deque<protocol::ErrorEvent> events;
};

struct Process : std::enable_shared_from_this<Process> {
  struct OwnedQueue {
    std::shared_ptr<Queue> queue;
    DomainId domain{};
    Lease lease;
    // Of a runtime, which empties it when it sees fit.
    bool is_library = false;
  };

  Process(std::shared_ptr<Job> its_job, Pe its_pe, pid_t its_pid, UniqueFd memory_file);
  Process(const Process&) = delete;

  ProcessPage& page() const { return page_mapping.as<ProcessPage>(); }
  Partition& partition() const { return nic.partition(); }
  ProcessMemory memory() const { return {pid, mem_fd.get()}; }
  LockScope lock_scope() const { return {nic.index(), static_cast<uint16_t>(slot_of_token(token))}; }

  void wake() const;
  // Tells the process that a datagram, a message or an error event is waiting.
  void announce_mail() const;
  // Has the process name that one as its tracer.
  void ask_to_admit(int32_t tracer) const;
  // Nothing that it has yet to post will land.
  void kill();
  // Gives back what is left once its domains are closed. Transactions in flight may keep the object a while
  // longer.
  void detach();

  // These refuse an id that the process does not hold.
  Domain& domain(DomainId id);
  OwnedQueue& queue(QueueId id);
  Region& region(RegionSlot slot) const;

  protocol::DomainOpened open_domain(const protocol::OpenDomain& request);
  // `site` is null if the process is ending.
  void close_domain(DomainId id, const SharedSite& site);
  void suspend_domain(DomainId id);
  void resume_domain(DomainId id);
  protocol::QueueCreated create_queue(const protocol::CreateQueue& request);

  RegionSlot register_region(const protocol::Register& request);
  void update_region(const protocol::UpdateRegion& request);
  void deregister(const protocol::Deregister& request) const;
  void share_segment(std::span<const protocol::Range> ranges, UniqueFd memory);
  void drop_segment(Address address);

  SiteId add_site(SharedSite site);
  // Null for a site that it has not told of.
  const SharedSite& site(SiteId id) const;

  // From `address` up to the next change between mappable and private memory.
  PageRun pages_at(Address address) const;

  // First, so that the NIC outlives all that is leased from it.
  std::shared_ptr<Job> job;
  Nic& nic;
  Pe pe;
  pid_t pid;
  UniqueFd mem_fd;
  // Only until the process has been sent its copy.
  UniqueFd page_fd;
  Mapping page_mapping;
  RingReader ring;
  uint32_t token;
  bool attached = true;
  bool is_killed = false;
  bool is_leaving = false;

  std::map<DomainId, Domain> domains;
  std::map<QueueId, OwnedQueue> queues;
  UnmapWatch unmap_watch{*this};
  std::map<uint64_t, Subscription> subscriptions;

 private:
  std::vector<RegionSlot> slots_of(DomainId id) const;

  // Gives whether any of them is a shared mapping.
  bool note_private_areas(std::span<const MemoryArea> areas);

  // By the address of the first range of each.
  std::map<Address, std::shared_ptr<Segment>> segments_;
  // Where they lie, by address.
  PageRuns mappable_;
  uint32_t last_domain_ = 0;
  std::vector<SharedSite> sites_;
};

// Under Yama a process admits its launcher's descendants, and a standing daemon is none of those. While this
// lives, the process admits the caller instead, if it is awake to be asked.
class TraceAdmission {
 public:
  explicit TraceAdmission(const Process& process);
  TraceAdmission(const TraceAdmission&) = delete;
  ~TraceAdmission();

 private:
  const Process& process_;
  bool has_asked_;
};

}  // namespace gnisim::daemon
