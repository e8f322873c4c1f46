#include "nic_sim/daemon/session.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include "nic_sim/daemon/dispatch.hpp"
#include "nic_sim/daemon/error_events.hpp"
#include "nic_sim/daemon/inspector.hpp"
#include "nic_sim/daemon/links/host_requests.hpp"
#include "nic_sim/daemon/links/joint_status.hpp"
#include "nic_sim/daemon/refuse.hpp"
#include "nic_sim/daemon/router.hpp"
#include "nic_sim/engine/engine.hpp"
#include "nic_sim/host/proc.hpp"
#include "nic_sim/host/system_error.hpp"
#include "nic_sim/protocol/codec.hpp"

namespace gnisim::daemon {

using namespace protocol;  // NOLINT(google-build-using-namespace): this file is the protocol's other half

namespace {

// A process that ends or calls exec has given up its memory by the time that its socket closes. Its peers'
// transfers fail from now on, and may end the job before it finds out for itself.
void tell_of_closed_socket(const Process& process) {
  char byte = 0;
  // Nothing is mapped at address 0, and reading there fails only as long as the memory exists.
  if (process.domains.empty() || process.is_killed || pread(process.mem_fd.get(), &byte, 1, 0) == 0 ||
      errno != EIO || read_file(fmt::format("/proc/{}/cmdline", process.pid)).empty())
    return;
  process.job->run().notices.say(fmt::format(
      "PE {} has closed descriptors of gnisim, so transfers to it fail from now on", raw(process.pe)));
}

}  // namespace

// One `on` for each request.
class Session::Handler {
 public:
  // What is in `sent` goes along with the response.
  Handler(Session& session, Fds received, std::shared_ptr<Fds> sent, const Respond& respond)
      : session_(session),
        world_(session.world_),
        received_(std::move(received)),
        sent_(std::move(sent)),
        respond_(respond) {}

  Job& job() const { return session_.job_ ? *session_.job_ : *process().job; }

  template <class Message>
  PassedOn pass_to(HostId host, const Message& message) const {
    if (host == world_.hosts.own()) {
      serve_host_request(world_, process().job, host, number_of<Message, HostRequest>(), encoded(message),
                         respond_);
    } else {
      world_.hosts.ask(host, message, respond_);
    }
    return {};
  }

  // Other hosts need to know only where a node has several PEs, but then before its handle can reach them.
  template <class Result>
  PassedOn respond_as_holder(const NoteHolder& note, const Result& result) const {
    if (job().hosts() == nullptr || job().nics().size() == job().members().size()) {
      respond_({Code::success, encoded(result)});
    } else {
      world_.hosts.ask_all(note, [respond = respond_, result](const Hosts::Replies& /*unused*/) {
        respond({Code::success, encoded(result)});
      });
    }
    return {};
  }

  Process& process() const {
    if (!session_.process_) refuse(Code::invalid_state, "this connection is not attached to a job");
    return *session_.process_;
  }

  Launch& launch() const { return world_.machine.launch(session_.launch_.value_or(LaunchId{})); }

  UniqueFd received() { return received_.empty() ? UniqueFd() : std::move(received_.front()); }
  void send_copy(int fd) {
    sent_->emplace_back(checked(fcntl(fd, F_DUPFD_CLOEXEC, 0), "the daemon cannot open another file"));
  }

  Quiet quiet() const {
    process().partition().reap_retired();
    return {!process().partition().has_retiring(process().token)};
  }

  // ---- From the gnisim command ----

  LaunchOpened on(OpenLaunch request) {
    if (session_.launch_) refuse(Code::invalid_state, "this connection has a launch already");
    Launch& opened = world_.machine.open_launch(std::move(request));
    if (!opened.is_bare()) {
      session_.launch_ = opened.id;
      opened.launcher = session_.peer_;
      sent_->push_back(opened.run->notices.take_pipe());
    }
    world_.hangs.watch(opened);
    LaunchOpened reply{opened.id, {}, opened.credentials->number};
    if (const auto job = opened.jobs.find(""); job != opened.jobs.end()) {
      reply.job = job->second->id();
      reply.node_of_pe = job->second->info().node_of_pe;
    }
    const ProgramClock& clock = opened.run->clock;
    if (opened.run->settings.timing)
      reply.stretch = {Duration(clock.origin.time_since_epoch()).count(), clock.scale};
    if (opened.run->has_told_seed) reply.told_seed = opened.run->settings.seed;
    return reply;
  }

  Lines on(const FetchNotices& /*request*/) const { return {launch().run->notices.take_lines()}; }

  ExitNoted on(const NoteExit& request) const {
    Job& job = *launch().jobs.at("");
    job.note_exit(request.pe);
    return {!job.member(request.pe).pmi_users.empty()};
  }

  Judgement on(const CloseLaunch& /*request*/) const {
    // A PE may have posted and exited without our having looked.
    for (const auto& [group, job] : launch().jobs) {
      job->check_guards();
      world_.scheduler.drain(*job);
    }
    Judgement judgement = launch().judge();
    world_.machine.close_launch(*std::exchange(session_.launch_, std::nullopt));
    return judgement;
  }

  PassedOn on(const AskStatus& request) const {
    const auto respond = [respond = respond_](const std::string& status) {
      respond({Code::success, encoded(Text{status})});
    };
    world_.spanning_job
        ? gather_status(world_.hosts, world_.spanning_job->job(), {.counts = request.counts}, respond)
        : respond(world_.hangs.status(request.counts));
    return {};
  }

  PassedOn on(const Diagnose& /*request*/) const {
    if (!world_.spanning_job) {
      sent_->push_back(world_.hangs.diagnose(session_.launch_));
      respond_({});
      return {};
    }
    sent_->emplace_back(
        checked(memfd_create("gnisim-status", MFD_CLOEXEC), "cannot make a file for the status"));
    gather_status(world_.hosts, world_.spanning_job->job(), {.takes_stacks = true},
                  [file = sent_->back().get(), respond = respond_](const std::string& status) {
                    write_all(file, status);
                    lseek(file, 0, SEEK_SET);
                    respond({});
                  });
    return {};
  }

  Count on(const LetTrace& request) const { return {static_cast<uint64_t>(world_.hangs.let_trace(request))}; }
  void on(const Stop& /*request*/) const { world_.stop_requested = true; }

  // ---- Jobs that span hosts ----

  void on(const NoteElsewhere& request) const {
    world_.machine.launch(request.launch).request.may_run_elsewhere = true;
  }
  void on(OpenHost request) const { world_.linking.open(std::move(request)); }
  Card on(const AskCard& request) const { return world_.linking.card_for(request.pe); }
  std::optional<LaunchId> on(const JoinHosts& request) const { return world_.linking.join(request.cards); }
  void on(const Arrive& /*request*/) const {
    if (job().hosts() != nullptr) world_.hosts.tell(head_host, PassBarrier{});
  }

  // ---- Rules ----

  RuleBook& rules() const { return world_.machine.rules(); }
  RuleBook::Scope scope(std::optional<JobId> job) const {
    return rules().scope_of(session_.job_ ? session_.job_->id() : job);
  }

  Count on(const AddRule& request) const { return {raw(rules().add({request.text}, scope(request.job)))}; }
  void on(const RemoveRule& request) const { rules().remove(request.rule, scope(request.job)); }
  void on(const ClearRules& request) const { rules().clear(scope(request.job)); }
  std::vector<RuleListed> on(const ListRules& request) const { return rules().list(scope(request.job)); }

  Count on(const AskHits& request) const {
    // Other PEs may have posted before the caller learnt of it.
    world_.scheduler.drain(job());
    const auto& known = job().run().rules;
    const auto found = known.find(request.rule);
    if (found == known.end()) refuse(Code::no_match, "this job has never had a rule {}", raw(request.rule));
    return {found->second.tally->hits};
  }

  Count on(const NoteSite& request) const {
    return {raw(process().add_site(process().job->site_of(request.returns)))};
  }

  std::optional<Refused> on(const AskRefusal& request) const {
    faults::Subject subject{.to = request.target, .bytes = request.bytes};
    if (request.target_node)
      subject.to = pe_of_instance(world_.machine, {*request.target_node, raw(request.target)});
    const faults::Tally* refuser =
        process().job->rules().refusal(process(), request.call, subject, request.site);
    return refuser != nullptr ? std::optional(Refused{refuser->rule->code, refuser->rule->text})
                              : std::nullopt;
  }

  // ---- Checking ----

  Inspector& inspector() const {
    if (process().job->observers().inspector() == nullptr)
      refuse(Code::invalid_state, "the job does not run under --check");
    return *process().job->observers().inspector();
  }

  void on(const NoteMisuse& request) const {
    observe::Finding finding{
        request.misuse, request.text, {{process().pe, process().site(request.site), ""}}};
    if (const SharedSite& earlier = process().site(request.other))
      finding.sides.insert(finding.sides.begin(), {process().pe, earlier, " posted it"});
    inspector().findings().add(finding);
  }

  void on(NoteSymmetric request) const {
    inspector().checker().note_symmetric_call(process().pe,
                                              static_cast<uint32_t>(process().job->members().size()),
                                              std::move(request.text), process().site(request.site));
  }

  void on(const NoteCrash& request) const { Hangs::show_crash(process(), request); }

  // ---- Joining, and process management ----

  Count on(const Introduce& request) const {
    if (session_.peer_ == getpid() && request.process > 0) session_.peer_ = request.process;
    return {static_cast<uint64_t>(getpid())};
  }

  Attached on(const Attach& request) {
    if (session_.process_) refuse(Code::invalid_state, "this connection is attached already");
    // To kill(), the id that the kernel gives for such a process means our own process group.
    if (session_.peer_ == 0)
      refuse(Code::no_permission,
             "the daemon is in a container, from which it cannot see this process; run the daemon and the "
             "job in the same container");
    session_.process_ = world_.machine.attach(request, session_.peer_, received());
    session_.job_ = process().job;
    session_.pe_ = request.pe;
    const Job& job = *process().job;
    send_copy(job.partition().fd());
    sent_->push_back(std::move(process().page_fd));
    send_copy(job.board_fd());
    send_copy(world_.doorbell);
    sent_->push_back(job.open_lifeline());
    const FabricShape& shape = job.partition().fabric().shape();
    return {job.info(),
            shape.nodes,
            shape.processes,
            shape.arena_bytes,
            process().token,
            process().nic.index(),
            job.partition().makes_remote_fences()};
  }

  void on(const AbortJob& request) const {
    world_.machine.abort(process().job, request.status);
    world_.hosts.tell_others(EndJob{});
  }
  std::optional<Judgement> on(const Leave& /*request*/) const {
    if (world_.spanning_job) return world_.spanning_job->leave(process());
    Job& job = *process().job;
    return job.note_leaving(process()) && !job.run().has_launcher
               ? world_.machine.launch(job.launch()).judge()
               : Judgement{};
  }
  void on(const NotePmi& request) const {
    auto& users = job().member(process().pe).pmi_users;
    users.erase(process().token);
    if (request.open) users.insert(process().token);
  }
  void on(Contribute request) const { job().contribute(session_.pe_, std::move(request)); }
  Text on(const Collect& request) const { return {job().collect(session_.pe_, request.node_only)}; }
  void on(PutValue request) const { job().put_value(std::move(request)); }
  Text on(const GetValue& request) const { return {job().value(request.key)}; }

  // ---- Domains, queues and resources ----

  PassedOn on(const OpenDomain& request) const {
    return respond_as_holder({process().pe, {}, request.instance}, process().open_domain(request));
  }
  void on(const CloseDomain& request) const {
    session_.close_domain(process().domain(request.domain).id, process().site(request.site));
  }
  void on(const SuspendDomain& request) const {
    request.suspend ? process().suspend_domain(request.domain) : process().resume_domain(request.domain);
  }
  QueueCreated on(const CreateQueue& request) const { return process().create_queue(request); }
  void on(const DestroyQueue& request) const { process().queues.erase(request.queue); }
  void on(const AttachCompletionChannel& request) {
    process().queue(request.queue).queue->attach_channel(received());
  }

  void on(const FireCompletionChannel& request) const {
    if (const Queue* queue = process().partition().find_queue(request.queue)) queue->fire_channel();
  }

  ResourceUse on(const AskResources& /*request*/) const {
    const Nic& nic = process().nic;
    return {nic.limits(), nic.used()};
  }

  Count on(const AskRetransmits& request) const { return {process().domain(request.domain).retransmits}; }

  // ---- Memory ----

  PassedOn on(const Register& request) const {
    const RegionSlot slot = process().register_region(request);
    return respond_as_holder({process().pe, slot}, Registered{slot});
  }
  void on(const UpdateRegion& request) const { process().update_region(request); }

  void on(const WatchMemory& request) {
    process().unmap_watch.adopt(received());
    process().unmap_watch.watch(request.private_areas);
  }
  Unmappings on(const FetchUnmappings& request) const {
    return process().unmap_watch.since(request.known_count);
  }
  Quiet on(const Deregister& request) const {
    process().deregister(request);
    return quiet();
  }

  Quiet on(const AskQuiet& /*request*/) const { return quiet(); }
  void on(const SetVirtualBlock& request) const {
    process().nic.set_virtual_block(process().domain(request.domain).credential, request.entries);
  }

  std::optional<RegionFound> on(const FindRegion& request) const {
    const auto& regions = process().nic.regions();
    for (auto found = regions.lower_bound(request.from); found != regions.end(); ++found) {
      const Region& region = *found->second;
      const bool wanted = request.domain == DomainId{}
                              ? found->first == request.from
                              : region.owner == &process() && region.domain == request.domain;
      if (wanted)
        return RegionFound{
            found->first, {region.base, region.length}, region.read_only, !region.page_runs.empty()};
    }
    return std::nullopt;
  }

  void on(const ShareSegment& request) { process().share_segment(request.ranges, received()); }
  void on(const DropSegment& request) const { process().drop_segment(request.address); }

  Count on(const OpenSegment& request) {
    const Segment* segment = process().partition().find_segment(request.serial);
    if (segment == nullptr) refuse(Code::no_match, "that memory is gone");
    send_copy(segment->fd());
    return {segment->length()};
  }

  Serials on(AskDropped request) const {
    std::erase_if(request.serials,
                  [&](uint32_t serial) { return process().partition().find_segment(serial) != nullptr; });
    return {std::move(request.serials)};
  }

  Count on(const PeekWord& request) const {
    Count word;
    Transaction get;
    get.credential = request.credential;
    get.target = request.target;
    get.remote_region = request.slot;
    engine::Route route;
    auto* buffer = reinterpret_cast<std::byte*>(&word.count);
    if (!find_target(world_.machine, job().partition(), get, route).done() ||
        engine::translate(route.remote, request.credential, request.offset, sizeof word.count, false) !=
            Cause::none ||
        !engine::access(route.remote, Stage::target_request, Direction::read, request.offset,
                        sizeof word.count, buffer)
             .done()) {
      refuse(Code::not_done, "the mailbox on node {} is gone", raw(request.target));
    }
    return word;
  }

  // ---- Datagrams, collectives, message queues and error events ----

  PassedOn on(PostDatagram request) const {
    return pass_to(head_host, world_.datagrams.prepare(process(), std::move(request)));
  }
  PassedOn on(const TestDatagram& request) const {
    return pass_to(head_host, OfProcess<TestDatagram>{process().token, request});
  }
  PassedOn on(const CancelDatagram& request) const {
    return pass_to(head_host, OfProcess<CancelDatagram>{process().token, request});
  }
  PassedOn on(const ProbeDatagrams& request) const {
    return pass_to(head_host, ProbeStation{Datagrams::station_of(process(), request.domain), request});
  }

  Count on(const CreateCeChannel& request) const {
    return {world_.collectives.create(process(), request.domain)};
  }
  void on(const ConfigureCeChannel& request) const { world_.collectives.configure(process(), request); }
  void on(const DestroyCeChannel& request) const { world_.collectives.destroy(process(), request.channel); }

  void on(const OpenInbox& request) const { world_.inboxes.open(process(), request); }
  void on(const CloseInbox& request) const { world_.inboxes.close(process(), request.domain, request.kind); }
  Instances on(const StepConnection& request) const {
    return world_.inboxes.step_connection(process(), request);
  }
  PassedOn on(SendLetter request) const {
    const Nic* nic = world_.machine.nic(request.letter.other.nic);
    return pass_to(nic != nullptr ? nic->far_host().value_or(world_.hosts.own()) : world_.hosts.own(),
                   world_.inboxes.address(process(), std::move(request)));
  }
  std::optional<Letter> on(const FetchLetter& request) const {
    return world_.inboxes.fetch(process(), request);
  }

  void on(const Subscribe& request) const { subscribe(process(), request); }
  std::optional<ErrorEvent> on(const FetchError& request) const { return fetch_error(process(), request.id); }

 private:
  Session& session_;
  World& world_;
  Fds received_;
  std::shared_ptr<Fds> sent_;
  const Respond& respond_;
};

void Session::answer(FrameReader::Frame request) {
  const auto sent = std::make_shared<Fds>();
  const Respond respond = [deliver = std::weak_ptr(deliver_), sent](Reply reply) {
    if (const auto open = deliver.lock())
      (*open)({make_frame(static_cast<uint16_t>(reply.code), reply.body),
               reply.is_success() ? std::move(*sent) : Fds()});
  };
  try {
    if (request.lost_fds) return respond({Code::no_resource, out_of_files});
    // A request comes after the posts that its process made before it.
    if (process_) world_.scheduler.drain(*process_);
    if (world_.spanning_job) {
      world_.scheduler.pump();
      if (relay(world_, {pe_, request.kind, request.body}, respond)) return;
    }
    Handler handler(*this, std::move(request.fds), sent, respond);
    dispatch(handler, std::type_identity<Request>(), request.kind, request.body, respond);
  } catch (const Exhausted& refused) {
    job_->note_exhaustion(pe_, refused);
    respond_to_exception(respond);
  } catch (const std::exception&) {
    respond_to_exception(respond);
  }
}

void Session::answer_relayed(World& world, const std::shared_ptr<Job>& job, const Relayed& request,
                             const Respond& respond) {
  Session stand_in(world, 0, {});
  stand_in.job_ = request.pe != no_pe ? job : nullptr;
  stand_in.pe_ = request.pe;
  Handler handler(stand_in, {}, std::make_shared<Fds>(), respond);
  dispatch(handler, std::type_identity<Request>(), request.number, request.body, respond);
}

void Session::close_domain(DomainId domain, const SharedSite& site) {
  const Station station = Datagrams::station_of(*process_, domain);
  world_.hosts.is_head() ? world_.datagrams.close(*job_, station)
                         : world_.hosts.tell(head_host, CloseStation{station});
  world_.collectives.close_domain(*process_, domain);
  for (const InboxKind kind : {InboxKind::msgq, InboxKind::dqueue})
    world_.inboxes.close(*process_, domain, kind);
  process_->close_domain(domain, site);
}

void Session::close() {
  deliver_.reset();
  if (process_) {
    tell_of_closed_socket(*process_);
    process_->attached = false;
    process_->job->check_guards(*process_);
    world_.scheduler.drain(*process_);
    world_.scheduler.forget(*process_);
    while (!process_->domains.empty()) close_domain(process_->domains.begin()->first, nullptr);
    world_.machine.detach(*process_);
    process_.reset();
    job_.reset();
    if (world_.spanning_job) world_.spanning_job->review();
  }
  if (launch_) world_.machine.close_launch(*std::exchange(launch_, std::nullopt));
}

}  // namespace gnisim::daemon
