#include "nic_sim/daemon/links/linking.hpp"

#include <fmt/format.h>
#include <sys/random.h>

#include <algorithm>
#include <chrono>
#include <functional>
#include <tuple>
#include <utility>

#include "nic_sim/daemon/links/host_requests.hpp"
#include "nic_sim/daemon/links/relay.hpp"
#include "nic_sim/host/proc.hpp"
#include "nic_sim/host/system_error.hpp"

namespace gnisim::daemon {
namespace {

constexpr Duration usual_link_timeout = std::chrono::seconds(10);

template <class Value>
Value unguessable() {
  Value value{};
  checked(getrandom(&value, sizeof value, 0), "cannot make the job's secret");
  return value;
}

void require_spannable(const protocol::JobOptions& options) {
  for (const auto& [is_given, name, reason] :
       {std::tuple{options.is_explored, "gnisim explore", "it records and repeats what one daemon does"},
        {options.is_simulated.value_or(false), "--deterministic", "one daemon must decide all turns"},
        {options.timing, "--timing", "it is a simulation, in which one daemon decides all turns"},
        {options.check, "--check", "the checker must see the memory at both ends of a transfer"},
        {!options.protection_domain.empty(), "--protection-domain", "each job has its own daemons"}}) {
    if (is_given)
      refuse(Code::invalid_param, "{} cannot span hosts, because {}; run the job on one host", name, reason);
  }
}

}  // namespace

void Linking::open(protocol::OpenHost request) {
  if (!make_mesh_) refuse(Code::invalid_state, "a standing daemon takes no job that spans hosts");
  if (const auto known = ranks_.find(request.pe); known != ranks_.end()) {
    if (!is_started_ && known->second == request.launch.bare_process)
      refuse(Code::no_resource, "{}",
             trouble_.empty() ? "the hosts could not be linked at this rank's first call" : trouble_);
    refuse(Code::not_done, "the rank's last job is still ending");
  }
  require_spannable(request.launch.options);
  if (ranks_.empty()) {
    card_ = {host_name(), {}, 0, unguessable<uint64_t>(), unguessable<protocol::Secret>()};
    const auto on_complete = [this] {
      is_linked_ = true;
      if (hosts_.is_head()) welcome_all();
    };
    hosts_.listen(
        make_mesh_, request.launch.options.interface, card_,
        {std::bind_front(&Linking::serve, this), std::bind_front(&Linking::note_loss, this), on_complete});
  }
  ranks_[request.pe] = request.launch.bare_process;
  if (ranks_.begin()->first == request.pe) request_ = std::move(request.launch);
}

protocol::Card Linking::card_for(Pe pe) {
  if (!ranks_.contains(pe)) refuse(Code::invalid_state, "PE {} has not opened this host", raw(pe));
  protocol::HostCard card = card_;
  if (pe != Pe{0}) card.secret.reset();
  return {protocol::to_text(protocol::encoded(card)), !std::exchange(has_collector_, true)};
}

std::optional<LaunchId> Linking::join(const std::vector<std::string>& cards) {
  if (!cards.empty() && host_of_pe_.empty() && has_collector_) connect(cards);
  if (!trouble_.empty()) refuse(Code::no_resource, "{}", trouble_);
  return is_started_ && is_linked_ ? std::optional(linked_->spanning.launch()) : std::nullopt;
}

void Linking::connect(const std::vector<std::string>& cards) {
  std::vector<protocol::HostCard> hosts;
  std::map<uint64_t, HostId> by_greeting;
  std::vector<HostId> host_of_pe;
  for (const std::string& text : cards) {
    auto card = protocol::decode_whole<protocol::HostCard>(protocol::from_text(text));
    const auto [known, is_new] = by_greeting.try_emplace(card.greeting, static_cast<HostId>(hosts.size()));
    if (is_new) hosts.push_back(std::move(card));
    host_of_pe.push_back(known->second);
  }
  if (!hosts.front().secret || !by_greeting.contains(card_.greeting))
    return give_up("the launcher has passed on the cards of another job");
  host_of_pe_ = std::move(host_of_pe);
  hosts_.connect(by_greeting[card_.greeting], std::move(hosts),
                 Duration(request_.options.link_timeout_ns.value_or(usual_link_timeout.count())));
}

void Linking::open_job(protocol::OpenLaunch request, std::optional<JobId> id) {
  request.bare_key = request_.bare_key;
  request.bare_process = request_.bare_process;
  Launch& launch = machine_.open_launch(std::move(request));
  // NOLINTNEXTLINE(modernize-make-unique): that cannot build an aggregate whose members do not move
  linked_.reset(new LinkedJob{examiner_,
                              hangs_,
                              serve_locally_,
                              [this](Pe pe) { return has_live_rank(pe); },
                              {machine_, hosts_, launch, id, host_of_pe_}});
}

void Linking::welcome_all() {
  try {
    open_job(request_, {});
  } catch (const std::exception& error) {
    return give_up(error.what());
  }
  const Job& job = *linked_->spanning.job;
  protocol::Welcome message{request_, job.id()};
  message.launch.options.seed = job.run().settings.seed;
  hosts_.ask_all(message, [this](const Hosts::Replies& replies) {
    for (const auto& [code, text] : replies) {
      if (code != Code::success) return give_up(text);
    }
    hosts_.tell_others(protocol::Start{});
    start({});
  });
}

struct Linking::Handler {
  void on(protocol::Welcome request) const {
    if (!linking.linked_) linking.open_job(std::move(request.launch), request.job);
  }
  void on(const protocol::Start& request) const { linking.start(request); }

  Linking& linking;
};

void Linking::serve(HostId from, uint16_t kind, std::string_view body, const Respond& respond) {
  if (kind < std::variant_size_v<protocol::LinkingRequests>)
    return dispatch(Handler{*this}, std::type_identity<protocol::LinkingRequests>(), kind, body, respond);
  if (!linked_) refuse(Code::invalid_state, "the job has not started on this host");
  serve_host_request(*linked_, from, kind, body, respond);
}

bool Linking::relay(Caller& caller, uint16_t number, std::string_view body, protocol::Fds& sent,
                    const Respond& respond) {
  return linked_ && daemon::relay(*linked_, caller, number, body, sent, respond);
}

void Linking::note_detached() {
  if (linked_) linked_->ending.review();
}

void Linking::start(const protocol::Start& request) {
  if (trouble_.empty()) trouble_ = request.trouble;
  is_started_ = linked_ != nullptr;
}

void Linking::give_up(const std::string& trouble) {
  if (!trouble_.empty()) return;
  trouble_ = trouble;
  hosts_.tell_others(protocol::Start{trouble});
}

void Linking::note_loss(HostId host, const std::string& why) {
  if (!is_started_ || !is_linked_)
    give_up(fmt::format("{} cannot link to the host {}: {}", card_.name, hosts_.name_of(host), why));
  if (linked_) linked_->ending.note_loss(host, trouble_.empty() ? why : "");
}

bool Linking::has_live_rank(std::optional<Pe> pe) const {
  return std::any_of(ranks_.begin(), ranks_.end(), [&](const auto& rank) {
    return pe.value_or(rank.first) == rank.first && !process_status(rank.second).has_ended();
  });
}

}  // namespace gnisim::daemon
