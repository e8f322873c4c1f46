// A process's one door to its NIC. It is opened on first use and stays open until the process ends.
#pragma once

#include <pthread.h>
#include <sys/single_threaded.h>

#include <bitset>
#include <utility>

#include "nic_sim/engine/route.hpp"
#include "nic_sim/host/clock.hpp"
#include "nic_sim/host/spin_habit.hpp"
#include "nic_sim/model/note.h"
#include "nic_sim/port/buffer_watch.hpp"
#include "nic_sim/port/call_sites.hpp"
#include "nic_sim/port/gap_filter.hpp"
#include "nic_sim/port/peer_mappings.hpp"
#include "nic_sim/port/stopwatch.hpp"
#include "nic_sim/protocol/client.hpp"
#include "nic_sim/state/descriptor_ring.hpp"

namespace gnisim::port {

struct Invitation;

// A thread's part in a simulated run: see turns.hpp.
struct TurnState {
  // Null until the thread's first call.
  Seat* seat;
  uint32_t calls_left;
  uint32_t idle_calls;
  // Since its last call of the network.
  uint32_t sibling_calls;
  // It waits for the turn, so a signal handler that makes a call must do without.
  bool is_switching;
  bool is_meeting;
  bool is_exiting;
  // These three are about the stretch in which the thread has only looked in vain.
  Clock::time_point idle_since;
  uint32_t polls_at_next_wait;
  Duration clock_readings_time;
  // What Seat::has_real_business was when it was last looked into, in the stretch that began at that time.
  bool has_real_business;
  Clock::time_point business_seen_at;
  // About the stretch in which its transfers have only repeated themselves.
  Clock::time_point repeating_since;
  uint64_t repeats;
  uint64_t repeats_at_next_wait;
  uint64_t repeated_transfers;
  // The last that it has looked up.
  SiteId site;
  SpinHabit spin_habit;
  // In this turn, through the daemon.
  bool has_posted;

  // The rest is for --timing. The daemon may have to act on what the thread has done in this turn.
  bool has_acted;
  // Since its clock last moved.
  uint32_t free_calls;
  uint32_t polls_at_last_wait;
  Clock::time_point last_clock_reading;
  bool is_reading_clock;
  // What the clock read when the thread last had the turn.
  Clock::time_point computes_since;
  Stopwatch stopwatch;
  GapFilter gaps;
};

// A thread's part in --check: see check_notes.hpp.
struct CheckState {
  // 0 until it is needed.
  uint32_t number;
  // How many calls that a runtime has declared it is in, and which of those is the first internal one,
  // from 1.
  uint32_t depth;
  uint32_t internal_depth;
  // Of the outermost.
  SiteId site;
  bool has_terms;
  uint8_t rounds_of_destructors;
};

struct ThreadState {
  // Null until the thread first drives the engine.
  Hazard* hazard;
  // The call of the program that its posts belong to; all zero outside one.
  Operation operation;
  uint32_t empty_polls;
  // Null until the thread has a hazard.
  WaitSlot* wait;
  uint32_t wait_depth;
  // See wait_log.hpp.
  bool has_open_polls;
  // Where a message is likely to land next. An empty poll of a queue fetches it, so that the two arrive
  // together.
  const void* next_message;
  TurnState turn;
  CheckState check;
};

extern constinit thread_local ThreadState this_thread [[gnu::tls_model("initial-exec")]];

// Keeps pthread_cancel away from a stretch that holds a lock.
class NoCancel {
 public:
  NoCancel() {
    if (!has_threads_) return;
    pthread_setcanceltype(PTHREAD_CANCEL_DEFERRED, &type_);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state_);
  }
  NoCancel(const NoCancel&) = delete;
  // A cancellation that came meanwhile unwinds from here.
  ~NoCancel() noexcept(false) {
    if (!has_threads_) return;
    pthread_setcancelstate(state_, nullptr);
    pthread_setcanceltype(type_, nullptr);
  }

 private:
  bool has_threads_ = __libc_single_threaded == 0;
  int type_ = 0;
  int state_ = 0;
};

// For a request that only some options bring on, and that so must have no part in a simulated run.
class OutsideTurns {
 public:
  OutsideTurns() = default;
  OutsideTurns(const OutsideTurns&) = delete;
  ~OutsideTurns() { this_thread.turn.is_switching = was_switching_; }

 private:
  bool was_switching_ = std::exchange(this_thread.turn.is_switching, true);
};

// The same for a path on which the thread may be cancelled at any instruction, where a frame must have no
// destructor. `work` calls a function that is not inlined.
template <class Work>
void without_cancel(Work work) {
  // Deferred too: glibc may act on a cancellation that is already on its way, whatever the state.
  int type = 0;
  int state = 0;
  pthread_setcanceltype(PTHREAD_CANCEL_DEFERRED, &type);
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
  work();
  pthread_setcancelstate(state, nullptr);
  pthread_setcanceltype(type, nullptr);
}

// When a put becomes visible before the thread's next load.
enum class Fence : uint8_t { now, by_caller };

// A lean drive covers the usual case, and compiles to little enough that the transaction stays in registers.
enum class Effort : uint8_t { lean, full };

// The last two have had no effect.
enum class Driven : uint8_t { done, overran, for_daemon, needs_effort };

// The least range of addresses that holds all that has been added.
class AddressBounds {
 public:
  // For one thread at a time.
  void add(Address start, uint64_t length) {
    lowest_ = std::min(lowest_.load(), raw(start));
    end_ = std::max(end_.load(), raw(start) + length);
  }
  bool overlaps(Address start, uint64_t length) const {
    return raw(start) < end_.load(std::memory_order_relaxed) &&
           raw(start) + length > lowest_.load(std::memory_order_relaxed);
  }

 private:
  std::atomic<uint64_t> lowest_{unlimited};
  std::atomic<uint64_t> end_{0};
};

class Port {
 public:
  // Throws protocol::Refusal, having said why, if this process cannot join a job.
  static Port& open();
  // Null before that, and in the child of a fork.
  static Port* if_open() { return current.load(std::memory_order_acquire); }

  const protocol::JobInfo& job() const { return job_; }
  Chip chip() const { return job_.chip; }
  Pe pe() const { return pe_; }
  NicAddress address() const { return job_.node_of_pe[raw(pe_)]; }
  bool is_own_process() const { return pid_ == getpid(); }
  // Whether gnisim started the job's PEs itself.
  bool is_own_job() const { return own_job_; }

  const Fabric& fabric() const { return fabric_; }
  ProcessPage& page() const { return *page_; }
  Board& board() const { return board_mapping_.as<Board>(); }
  uint32_t slot() const { return slot_of_token(token_); }
  uint32_t token() const { return token_; }
  std::atomic<uint32_t>& bell() const { return fabric_.process(slot()).bell; }

  // For a process that is about to exit with 0. Where no launcher judges the run, the last one to leave does:
  // this prints the judgement, and gives the status to exit with.
  static int take_judgement();
  static bool awaits_judgement();
  void forgo_judgement() { has_left_ = true; }

  // Throws protocol::Refusal. If the daemon is gone, ends the process.
  template <class Message>
  typename Message::Reply ask(const Message& message, int sent = -1, protocol::Fds* received = nullptr) {
    const std::string reply = exchange(protocol::number_of<Message>(), protocol::encoded(message),
                                       protocol::role_of<Message>, sent, received);
    return protocol::decode_whole<typename Message::Reply>(reply);
  }

  // Carries the transaction out in this thread, if nothing speaks against that. Whatever is not done,
  // failures included, has had no effect and is for submit(). Defined in drive.hpp.
  template <Effort How>
  Driven drive(const Transaction& transaction, const uint64_t* offsets = nullptr, Fence fence = Fence::now);

  // Hands posts to the daemon; several make a chain. An FMA source has been read when this returns. If they
  // come with an operation's id, the caller retires it.
  void submit(std::span<Descriptor> descriptors, const uint64_t* offsets = nullptr);

  // Has the daemon look at this process.
  void ring_doorbell();
  int socket() const { return client_->fd(); }

  // `call` is the name that a runtime gives to the function that has called us.
  SiteId site_of_stack(const char* call = nullptr) { return sites_.current(*this, call); }
  SiteId site_of_call() {
    return this_thread.check.site != SiteId{} ? this_thread.check.site : site_of_stack();
  }
  SiteId site_of_instruction(const void* instruction) { return sites_.of_instruction(*this, instruction); }
  SiteId current_site() { return this_thread.turn.site = site_of_call(); }
  // Returns when no rule holds the process any longer.
  void outwait_pause() const;
  uint32_t node_index() const { return node_index_; }

  uint64_t new_operation_id() { return last_operation_.fetch_add(1, std::memory_order_relaxed) + 1; }
  // With `is_only_local`, the program has seen no more than a local event.
  void retire_operation(uint64_t id, bool is_only_local = false);

  bool is_checking() const { return job_.checks; }
  // Under --check these take the place of drive() for a blocking post of the program, and tell of what else a
  // thread does. Both are in check_notes.cpp.
  bool drive_checked(const Transaction& transaction, const uint64_t* offsets);
  void send_notes(std::span<const gnisim_note> notes);
  // For wait_log.cpp, where it is defined.
  void send_record(Descriptor::Kind kind, SiteId site, std::span<const std::byte> payload);
  // For --check. The misuse is in the current call, and perhaps also in the earlier one at `other`.
  void report(Misuse misuse, const char* text, SiteId other = {});
  SiteId site_of(uint64_t operation) { return buffers_.site_of(operation); }

  // Whether a rule's window has opened that the page's `open` part lacks. Ask this before reading that part.
  bool is_opening_due() const;

  // Null if the process has too many threads.
  Hazard* claim_hazard();

  // Before private memory is registered.
  void expose(Address start, uint64_t length);
  // It stays true once there has been one.
  bool has_private_regions() const { return exposed_.overlaps(Address{0}, unlimited); }
  // Whether the region is this process's, and still registered as one run.
  bool holds_region(RegionSlot region) const;

  // Tells the queue's completion channel, which another thread or process has armed.
  void fire_channel(QueueId queue);

 private:
  // A usable region, on which the thread holds a hazard.
  struct Target {
    const RegionEntry& entry;
    uint32_t node;
    uint8_t state;
  };

  Port(protocol::Client client, const Invitation& invitation, protocol::Attached attached, protocol::Fds fds);

  static Port* attach();
  static void leave_to_parent();
  static void take_leave(int status, void* unused);
  static void leave_thread(void* hazard);

  std::string exchange(uint16_t number, std::string_view body, protocol::Role role, int sent,
                       protocol::Fds* received);
  void check_process() const;

  // Beyond the fabric's nodes if the NIC is not one of them.
  uint32_t node_index_of(NicAddress address) const {
    return fabric_.header().node_numbers[raw(address)].load(std::memory_order_relaxed) - 1U;
  }

  template <Effort How>
  engine::Outcome reach(const Transaction& transaction, const Target& target, const uint64_t* offsets);
  // By value, so that the lean path keeps the transaction in registers.
  [[gnu::cold]] void count(Transaction transaction, bool is_through_daemon) const;
  template <Effort How>
  engine::Outcome carry_out(const Transaction& transaction, const Target& target, engine::Run remote,
                            const uint64_t* offsets);
  // Out of line and by value, so that the path for mapped memory keeps everything in registers.
  engine::Outcome carry_out_by_copying(Transaction transaction, Target target, const uint64_t* offsets);

  void prepare(Descriptor& descriptor, bool is_settled);
  std::byte* append(const Descriptor& descriptor);
  uint64_t publish();

  static std::atomic<Port*> current;

  // What drive() reads comes first.
  ProcessPage* page_;
  Fabric fabric_;
  uint32_t token_;
  uint32_t node_index_;
  bool is_fenced_by_daemon_;
  // This process cannot reach another's memory: the system has refused it, or the daemon's ids do not hold
  // here.
  std::atomic<bool> confined_;
  // Of the private memory that this process has ever registered, where a peer's AMO may be under way.
  AddressBounds exposed_;
  protocol::JobInfo job_;
  PeerMappings mappings_;

  Pe pe_;
  bool own_job_;
  // A child of vfork shares this object.
  pid_t pid_ = getpid();
  std::atomic<bool> has_left_{false};
  Mapping fabric_mapping_;
  Mapping page_mapping_;
  Mapping board_mapping_;
  KeptFd doorbell_;
  std::atomic<uint64_t> last_operation_{0};

  std::mutex client_mutex_;
  // Empty in the child of a fork.
  std::optional<protocol::Client> client_;

  CallSites sites_;
  BufferWatch buffers_;

  std::mutex ring_mutex_;
  RingWriter ring_;

  std::mutex hazard_mutex_;
  std::bitset<hazard_slots> hazards_taken_;
  std::mutex registration_mutex_;
  bool has_sent_unmap_events_ = false;
};

}  // namespace gnisim::port
