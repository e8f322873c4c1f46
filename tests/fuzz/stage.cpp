#include "tests/fuzz/stage.hpp"

#include <sys/eventfd.h>

#include <csignal>

#include "nic_sim/daemon/log.hpp"
#include "tests/fuzz/input.hpp"

namespace fuzz {

using namespace gnisim;

namespace {

// No process has this id, so the daemon's signals and system calls reach nobody. A file stands in for a PE's
// memory.
constexpr pid_t nobody = INT32_MAX;
// The group of a job that spans hosts.
constexpr const char* ranks = "ranks";

protocol::JobOptions options_of(uint8_t variant) {
  protocol::JobOptions options;
  options.seed = 1;
  options.chip = (variant & 1) != 0 ? Chip::gemini : Chip::aries;
  options.check = (variant & 2) != 0;
  options.chaos = (variant & 4) != 0;
  options.stats = options.is_explored = (variant & 8) != 0;
  options.timing = (variant & 16) != 0;
  options.is_simulated = false;
  if ((variant & 32) != 0)
    options.rules = {{"corrupt every=2"}, {"drop every=3 lost=response"}, {"overrun every=5"}};
  if ((variant & 64) != 0) options.rules.push_back({"delay 1ns holds=head"});
  return options;
}

}  // namespace

Descriptor valid_descriptor(uint8_t variant, NicAddress target) {
  Descriptor descriptor;
  descriptor.source_events = 1;
  descriptor.domain = DomainId{1};
  descriptor.queue = QueueId{1};
  Transaction& transaction = descriptor.transaction;
  transaction.action = static_cast<Action>(variant % 4);
  transaction.target = target;
  transaction.local_region = static_cast<RegionSlot>(1 + variant / 4 % 2);
  transaction.remote_region = static_cast<RegionSlot>(1 + variant / 8 % 2);
  transaction.length = transaction.action == Action::cq_write ? 0 : 8;
  return descriptor;
}

template <class Message>
typename Message::Reply Stage::ask(size_t role, const Message& message, UniqueFd file) {
  protocol::Fds fds;
  fds.push_back(std::move(file));
  return protocol::decode_whole<typename Message::Reply>(
      send(role, protocol::number_of<Message>(), protocol::encoded(message), std::move(fds)).value());
}

Stage::Stage(uint8_t variant, Placement placement)
    : doorbell_(eventfd(0, 0)),
      world_(
          "fuzz", {}, false, {loop_, background_, doorbell_.get(), placement == Placement::one_host ? daemon::MeshMaker() : [this](daemon::Mesh::Listener& daemon) {
            auto host = std::make_unique<FarHost>(daemon);
            far_host_ = host.get();
            return host;
          }}, daemon::serve_without_files) {
  [[maybe_unused]] static const bool is_prepared = (daemon::start_log(false), signal(SIGPIPE, SIG_IGN), true);
  for (size_t role = 0; role < roles; ++role) connect(role);
  const protocol::JobOptions options = options_of(variant);
  const auto opened = placement == Placement::one_host
                          ? ask(launcher, protocol::OpenLaunch{options, "fuzz", {{2}}})
                          : link_hosts(options, Pe{placement == Placement::first_of_two_hosts ? 0U : 1U});
  launch_ = opened.launch;
  nodes_ = world_.machine.jobs(launch_).at(0)->info().node_of_pe;
  if (placement != Placement::second_of_two_hosts) join(first_pe, opened, Pe{0});
  if (placement != Placement::first_of_two_hosts) join(second_pe, opened, Pe{1});
  other_memory_ = join(other_pe, ask(other_launcher, protocol::OpenLaunch{{}, "other", {{1}}}), Pe{0});
}

protocol::LaunchOpened Stage::link_hosts(const protocol::JobOptions& options, Pe own) {
  protocol::OpenLaunch launch{options, "fuzz", {}, {}, {}, ranks};
  launch.options.check = launch.options.timing = launch.options.is_explored = false;
  launch.bare_process = nobody;
  ask(launcher, protocol::OpenHost{launch, own});
  std::vector cards(
      2, protocol::to_text(protocol::encoded(protocol::HostCard{"far", {}, 0, 1, protocol::Secret()})));
  cards[raw(own)] = ask(launcher, protocol::AskCard{own}).text;
  ask(launcher, protocol::JoinHosts{cards});
  if (own == Pe{0}) {
    far_host_->reply(Code::success, "");
  } else {
    using protocol::HostRequest;
    far_host_->request(protocol::number_of<protocol::Welcome, HostRequest>(),
                       protocol::encoded(protocol::Welcome{launch, JobId{1}}));
    far_host_->request(protocol::number_of<protocol::Start, HostRequest>(),
                       protocol::encoded(protocol::Start{}));
  }
  return {
      ask(launcher, protocol::JoinHosts{}).value(), {}, world_.machine.jobs().at(0)->info().credential_set};
}

Mapping Stage::join(size_t role, const protocol::LaunchOpened& opened, Pe pe) {
  const bool spans_hosts = far_host_ != nullptr && role != other_pe;
  ask(role, protocol::Attach{opened.launch, spans_hosts ? ranks : "", pe, 2},
      create_shared_memory("private", raw(unmapped) + region_bytes));
  const DomainId domain = ask(role, protocol::OpenDomain{raw(pe), credential_of(opened.credential_set, 0),
                                                         false, protocol::KillMode::never})
                              .id;
  UniqueFd file = create_shared_memory("mapped", region_bytes);
  Mapping memory(file.get(), region_bytes);
  ask(role, protocol::ShareSegment{{{mapped, region_bytes}}}, std::move(file));
  ask(role,
      protocol::Register{domain, {{mapped, region_bytes}}, ask(role, protocol::CreateQueue{domain, 4}).id});
  ask(role, protocol::Register{domain, {{unmapped, region_bytes}}});
  return memory;
}

Stage::~Stage() {
  world_.examiner.status({}, true);
  require(std::all_of(other_memory_.data(), other_memory_.data() + region_bytes,
                      [](std::byte byte) { return byte == std::byte{}; }));
  require(ask(other_pe, protocol::AskResources{}).used[raw(Resource::mdd)] == 2);
  for (size_t role = 0; role < roles; ++role) hang_up(role);
  while (!world_.machine.launches().empty())
    world_.machine.close_launch(world_.machine.launches().begin()->first);
  // What is still held must go with its job, or it shows as a leak.
  for (int events = 0; events < 10'000 && loop_.step(); ++events) continue;
}

std::optional<std::string> Stage::send(size_t role, uint16_t number, std::string body, protocol::Fds fds) {
  try {
    sessions_.at(role)->answer({number, std::move(body), std::move(fds)});
    const std::string frame = std::exchange(answer_, "");
    const auto header = protocol::decode_whole<protocol::FrameHeader>(
        std::string_view(frame).substr(0, sizeof(protocol::FrameHeader)));
    if (header.kind == raw(Code::success)) return frame.substr(sizeof header);
  } catch (const protocol::Malformed&) {
    hang_up(role);
  }
  return std::nullopt;
}

void Stage::hang_up(size_t role) {
  sessions_.at(role)->close();
  connect(role);
}

void Stage::connect(size_t role) {
  sessions_.at(role).emplace(world_, nobody,
                             [this](daemon::Session::Answer answer) { answer_ = std::move(answer.frame); });
}

void Stage::pump() {
  for (int turn = 0; turn < 16 && world_.machine.rings().poll(); ++turn) continue;
  const auto limit = loop_.now() + std::chrono::milliseconds(1);
  for (int events = 0; events < 256 && loop_.step(limit); ++events) continue;
  loop_.at(limit, [] {}).detach();
  world_.linking.pump();
}

daemon::Process* Stage::process(Pe pe) {
  if (!world_.machine.launches().contains(launch_)) return nullptr;
  const auto& processes =
      world_.machine.launch(launch_).jobs.at(far_host_ != nullptr ? ranks : "")->roster.member(pe).processes;
  return processes.empty() ? nullptr : processes.front();
}

}  // namespace fuzz
