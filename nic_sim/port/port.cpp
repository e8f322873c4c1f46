// Joining a job, and leaving it to the parent after a fork.
#include "nic_sim/port/port.hpp"

#include <fcntl.h>
#include <sys/prctl.h>

#include "nic_sim/host/clock.hpp"
#include "nic_sim/host/proc.hpp"
#include "nic_sim/host/remote_fence.hpp"
#include "nic_sim/port/ancestors.hpp"
#include "nic_sim/port/check_notes.hpp"
#include "nic_sim/port/costs.hpp"
#include "nic_sim/port/crash.hpp"
#include "nic_sim/port/diagnostics.hpp"
#include "nic_sim/port/lifeline.hpp"
#include "nic_sim/port/refusal.hpp"
#include "nic_sim/port/rendezvous.hpp"
#include "nic_sim/port/simulated_process.hpp"
#include "nic_sim/port/turns.hpp"
#include "nic_sim/port/unmap_reports.hpp"
#include "nic_sim/port/wait_log.hpp"
#include "nic_sim/protocol/environment.hpp"

namespace gnisim::port {
namespace {

enum SentFile : size_t {
  fabric_file,
  page_file,
  board_file,
  doorbell_file,
  lifeline_file,
  output_file,
  error_file
};

FabricShape shape_in(const protocol::Attached& attached) {
  return {attached.fabric_nodes, attached.fabric_processes, attached.fabric_arena_bytes};
}

struct KeptTurn {
  KeptTurn() { keep_turn(true); }
  KeptTurn(const KeptTurn&) = delete;
  ~KeptTurn() { keep_turn(false); }
};

std::mutex open_mutex;
pthread_key_t hazard_key;

}  // namespace

constinit thread_local ThreadState this_thread{};
std::atomic<Port*> Port::current{nullptr};

Port::Port(protocol::Client client, const Invitation& invitation, protocol::Attached attached,
           protocol::Fds fds)
    : token_(attached.token),
      node_index_(attached.node_index),
      is_fenced_by_daemon_(attached.makes_remote_fences && accept_remote_fences()),
      confined_(!client.sees_daemon()),
      job_(std::move(attached.job)),
      pe_(invitation.request.pe),
      own_job_(invitation.request.group.empty()),
      fabric_mapping_(fds.at(fabric_file).get(), shape_in(attached).bytes()),
      page_mapping_(fds.at(page_file).get(), sizeof(ProcessPage)),
      board_mapping_(fds.at(board_file).get(), sizeof(Board)),
      doorbell_(std::move(fds.at(doorbell_file))),
      client_(std::move(client)),
      ring_(page_mapping_.as<ProcessPage>()) {
  page_ = &page_mapping_.as<ProcessPage>();
  fabric_ = Fabric(fabric_mapping_.data(), shape_in(attached));
  // A stray store there could aim a peer's transfers at any process. This way it crashes where it is made.
  const FabricShape& shape = fabric_.shape();
  fabric_mapping_.forbid_writes(shape.regions_offset(), shape.arena_offset() - shape.regions_offset());
  start_diagnostics(pe_, job_.explain);
  hold_lifeline(std::move(fds.at(lifeline_file)), pe_, *page_,
                invitation.is_bare ? invitation.socket_path : "");
  if (fds.size() > error_file) write_past_launcher(fds[output_file], fds[error_file]);
  // A debugger shows a crash itself, and would stop twice for it. The checker needs the last accesses.
  if (job_.shows_crashes && (job_.checks || !is_traced())) show_crashes();
  export_job(invitation, job_);
  if (own_job_ && job_.node_of_pe.size() > 1 && has_mpi() && getenv(protocol::no_mpi_variable) == nullptr) {
    say("this program uses MPI, which its command did not show, so each PE would be an MPI job of its own; "
        "give --mpi openmpi or --mpi mpich");
    _exit(own_error_status);
  }
  // In a simulated job every call asks, since that is where turns end.
  if (!job_.is_simulated) refusal_word = &page_->armed.refusals;
}

Port* Port::attach() {
  for (int tries_left = 3;;) {
    const StandardFdPlugs plugs;
    const Invitation invitation = find_job();
    try {
      protocol::Client client(invitation.socket_path);
      admit_launcher(client.daemon_pid());
      // This serves the daemon where the system keeps it out.
      const UniqueFd memory(::open("/proc/self/mem", O_RDWR | O_CLOEXEC));
      protocol::Fds fds;
      auto attached = client.ask(invitation.request, memory.get(), &fds);
      return new Port(std::move(client), invitation, std::move(attached), std::move(fds));
    } catch (const std::exception&) {
      if (!invitation.is_bare || invitation.request.group.starts_with(protocol::spanning_prefix) ||
          --tries_left == 0)
        throw;
    }
  }
}

Port& Port::open() {
  if (Port* port = if_open()) return *port;
  const NoCancel no_cancel;
  [[maybe_unused]] static const bool hooked = [] {
    pthread_key_create(&hazard_key, leave_thread);
    on_exit(take_leave, nullptr);
    return pthread_atfork([] { open_mutex.lock(); }, [] { open_mutex.unlock(); }, leave_to_parent) == 0;
  }();
  std::unique_lock lock(open_mutex);
  try {
    if (if_open() == nullptr) {
      current = attach();
      join_time_of(*if_open());
      const OutsideTurns outside;
      join_checker(*if_open());
    }
  } catch (const std::exception& error) {
    say("cannot join a job: %s", error.what());
    throw protocol::Refusal(Code::no_resource, "this process is not part of a job");
  }
  lock.unlock();
  if (is_simulated()) count_call();
  return *if_open();
}

// The child of a fork is a new process to the daemon. It opens a port of its own if it makes a call.
void Port::leave_to_parent() {
  open_mutex.unlock();
  this_thread = {};
  simulated_time = nullptr;
  timed_costs = nullptr;
  forget_refusal_word();
  leave_checker_to_parent();
  leave_unmap_reports_to_parent();
  pthread_setspecific(hazard_key, nullptr);
  Port* inherited = current.exchange(nullptr);
  if (inherited == nullptr) return;
  inherited->client_.reset();
  inherited->doorbell_.reset();
  drop_lifeline();
}

void Port::check_process() const {
  if (this != if_open())
    throw protocol::Refusal(Code::invalid_state,
                            "the handle belongs to the parent of this process; make new ones after a fork");
}

std::string Port::exchange(uint16_t number, std::string_view body, protocol::Role role, int sent,
                           protocol::Fds* received) {
  check_process();
  const NoCancel no_cancel;
  if (is_simulated()) count_call();
  if (role != protocol::Role::poll) note_progress();
  std::string reply;
  try {
    const std::lock_guard lock(client_mutex_);
    const KeptTurn kept;
    reply = client_->exchange(number, body, sent, received);
  } catch (const protocol::DaemonGone&) {
    client_->fd() < 0 ? end_without_descriptors() : end_without_daemon();
  }
  skip_own_work();
  if (role == protocol::Role::post) outwait_pause();
  return reply;
}

Hazard* Port::claim_hazard() {
  if (this != if_open()) return nullptr;
  const std::lock_guard lock(hazard_mutex_);
  for (uint32_t index = 0; index < hazard_slots; ++index) {
    if (hazards_taken_[index]) continue;
    hazards_taken_[index] = true;
    if (page_->hazards_used <= index) page_->hazards_used = index + 1;
    pthread_setspecific(hazard_key, &page_->hazards[index]);
    this_thread.wait = &page_->waits[index];
    this_thread.wait->thread = gettid();
    return this_thread.hazard = &page_->hazards[index];
  }
  return nullptr;
}

void Port::leave_thread(void* hazard) {
  Port& port = *if_open();
  // The checker hears of the thread's end in the second round of destructors, for which it needs its turn.
  if (port.is_checking() && ++this_thread.check.rounds_of_destructors <= 2)
    return static_cast<void>(pthread_setspecific(hazard_key, hazard));
  count_computation();
  log_end_of_polls();
  leave_seat();
  auto* returned = static_cast<Hazard*>(hazard);
  returned->regions = 0;
  this_thread.hazard = nullptr;
  WaitSlot& wait = *std::exchange(this_thread.wait, nullptr);
  wait.state = WaitSlot::running;
  wait.thread = 0;
  const std::lock_guard lock(port.hazard_mutex_);
  port.hazards_taken_[static_cast<size_t>(returned - port.page_->hazards.data())] = false;
}

bool Port::holds_region(RegionSlot region) const {
  const RegionEntry& entry = fabric_.region(node_index_, region);
  return (entry.state.load() & (RegionEntry::usable | RegionEntry::paused)) != 0 && entry.owner == slot();
}

void Port::fire_channel(QueueId queue) {
  try {
    ask(protocol::FireCompletionChannel{queue});
  } catch (const std::exception& error) {
    say("cannot signal a completion channel: %s", error.what());
  }
}

}  // namespace gnisim::port
