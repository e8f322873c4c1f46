#include "nic_sim/checker/heap_blocks.hpp"

#include <fmt/format.h>

#include "nic_sim/checker/wording.hpp"

namespace gnisim::checker {
namespace {

using observe::counted;
using observe::Finding;

// Beyond this distance from a block, an address is not taken for one of the heap.
constexpr uint64_t reach = 4096;

bool holds(const HeapBlocks::Block* block, Extent extent) {
  return block != nullptr && block->is_live() && block->extent.covers(extent);
}

}  // namespace

std::string name_of(const HeapBlocks::Block& block) {
  return fmt::format("the heap block of {}{}", counted(block.extent.bytes, "byte"),
                     block.allocation ? " from " + block.allocation->place : "");
}

std::vector<Extent> HeapBlocks::allocate(Space process, Extent block, const SharedSite& site) {
  Heap& heap = heaps_[process];
  auto former = heap.blocks.lower_bound(block.start);
  if (former != heap.blocks.begin() && std::prev(former)->second.extent.overlaps(block)) --former;
  std::shared_ptr<Block> replaced;
  if (former != heap.blocks.end() && former->first == block.start) {
    replaced = std::make_shared<Block>(former->second);
    replaced->former = nullptr;
  }
  heap.blocks.erase(former, heap.blocks.upper_bound(block.end()));
  heap.blocks[block.start] = {block, ++heap.changes, 0, site, nullptr, {}, replaced};

  std::vector<Extent> fresh;
  Address next = block.start;
  for (auto early = heap.written_early.lower_bound(block.start);
       early != heap.written_early.end() && early->first < block.end();
       early = heap.written_early.erase(early)) {
    if (early->first > next) fresh.push_back({next, early->first - next});
    next = std::max(next, early->second);
  }
  if (next < block.end()) fresh.push_back({next, block.end() - next});
  return fresh;
}

const HeapBlocks::Block* HeapBlocks::free(Space process, Address start, const SharedSite& site, Epoch epoch) {
  Heap& heap = heaps_[process];
  const auto found = heap.blocks.find(start);
  if (found == heap.blocks.end()) return nullptr;
  found->second.freed_by = ++heap.changes;
  found->second.release = site;
  found->second.released = epoch;
  return &found->second;
}

const HeapBlocks::Block* HeapBlocks::find(Space process, Address address) const {
  const auto heap = heaps_.find(process);
  if (heap == heaps_.end()) return nullptr;
  const auto next = heap->second.blocks.upper_bound(address);
  if (next == heap->second.blocks.begin()) return nullptr;
  const Block& block = std::prev(next)->second;
  return address < block.extent.end() + reach ? &block : nullptr;
}

uint64_t HeapBlocks::changes(Space process) const {
  const auto heap = heaps_.find(process);
  return heap != heaps_.end() ? heap->second.changes : 0;
}

void HeapBlocks::check_local(const Post& post, Extent extent) {
  judge(post, extent, post.local.space, post.pe);
}

void HeapBlocks::check_remote(Post& post, Extent extent) {
  post.heap_changes = changes(post.process);
  const Block* own = find(post.process, extent.start);
  const Block* targets = find(post.remote.space, extent.start);
  const bool is_early = own != nullptr && own->allocated_by > changes(post.remote.space);
  post.is_stale |= own != nullptr && !own->is_live() && own->extent.overlaps(extent);
  if (is_early && post.transaction.writes_remote()) {
    Address& end = heaps_[post.remote.space].written_early[extent.start];
    end = std::max(end, extent.end());
  }
  if (!holds(targets, extent))
    return is_early ? judge(post, extent, post.process, post.pe)
                    : judge(post, extent, post.remote.space, post.target);
  // The target may have put another block in the place of the one that the initiator means.
  const Block* meant = targets->former.get();
  if (meant != nullptr && holds(own, extent) && own->allocated_by == meant->allocated_by &&
      !post.clock.knows(meant->released))
    report_freed(post, extent, post.target, *meant, "has been freed");
}

void HeapBlocks::judge(const Post& post, Extent extent, Space process, Pe owner) {
  const Block* block = find(process, extent.start);
  if (holds(block, extent)) return;
  if (block != nullptr && !block->is_live() && block->extent.overlaps(extent))
    return report_freed(post, extent, owner, *block, "has been freed");
  const Block* next = find(process, Address{raw(extent.end()) - 1});
  const bool starts_before =
      next != nullptr && next != block && (block == nullptr || !block->extent.overlaps(extent));
  if (starts_before) block = next;
  if (block == nullptr) return;
  findings_.add(Misuse::heap_overrun, post.pe, post.site, block->allocation, [&] {
    const std::string how =
        starts_before ? fmt::format("starts {} before", counted(block->extent.start - extent.start, "byte"))
                      : fmt::format("reaches {} beyond", counted(extent.end() - block->extent.end(), "byte"));
    return Finding{
        Misuse::heap_overrun,
        fmt::format("{} {} {}, at {:#x}", noun_for(post), how, name_of(*block), raw(block->extent.start)),
        {side_of(post), {owner, block->allocation, " allocated it"}},
        Finding::Memory{owner, extent.start, extent.bytes, name_of(*block)}};
  });
}

void HeapBlocks::report_freed(const Post& post, Extent extent, Pe owner, const Block& block,
                              const char* how) {
  findings_.add(Misuse::use_after_free, post.pe, post.site, block.release, [&] {
    return Finding{
        Misuse::use_after_free,
        fmt::format("{} touches {}, at {:#x}, which {}", noun_for(post), name_of(block),
                    raw(block.extent.start), how),
        {side_of(post), {owner, block.release, " freed it"}, {owner, block.allocation, " allocated it"}},
        Finding::Memory{owner, extent.start, extent.bytes, name_of(block)}};
  });
}

}  // namespace gnisim::checker
