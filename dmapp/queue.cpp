#include "queue.hpp"

#include <bit>

namespace gnisim::dmapp {
namespace {

// The header is a slot's first word, and lands after the message.
struct Header {
  uint32_t ticket;  // The ticket is stored plus 1, so that a zeroed slot is empty.
  uint16_t sender;
  uint16_t bytes;
};
static_assert(sizeof(Header) == sizeof(uint64_t) && (DMAPP_QUEUE_MAX_NELEMS - 1) * 8 <= UINT16_MAX);

// The server's sleep is bounded only for a detach whose wake-up was lost to an overrun.
constexpr uint64_t server_sleep_ms = 200;

// A callback may block in DMAPP, and must not be entered again meanwhile.
thread_local bool in_callback = false;
// No callback may run between drawing a ticket and filling the slot: its own puts would wait behind that
// slot.
thread_local bool holds_ticket = false;

// A slot is not used again before its message has been collected, but the callback may come later still.
uint64_t object_of(dmapp_pe_t sender, dmapp_pe_t target, uint64_t ticket) {
  return gnisim_sync_object("dmapp_queue",
                            static_cast<uint64_t>(sender) << 32 | static_cast<uint32_t>(target),
                            ticket % queue_depth_max);
}

}  // namespace

ActiveMessageQueue::ActiveMessageQueue(const ControlPath& path, uint64_t flags_at_init)
    : path_(path),
      flags_at_init_(flags_at_init),
      known_consumed_(static_cast<size_t>(path.network.job().npes)),
      known_tickets_(known_consumed_.size()) {}

uint64_t* ActiveMessageQueue::slot_of(dmapp_pe_t pe, uint64_t ticket) const {
  const Network::Peer& peer = path_.network.peer(pe);
  return &path_.network.control().queue.slots[ticket % peer.queue_depth * peer.queue_nelems];
}

dmapp_return_t ActiveMessageQueue::attach(const char* call, Callback callback, void* context, uint64_t flags,
                                          dmapp_queue_handle_t& handle) {
  const std::lock_guard lock(attach_mutex_);
  if (handle_ != nullptr) return reject(call, DMAPP_RC_BUSY, "this PE has a queue already");
  callback_ = callback;
  context_ = context;
  handle = handle_ = reinterpret_cast<dmapp_queue_handle_t>(++last_serial_);
  if (((flags | flags_at_init_) & DMAPP_QUEUE_ASYNC_PROGRESS) == 0) {
    is_polled_ = true;
    path_.progress.add_background_task();
    return DMAPP_RC_SUCCESS;
  }
  server_ = std::thread([this] { serve(); });
  return DMAPP_RC_SUCCESS;
}

void ActiveMessageQueue::serve() {
  block_signals();
  gni_cq_handle_t events = path_.network.queue_events().handle();
  for (uint32_t which = 0; deliver(), handle_ != nullptr;) {
    const WaitScope waiting({"a message on its queue", -1, 1});
    while (GNI_CqVectorMonitor(&events, 1, server_sleep_ms, &which) == GNI_RC_TIMEOUT && handle_ != nullptr) {
    }
  }
}

void ActiveMessageQueue::stop() {
  const std::lock_guard lock(attach_mutex_);
  if (handle_ == nullptr) return;
  deliver();
  handle_ = nullptr;
  if (is_polled_.exchange(false)) path_.progress.remove_background_task();
  if (!server_.joinable()) return;
  // Wakes the server with a write that changes nothing.
  Control::QueueMemory& own = path_.network.control().queue;
  InternalPosts posts(path_);
  posts.post_or_repair([&](Step step) {
    posts.signal("dmapp_queue_detach", path_.network.in_control(path_.network.job().pe, &own.wake_up), {},
                 address_of(&own.wake_up), 0, step);
  });
  server_.join();
}

bool ActiveMessageQueue::waits_for_caller() const {
  return is_polled_.load(std::memory_order_relaxed) && !in_callback && !holds_ticket;
}

bool ActiveMessageQueue::is_in_callback() { return in_callback; }

gni_cq_handle_t ActiveMessageQueue::wake_up_queue() const {
  return waits_for_caller() ? path_.network.queue_events().handle() : nullptr;
}

void ActiveMessageQueue::advance() {
  if (waits_for_caller()) deliver();
}

bool ActiveMessageQueue::collect_one() {
  std::atomic<uint64_t>& consumed = path_.network.control().queue.consumed;
  uint64_t* slot = slot_of(path_.network.job().pe, consumed);
  const auto header = std::bit_cast<Header>(std::atomic_ref(*slot).load(std::memory_order_acquire));
  if (header.ticket != static_cast<uint32_t>(consumed + 1)) return false;
  if (header.sender != UINT16_MAX)
    collected_.push_back(
        {header.sender, header.bytes, {slot + 1, slot + 1 + (header.bytes + 7) / 8}, consumed});
  ++consumed;
  return true;
}

void ActiveMessageQueue::deliver() {
  path_.network.queue_events().drain();
  const std::lock_guard lock(delivery_mutex_);
  in_callback = true;
  while (!collected_.empty() || collect_one()) {
    if (collected_.empty()) continue;
    Message message = std::move(collected_.front());
    collected_.pop_front();
    gnisim_acquire(object_of(message.sender, path_.network.job().pe, message.ticket), 0);
    callback_(context_, message.words.data(), message.bytes, message.sender);
  }
  in_callback = false;
}

dmapp_return_t ActiveMessageQueue::wait_for_slot(const char* call, dmapp_pe_t target, uint64_t ticket) {
  const Network& network = path_.network;
  std::atomic<uint64_t>& known = known_consumed_[static_cast<size_t>(target)];
  InternalPosts posts(path_);
  const WaitScope waiting({"room in the queue of", target});
  // Nothing tells us when the target makes room, so ask, emptying our own queue in between.
  while (ticket >= known + network.peer(target).queue_depth) {
    path_.progress.poll([] { return false; });
    path_.progress.run_callbacks();
    // The target may itself be waiting for room here. A callback holds the lock already.
    std::unique_lock lock(delivery_mutex_, std::defer_lock);
    if (in_callback || (is_polled_ && lock.try_lock())) {
      while (collect_one()) {
      }
    }
    if (lock) lock.unlock();
    uint64_t consumed = 0;
    posts.get(call, network.in_control(target, &network.control().queue.consumed), &consumed,
              sizeof consumed);
    if (const dmapp_return_t result = posts.wait(); result != DMAPP_RC_SUCCESS) return result;
    known = consumed;
  }
  return DMAPP_RC_SUCCESS;
}

dmapp_return_t ActiveMessageQueue::put(const char* call, std::span<const std::byte> message,
                                       dmapp_pe_t target) {
  const Network& network = path_.network;
  if (const size_t most = (network.peer(target).queue_nelems - 1) * sizeof(uint64_t); message.size() > most) {
    return reject(call, DMAPP_RC_INVALID_PARAM,
                  "%zu bytes are over the %zu that a message to PE %d may hold; raise queue_nelems",
                  message.size(), most, target);
  }
  const bool held_before = std::exchange(holds_ticket, true);
  const dmapp_return_t result = send(call, message, target);
  holds_ticket = held_before;
  path_.progress.serve_if_needed();
  return result;
}

dmapp_return_t ActiveMessageQueue::draw_ticket(const char* call, dmapp_pe_t target, uint64_t& ticket) {
  const Network& network = path_.network;
  std::atomic<uint64_t>& known = known_tickets_[static_cast<size_t>(target)];
  InternalPosts posts(path_);
  for (uint64_t next = known;;) {
    ticket = next;
    if (const dmapp_return_t result = wait_for_slot(call, target, ticket); result != DMAPP_RC_SUCCESS)
      return result;
    const CallbackPause pause;
    posts.fetch(call, GNI_FMA_ATOMIC_CSWAP, network.in_control(target, &network.control().queue.tickets),
                ticket, ticket + 1, next);
    if (const dmapp_return_t result = posts.wait(); result != DMAPP_RC_SUCCESS) return result;
    if (next != ticket) continue;
    known = ticket + 1;
    return DMAPP_RC_SUCCESS;
  }
}

dmapp_return_t ActiveMessageQueue::send(const char* call, std::span<const std::byte> message,
                                        dmapp_pe_t target) {
  const Network& network = path_.network;
  uint64_t ticket = 0;
  if (const dmapp_return_t drawn = draw_ticket(call, target, ticket); drawn != DMAPP_RC_SUCCESS) return drawn;
  const CallbackPause pause;
  InternalPosts posts(path_);

  gnisim_release(object_of(network.job().pe, target, ticket), 0);
  const auto fill = [&](std::span<const std::byte> bytes, uint16_t sender, Step step) {
    const uint64_t* slot = slot_of(target, ticket);
    const Header header{static_cast<uint32_t>(ticket + 1), sender, static_cast<uint16_t>(bytes.size())};
    posts.signal(call, network.in_control(target, slot + 1), bytes, address_of(slot),
                 std::bit_cast<uint64_t>(header), step);
    return posts.wait();
  };
  const dmapp_return_t result = fill(message, static_cast<uint16_t>(network.job().pe), Step::ordinary);
  // The repair names no sender, so that the target passes over the slot instead of waiting at it.
  if (result != DMAPP_RC_SUCCESS) fill({}, UINT16_MAX, Step::repair);
  return result;
}

}  // namespace gnisim::dmapp
