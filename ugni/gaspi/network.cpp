#include "network.hpp"

namespace gnisim::gaspi {
namespace {

// That is as many as the daemon takes from one process at a time.
constexpr Domain::Settings domain_settings{
    .first_instance = 0x6A59'0000, .posts_max = 16384, .has_local_events = true};

}  // namespace

uint64_t Deadline::milliseconds_left() {
  using std::chrono::milliseconds;
  if (is_endless()) return UINT64_MAX;
  const auto now = std::chrono::steady_clock::now();
  if (!end_) end_ = now + milliseconds(timeout_);
  return now < *end_ ? static_cast<uint64_t>(std::chrono::ceil<milliseconds>(*end_ - now).count()) : 0;
}

Network::Network()
    : Domain(domain_settings),
      failures_(static_cast<size_t>(pes())),
      transport_(*this, [this](const char* call, int rank, const char* cause) {
        note_failure(rank);
        explain(call, GASPI_ERROR, cause);
      }) {
  cards_ = start<RankCard>("gaspi_proc_init", [this](RankCard& own) { open_memory(own); });
}

void Network::open_memory(RankCard& own) {
  const auto ranks = static_cast<size_t>(pes());
  const size_t mailboxes = ranks * segments_max * sizeof(SegmentCard);
  const size_t buffers = mailboxes + Mailboxes::memory_bytes(ranks, Mailboxes::Slots::also_long);
  const size_t counts = buffers + ranks * passive_buffer_bytes;
  const size_t bytes = counts + ranks * sizeof(PassiveCounts);
  memory_ = map_memory(bytes);
  passive_buffers_ = memory_.get() + buffers;
  passive_counts_ = reinterpret_cast<PassiveCounts*>(memory_.get() + counts);
  mailboxes_.emplace(*this, transport_, memory_.get() + mailboxes, Mailboxes::Slots::also_long,
                     std::bind_front(&Network::in_control, this));
  own.control = expose("the library's memory", memory_.get(), bytes, &wake_ups());
}

void Network::advance() {
  take_wake_ups();
  transport_.reap();
  mailboxes_->advance();
}

void Network::require_open() const {
  if (is_closed_.load(std::memory_order_relaxed))
    reject(GASPI_ERR_NOINIT, "another thread has called gaspi_proc_term");
}

}  // namespace gnisim::gaspi
