#include "tests/daemon/testbed.hpp"

#include <fmt/format.h>

#include <cstring>

#include "nic_sim/daemon/log.hpp"

namespace test {
namespace {

// No process has this id, so the daemon's signals and system calls reach nobody.
constexpr pid_t nobody = INT32_MAX;
constexpr Address region_start{0x1000'0000};

}  // namespace

Testbed::Testbed(const std::vector<std::string>& rules, protocol::JobOptions options) {
  set_log_level(LogLevel::warning);
  for (const std::string& rule : rules) options.rules.push_back({rule});
  options.seed = options.seed.value_or(1);
  // The machine's own loop is a simulated one.
  options.is_simulated = false;
  Launch& launch = machine.open_launch({options, "test", {{pes}}});
  launchers_pipe_ = launch.run->notices.take_pipe();
  job_ = launch.jobs.at("");
  job_->traffic.events.subscribe(*this);
  for (uint32_t pe = 0; pe < pes; ++pe) {
    const auto process = machine.attach(*job_, Pe{pe}, nobody, {});
    process->open_domain({pe, job_->protection_domain().credential(0), false, protocol::KillMode::never});
    UniqueFd file = create_shared_memory("test", region_bytes);
    pes_.push_back({process, RingWriter(process->page()), Mapping(file.get(), region_bytes)});
    const std::vector<protocol::Range> all = {{region_start, region_bytes}};
    process->space->add_segment(job_->protection_domain().segments(), {all}, std::move(file));
    process->register_region({domain(), all, process->create_queue({domain(), 1024}).id});
  }
}

Testbed::~Testbed() {
  for (uint32_t pe = 0; pe < pes; ++pe) {
    if (process(pe).is_attached) detach(pe);
  }
}

void Testbed::detach(uint32_t pe) { machine.detach(job_, process(pe)); }

size_t Testbed::take_entries(uint32_t pe) const {
  size_t count = 0;
  while (process(pe).queues.begin()->second.queue->entries().pop() != 0) ++count;
  return count;
}

Descriptor Testbed::put(uint32_t to, Unit unit, Order order, uint64_t offset, uint64_t bytes) const {
  return {.source_events = 1,
          .domain = domain(),
          .operation = {.bytes = bytes},
          .transaction = {.unit = unit,
                          .order = order,
                          .local_region = RegionSlot{1},
                          .remote_region = RegionSlot{1},
                          .target = node(to),
                          .remote_offset = offset,
                          .length = bytes}};
}

TransferId Testbed::post(Descriptor descriptor, uint32_t from) {
  const Transaction& transaction = descriptor.transaction;
  descriptor.queue = process(from).queues.begin()->first;
  if (transaction.action == Action::put && transaction.unit == Unit::fma)
    descriptor.payload_bytes = static_cast<uint32_t>(transaction.length);
  process(from).page().lane_posts.count(transaction);
  write(descriptor, from);
  return TransferId{job_->traffic.last_id};
}

void Testbed::write(const Descriptor& descriptor, uint32_t from) {
  Poster& poster = pes_.at(from);
  std::memcpy(poster.ring.append(descriptor), poster.memory.data() + descriptor.transaction.local_offset,
              descriptor.payload_bytes);
  poster.ring.publish();
  poster.process->mark_ring_pending();
  machine.rings().poll();
}

void Testbed::on(const event::Posted& posted, ModelTime /*time*/) { stories_[posted.id] = {}; }

void Testbed::on(const event::Stopped& stopped, ModelTime /*time*/) {
  const Transfer& transfer = stopped.transfer;
  std::string& stops = stories_.at(transfer.id).stops;
  const std::string stop = fmt::format("{}/{}", Transfer::stage_names.at(raw(transfer.stage())),
                                       Transfer::gate_names.at(raw(transfer.gate())));
  if (!stops.ends_with(stop)) stops += stops.empty() ? stop : ' ' + stop;
}

void Testbed::on(const event::Landed& landed, ModelTime time) {
  stories_.at(landed.id).landed = time.time_since_epoch();
  stories_.at(landed.id).landing_turn = ++turn_;
}

void Testbed::on(const event::Completed& completed, ModelTime time) {
  Story& story = stories_.at(completed.id);
  story.completed = time.time_since_epoch();
  story.completion_turn = ++turn_;
  story.failure = completed.failure;
}

engine::Outcome FakeLink::send(Transfer& transfer, const Transaction& step, const engine::Route& /*route*/,
                               const StepFaults& /*step_faults*/) {
  steps.emplace_back(transfer.id, step);
  unanswered.push_back(&transfer);
  ++transfer.steps.unanswered;
  return {};
}

void FakeLink::answer_oldest(const engine::Outcome& outcome) {
  Transfer& transfer = *unanswered.front();
  unanswered.pop_front();
  transfer.note_outcome(outcome);
  scheduler_.note_reply(transfer);
}

}  // namespace test
