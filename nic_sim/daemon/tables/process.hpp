// An attached process, and what it holds of its NIC. A PE is one process, or several if it has children.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "nic_sim/daemon/tables/unmap_watch.hpp"
#include "nic_sim/state/descriptor_ring.hpp"

namespace gnisim::daemon {

// What GNI_CdmAttach makes.
struct CommunicationDomain {
  DomainId id{};
  uint32_t instance = 0;
  uint8_t credential = 0;
  bool shares_fma = false;
  protocol::KillMode kill_mode{};
  protocol::ForkMode fork_mode{};
  // It has neither while it is suspended.
  std::shared_ptr<Lease> fma;
  Lease dla;
  uint64_t retransmits = 0;
};

struct ErrorSubscription {
  protocol::Subscribe terms;
  std::deque<protocol::ErrorEvent> events;
};

class Process {
  // It comes first, so that the NIC outlives all that is leased from it.
  std::shared_ptr<Nic> nic_;
  UniqueFd page_file_;
  Mapping page_mapping_;

 public:
  struct OwnedQueue {
    std::shared_ptr<CompletionQueue> queue;
    DomainId domain{};
    Lease lease;
    // The queue is a runtime's, which empties it when it sees fit.
    bool is_library = false;
  };

  Process(std::shared_ptr<Nic> nic, Pe its_pe, pid_t its_pid, UniqueFd memory_file);
  Process(const Process&) = delete;

  Nic& nic() const { return *nic_; }
  ProtectionDomain& protection_domain() const { return nic_->protection_domain(); }
  ProcessPage& page() const { return page_mapping_.as<ProcessPage>(); }
  // The daemon needs no descriptor of the page once the process has its copy.
  UniqueFd take_page_file() { return std::move(page_file_); }

  void wake() const;
  // Has the daemon look at the ring again, as the process does when it fills it.
  void mark_ring_pending() const;
  // Tells the process that a datagram, a message or an error event is waiting.
  void announce_mail() const;
  // Nothing that it has yet to post will land.
  // With a status other than 0 it is only asked to exit with that, by a signal that it may have blocked.
  void kill(int32_t status = 0);
  // The same, and nothing reaches its memory from this moment on.
  void crash(int32_t status = 0);
  // Gives back what is left once its domains are closed. Its transfers may keep the object a while longer.
  void release();

  // These three refuse an id that the process does not hold.
  CommunicationDomain& domain(DomainId id);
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
  void drop_segment(Address address);
  // Of an adopted segment.
  void note_unmapped(protocol::Range range);
  std::vector<protocol::Range> unforked_pages() const;

  SiteId add_site(SharedSite site);
  // Null for a site that the process has not told of.
  const SharedSite& site(SiteId id) const;

  const Pe pe;
  const pid_t pid;
  const uint32_t token;
  const std::shared_ptr<AddressSpace> space;
  RingReader ring;
  // A record of one ring may call for reading another, and so for reading the first again.
  bool is_ring_in_use = false;
  UnmapWatch unmap_watch;
  // Once this is false, the process's id may be another's.
  bool is_attached = true;
  bool is_killed = false;
  std::map<DomainId, CommunicationDomain> domains;
  std::map<QueueId, OwnedQueue> queues;
  std::map<uint64_t, ErrorSubscription> subscriptions;

 private:
  std::vector<RegionSlot> slots_of(DomainId id) const;
  void suspend_regions(DomainId id) const;
  // Returns whether any of the areas is a shared mapping.
  bool note_private_areas(std::span<const MemoryArea> areas) const;
  Lease lease(Resource resource, uint64_t amount = 1) const {
    return nic_->resources().lease(pe, resource, amount);
  }
  Lease lease_dla(bool shares_fma) const {
    return lease(Resource::dla, dla_credits_of_domain(protection_domain().chip(), shares_fma));
  }

  uint32_t last_domain_ = 0;
  std::vector<SharedSite> sites_;
};

}  // namespace gnisim::daemon
