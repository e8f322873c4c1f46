#include "nic_sim/daemon/tables/segment.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <csignal>
#include <system_error>

namespace gnisim::daemon {
namespace {

// The daemon maps at most half of its address space.
constexpr uint64_t mapped_bytes_max = uint64_t{1} << 46;
// One transaction may be using this many segments at once.
constexpr size_t segments_spared = 3;

// One list serves all jobs, since they share the daemon's address space.
struct MappedSegments {
  // The one that was used longest ago comes first.
  std::list<Segment*> by_use;
  uint64_t bytes = 0;
};

MappedSegments& mapped_segments() {
  static MappedSegments all;
  return all;
}

// A page that its file has lost becomes one of nobody's, as a pinned page does on a Cray. Else one program
// could end a daemon that serves others.
void replace_lost_page(int signal, siginfo_t* fault, void* /*context*/) {
  const auto page = static_cast<uint64_t>(getpagesize());
  const auto maps_fault = [&](const Segment* segment) { return segment->maps(fault->si_addr); };
  if (fault->si_code == BUS_ADRERR && std::ranges::any_of(mapped_segments().by_use, maps_fault) &&
      mmap(pointer_to(Address{round_down(raw(address_of(fault->si_addr)), page)}), page,
           PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED)
    return;
  std::signal(signal, SIG_DFL);
  raise(signal);
}

void outlive_lost_pages() {
  struct sigaction action {};
  action.sa_sigaction = replace_lost_page;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGBUS, &action, nullptr);
}

}  // namespace

Segment::Segment(SegmentTable& table, UniqueFd memory, uint64_t length, bool is_adopted)
    : table_(table), memory_(std::move(memory)), length_(length) {
  if (is_adopted) outlive_lost_pages();
  if (length == 0 || (!is_adopted && !is_sealed_memory(fd(), length)))
    refuse(Code::invalid_param, "that is not sealed memory of {} bytes", length);
  id_ = {table.indexes_.take(), ++table.last_serial_};
  try {
    map();
  } catch (...) {
    table.indexes_.give_back(id_.index);
    throw;
  }
  table.by_serial_[id_.serial] = this;
}

Segment::~Segment() {
  if (mapping_.data() != nullptr) unmap();
  table_.by_serial_.erase(id_.serial);
  table_.indexes_.give_back(id_.index);
  table_.fabric_.header().dropped_segments.fetch_add(1);
}

void Segment::map() {
  MappedSegments& all = mapped_segments();
  const auto can_evict = [&] { return all.by_use.size() > segments_spared; };
  while (!fits(all.bytes, length_, mapped_bytes_max) && can_evict()) all.by_use.front()->unmap();
  for (Mapping made;; all.by_use.front()->unmap()) {
    try {
      made = Mapping(fd(), length_);
      place_ = all.by_use.insert(all.by_use.end(), this);
      mapping_ = std::move(made);
      all.bytes += length_;
      return;
    } catch (const std::system_error&) {
      if (!can_evict()) throw;
    }
  }
}

void Segment::unmap() {
  mapping_ = {};
  mapped_segments().by_use.erase(place_);
  mapped_segments().bytes -= length_;
}

std::byte* Segment::data() try {
  auto& by_use = mapped_segments().by_use;
  mapping_.data() == nullptr ? map() : by_use.splice(by_use.end(), by_use, place_);
  return mapping_.data();
} catch (const std::system_error&) {
  return nullptr;
}

}  // namespace gnisim::daemon
