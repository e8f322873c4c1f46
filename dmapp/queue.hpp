// The queue of active messages. A sender waits until the target has a free slot, draws that slot's ticket,
// and fills it; the target runs the callback on its slots in order. A ticket that is drawn must be filled, or
// all later messages would wait behind it, so nothing that can fail or block lies between the two.
#pragma once

#include <deque>
#include <mutex>
#include <thread>

#include "internal.hpp"

namespace gnisim::dmapp {

class ActiveMessageQueue final : public Service {
 public:
  using Callback = int (*)(void* context, void* data, uint32_t length, dmapp_pe_t sender);

  // `flags_at_init` are the queue_flags of the attributes, which hold for every attach.
  ActiveMessageQueue(const ControlPath& path, uint64_t flags_at_init);
  ~ActiveMessageQueue() { stop(); }

  dmapp_return_t attach(const char* call, Callback callback, void* context, uint64_t flags,
                        dmapp_queue_handle_t& handle);
  bool is_attached_as(dmapp_queue_handle_t handle) const { return handle != nullptr && handle == handle_; }
  // Delivers what has arrived, and detaches.
  void stop();
  dmapp_return_t put(const char* call, std::span<const std::byte> message, dmapp_pe_t target);

  // Tells whether the calling thread is inside the queue's callback.
  static bool is_in_callback();

  void advance() override;
  gni_cq_handle_t wake_up_queue() const override;

 private:
  struct Message {
    dmapp_pe_t sender;
    uint32_t bytes;
    std::vector<uint64_t> words;
    uint64_t ticket;
  };

  // Tells whether the calling thread should deliver messages, and so be woken for them.
  bool waits_for_caller() const;
  // Copies the next message out and frees its slot, if that is filled. The caller holds delivery_mutex_.
  bool collect_one();
  void deliver();
  void serve();
  dmapp_return_t send(const char* call, std::span<const std::byte> message, dmapp_pe_t target);
  dmapp_return_t draw_ticket(const char* call, dmapp_pe_t target, uint64_t& ticket);
  dmapp_return_t wait_for_slot(const char* call, dmapp_pe_t target, uint64_t ticket);
  uint64_t* slot_of(dmapp_pe_t pe, uint64_t ticket) const;

  ControlPath path_;
  uint64_t flags_at_init_;
  std::mutex attach_mutex_;
  std::atomic<dmapp_queue_handle_t> handle_{nullptr};
  uint64_t last_serial_ = 0;
  Callback callback_ = nullptr;
  void* context_ = nullptr;
  std::atomic<bool> is_polled_{false};
  std::thread server_;
  std::mutex delivery_mutex_;
  std::deque<Message> collected_;
  // These cache what each PE had consumed, and its next ticket, when this PE last asked.
  std::vector<std::atomic<uint64_t>> known_consumed_;
  std::vector<std::atomic<uint64_t>> known_tickets_;
};

}  // namespace gnisim::dmapp
