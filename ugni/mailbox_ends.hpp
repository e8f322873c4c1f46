// The two ends of a short-message connection. model/mailbox.hpp has the layout.
#pragma once

#include <vector>

#include "nic_sim/model/mailbox.hpp"
#include "ugni/entry.hpp"

namespace gnisim::ugni {

// Both ends know a mailbox by this. The offset is in its region.
uint64_t name_of_mailbox(NicAddress nic, RegionSlot region, uint64_t offset);

class MailboxReader {
 public:
  struct Message {
    void* body;
    uint8_t tag;
  };

  // `name` is that of name_of_mailbox().
  MailboxReader(std::byte* mailbox, RegionSlot region, uint64_t name, bool is_checked)
      : mailbox_(mailbox), region_(region), name_(name), is_checked_(is_checked) {}

  // Gives the next message, and the same one again until it is released.
  std::optional<Message> peek();
  // Releases the current message, or gives false if there is none.
  bool release();
  // Empties a mailbox that holds only unread messages, since programs reuse mailboxes without zeroing them.
  void leave(const Port& port);

 private:
  std::atomic_ref<uint64_t> word(uint64_t offset) const {
    return std::atomic_ref(*reinterpret_cast<uint64_t*>(mailbox_ + offset));
  }
  uint64_t body_offset() const {
    return mailbox::Wrapped::get(header_) != 0 ? mailbox::ring_offset : header_offset_ + mailbox::word_bytes;
  }

  // These tell the checker, Valgrind and AddressSanitizer.
  [[gnu::cold]] void note_taken();
  [[gnu::cold]] void note_released();
  void allow_released();

  std::byte* mailbox_;
  RegionSlot region_;
  uint64_t name_;
  bool is_checked_;
  // Under --check: the body of the last message, while it is released and no other has come.
  std::span<std::byte> released_body_;
  // How far into the mailbox released messages have lain.
  uint64_t released_end_ = 0;
  uint64_t header_offset_ = mailbox::first_header_offset;
  // This is the header of the current message, or 0 if there is none.
  uint64_t header_ = 0;
  uint32_t released_ = 0;
};

class MailboxWriter {
 public:
  enum class Room { enough, no_credit, no_space };

  // `to_mailbox` is a put aimed at the start of the peer's mailbox.
  MailboxWriter(const Transaction& to_mailbox, uint32_t credits, uint32_t length_max);

  uint32_t length_max() const { return length_max_; }
  // Gives the longest message that fits wherever the ring stands, which is a little more than length_max().
  uint64_t length_that_fits() const;

  // Tells whether the message fits. It asks the receiver what it has released only if it must.
  Room find_room(Port& port, uint64_t length);

  // Under --check, before each message.
  [[gnu::cold]] void note_send() const;
  // Takes the room for a message, and gives its put. The put's source is valid until the next call.
  Transaction pack(std::span<const std::byte> header, std::span<const std::byte> data, uint8_t tag);

 private:
  Room room_for(uint64_t length) const;
  // Positions count bytes of the ring for ever, without wrapping.
  uint64_t start_of_next(uint64_t length) const;
  void read_released(Port& port);
  uint64_t name() const;

  Transaction to_mailbox_;
  uint32_t credits_;
  uint32_t length_max_;
  uint64_t ring_bytes_;
  uint32_t nonce_;
  uint64_t header_offset_ = mailbox::first_header_offset;
  uint64_t position_ = 0;
  uint64_t lap_start_ = 0;
  // The start of the oldest header that the receiver may still look at.
  uint64_t oldest_needed_ = 0;
  uint64_t sent_ = 0;
  uint64_t released_ = 0;
  // In a simulated run: the turn in which the daemon was last asked for that count.
  uint32_t turn_of_peek_ = 0;
  // This holds where each unreleased message ends, by the message's number modulo a power of two.
  std::vector<uint64_t> ends_;
  std::vector<std::byte> packed_;
};

}  // namespace gnisim::ugni
