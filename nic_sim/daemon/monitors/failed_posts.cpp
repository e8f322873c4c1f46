#include "nic_sim/daemon/monitors/failed_posts.hpp"

#include <fmt/format.h>

#include <optional>
#include <tuple>
#include <utility>

#include "nic_sim/checker/wording.hpp"
#include "nic_sim/host/proc.hpp"

namespace gnisim::daemon {
namespace {

// A process that is ending has no memory at all, which is no misuse of anyone.
bool is_ending(const AddressSpace& process) {
  return read_file(fmt::format("/proc/{}/cmdline", process.pid)).empty();
}

std::optional<std::pair<Misuse, const char*>> misuse_of(Cause cause) {
  switch (cause) {
    case Cause::stale_handle:
    case Cause::stale_virtual_handle: return {{Misuse::deregistered_handle, "has been deregistered"}};
    case Cause::no_page: return {{Misuse::unmapped_memory, "is not mapped any more"}};
    case Cause::out_of_bounds: return {{Misuse::bounds, "reaches beyond its registration"}};
    case Cause::read_only: return {{Misuse::permission, "is registered read-only"}};
    case Cause::wrong_ptag: return {{Misuse::permission, "belongs to another ptag"}};
    case Cause::no_remote_queue: return {{Misuse::permission, "has no queue for the remote event"}};
    default: return std::nullopt;
  }
}

void report_refusal(observe::Findings& findings, const Router& router, const event::StepsEnded& ended,
                    checker::Post& failed) {
  using observe::Finding;
  const Process& process = ended.transfer.process;
  const Transaction& transaction = failed.transaction;
  auto misuse = misuse_of(ended.outcome.cause);
  const bool is_remote = ended.outcome.phase == Phase::target_request;
  const Nic* nic = is_remote ? router.nic(transaction.target) : &process.nic();
  if (!misuse || nic == nullptr || !process.is_attached || is_ending(*process.space)) return;
  const RegionSlot slot = is_remote ? transaction.remote_region : transaction.local_region;
  const uint64_t offset = is_remote ? transaction.remote_offset : transaction.local_offset;
  Finding::Memory memory{is_remote ? failed.target : failed.pe, Address{offset}, transaction.program_bytes()};
  std::optional<Finding::Side> other;
  std::string cure;
  if (misuse->first == Misuse::deregistered_handle) {
    // Without a former region the owner has ended, perhaps by a kill, and then that is the news.
    const FormerRegion* former = nic->former_region(slot);
    if (former == nullptr) return;
    memory = {former->owner, former->base + offset, memory.bytes};
    other = {former->owner, former->site, " deregistered it"};
  } else if (const Region* region = nic->region(slot)) {
    if (is_ending(*region->owner)) return;
    memory = {region->owner->pe, region->base + offset, memory.bytes};
    other = {region->owner->pe, region->site,
             fmt::format(" {} {} bytes at {:#x}", region->reserved ? "reserved" : "registered",
                         region->length, raw(region->base))};
    if (region->reserved && misuse->first == Misuse::unmapped_memory) {
      misuse->second = "is only reserved: no pages are attached there";
      cure = "attach them first, by GNI_MemRegister with GNI_MEM_UPDATE_REGION";
    }
  }
  if (is_remote) std::tie(failed.target, failed.remote.address) = std::pair(memory.owner, memory.address);
  Finding finding{misuse->first,
                  fmt::format("PE {} uses memory at {:#x} on PE {} that {}", raw(failed.pe),
                              raw(memory.address), raw(memory.owner), misuse->second),
                  {checker::side_of(failed)},
                  memory,
                  cure};
  if (other) finding.sides.push_back(*other);
  findings.add(finding);
}

}  // namespace

void report_failures(observe::Findings& findings, const Router& router, const event::StepsEnded& ended,
                     checker::Post& post) {
  const Transfer& transfer = ended.transfer;
  if (ended.outcome.kind == engine::Outcome::Kind::failed && !transfer.fate.error)
    report_refusal(findings, router, ended, post);
  if (!transfer.result.remote_overrun || transfer.fate.overruns) return;
  if (const Region* region = router.target_region(transfer.process.protection_domain(), post.transaction))
    findings.add(
        {Misuse::queue_overrun,
         fmt::format("the queue of PE {} was full with {} events, and lost one", raw(post.target),
                     region->queue->place().capacity),
         {checker::side_of(post), {post.target, region->site, " registered the memory with that queue"}}});
}

}  // namespace gnisim::daemon
