#include "ugni/mailbox_ends.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "nic_sim/host/memory_tools.hpp"
#include "nic_sim/port/check_notes.hpp"
#include "nic_sim/port/wait.hpp"
#include "ugni/poster.hpp"

namespace gnisim::ugni {

using mailbox::footprint;
using mailbox::ring_offset;
using mailbox::word_bytes;

namespace {

constexpr std::byte released_byte{0xF5};

// The nonce tells a connection from an earlier one to the same mailbox.
uint64_t messages_of(uint64_t mailbox, uint64_t nonce) { return port::name_for("messages", mailbox, nonce); }
uint64_t credits_of(uint64_t mailbox) { return port::name_for("credits", mailbox); }

}  // namespace

uint64_t name_of_mailbox(NicAddress nic, RegionSlot region, uint64_t offset) {
  return port::name_for("mailbox", nic, region, offset);
}

void MailboxReader::allow_released() {
  memory_tools::allow(released_body_.data(), released_body_.size());
  released_body_ = {};
}

void MailboxReader::note_taken() {
  allow_released();
  port::note(GNISIM_NOTE_RECEIVE, messages_of(name_, mailbox::Nonce::get(header_)));
  port::note(GNISIM_NOTE_TAKE_MESSAGE, raw(address_of(mailbox_ + body_offset())),
             mailbox::Length::get(header_));
}

void MailboxReader::note_released() {
  released_body_ = {mailbox_ + body_offset(), mailbox::Length::get(header_)};
  released_end_ = std::max(released_end_, body_offset() + released_body_.size());
  port::note(GNISIM_NOTE_RELEASE_MESSAGE, raw(address_of(released_body_.data())), released_body_.size());
  port::note(GNISIM_NOTE_RELEASE, credits_of(name_));
  // On a Cray the next message may land there at any moment.
  std::fill(released_body_.begin(), released_body_.end(), released_byte);
  memory_tools::forbid(released_body_.data(), released_body_.size());
}

std::optional<MailboxReader::Message> MailboxReader::peek() {
  while (header_ == 0) {
    header_ = word(header_offset_).load(std::memory_order_acquire);
    if (header_ == 0) return std::nullopt;
    if (is_checked_) [[unlikely]]
      note_taken();
    if (mailbox::Lost::get(header_) != 0) release();
  }
  return Message{mailbox_ + body_offset(), static_cast<uint8_t>(mailbox::Tag::get(header_))};
}

bool MailboxReader::release() {
  if (header_ == 0) return false;
  if (is_checked_) [[unlikely]]
    note_released();
  // The first header is cleared, because a later connection would take that one word for its own.
  if (header_offset_ == mailbox::first_header_offset)
    word(header_offset_).store(0, std::memory_order_relaxed);
  header_offset_ = body_offset() + round_up(mailbox::Length::get(header_), word_bytes);
  word(mailbox::released_offset)
      .store(mailbox::Nonce::of(mailbox::Nonce::get(header_)) | ++released_, std::memory_order_release);
  header_ = 0;
  port::this_thread.next_message = mailbox_ + header_offset_;
  return true;
}

void MailboxReader::leave(const Port& port) {
  if (port.holds_region(region_)) allow_released();
  // The memory is the program's again.
  port::note(GNISIM_NOTE_TAKE_MESSAGE, raw(address_of(mailbox_)), released_end_);
  if (header_offset_ != mailbox::first_header_offset || !port.holds_region(region_)) return;
  // The word is cleared by a system call, because the program may have unmapped the mailbox already.
  uint64_t zero = 0;
  ProcessMemory{getpid()}.transfer(Direction::write, address_of(mailbox_) + header_offset_, sizeof zero,
                                   reinterpret_cast<std::byte*>(&zero));
}

MailboxWriter::MailboxWriter(const Transaction& to_mailbox, uint32_t credits, uint32_t length_max)
    : to_mailbox_(to_mailbox),
      credits_(credits),
      length_max_(length_max),
      ring_bytes_(mailbox::bytes_needed(credits, length_max) - ring_offset),
      // The nonce need only differ from that of the last connection to this mailbox.
      nonce_(static_cast<uint32_t>(Clock::now().time_since_epoch().count())),
      ends_(std::bit_ceil(credits)) {}

uint64_t MailboxWriter::name() const {
  return name_of_mailbox(to_mailbox_.target, to_mailbox_.remote_region, to_mailbox_.remote_offset);
}

void MailboxWriter::note_send() const { port::note(GNISIM_NOTE_SEND, messages_of(name(), nonce_)); }

uint64_t MailboxWriter::length_that_fits() const {
  return std::min<uint64_t>(round_down((ring_bytes_ - word_bytes) / 2, word_bytes) - word_bytes,
                            mailbox::message_bytes_max);
}

uint64_t MailboxWriter::start_of_next(uint64_t length) const {
  return position_ - lap_start_ + footprint(length) <= ring_bytes_ ? position_ : lap_start_ + ring_bytes_;
}

MailboxWriter::Room MailboxWriter::room_for(uint64_t length) const {
  if (sent_ - released_ >= credits_) return Room::no_credit;
  return start_of_next(length) + footprint(length) - oldest_needed_ <= ring_bytes_ ? Room::enough
                                                                                   : Room::no_space;
}

MailboxWriter::Room MailboxWriter::find_room(Port& port, uint64_t length) {
  if (room_for(length) == Room::enough) return Room::enough;
  read_released(port);
  return room_for(length);
}

void MailboxWriter::read_released(Port& port) {
  uint64_t word = 0;
  Transaction get;
  get.action = Action::get;
  get.credential = to_mailbox_.credential;
  get.target = to_mailbox_.target;
  get.remote_region = to_mailbox_.remote_region;
  get.remote_offset = to_mailbox_.remote_offset + mailbox::released_offset;
  get.local_offset = raw(address_of(&word));
  get.length = sizeof word;
  const uint32_t was_library = std::exchange(port::this_thread.operation.library, 1);
  bool overrun = false;
  const bool done = drive(port, get, nullptr, overrun);
  port::this_thread.operation.library = was_library;
  if (!done) {
    // Asking takes as long as a thousand polls, and within one turn only our own node can release anything.
    if (turn_of_peek_ != 0 && turn_of_peek_ == port::own_turn() && get.target != port.address()) return;
    word =
        port.ask(protocol::PeekWord{get.credential, get.target, get.remote_region, get.remote_offset}).count;
    turn_of_peek_ = port::own_turn();
  }

  const auto news = static_cast<uint32_t>(mailbox::ReleasedCount::get(word) - released_);
  if (mailbox::Nonce::get(word) != nonce_ || news == 0 || news > sent_ - released_) return;
  port::note(GNISIM_NOTE_ACQUIRE, credits_of(name()));
  released_ += news;
  oldest_needed_ = ends_[(released_ - 1) & (ends_.size() - 1)] - word_bytes;
}

Transaction MailboxWriter::pack(std::span<const std::byte> header, std::span<const std::byte> data,
                                uint8_t tag) {
  const uint64_t length = header.size() + data.size();
  const uint64_t bytes = footprint(length);
  if (packed_.size() < bytes) packed_.resize(bytes);
  std::fill(std::copy(data.begin(), data.end(), std::copy(header.begin(), header.end(), packed_.data())),
            packed_.data() + bytes, std::byte{0});

  const uint64_t start = start_of_next(length);
  if (start == lap_start_ + ring_bytes_) lap_start_ = start;
  const uint64_t body_offset = ring_offset + start - lap_start_;
  Transaction put = to_mailbox_;
  put.local_offset = raw(address_of(packed_.data()));
  put.length = bytes;
  put.remote_offset += body_offset;
  put.first = to_mailbox_.remote_offset + header_offset_;
  put.second = mailbox::Present::of(1) | mailbox::Length::of(length) | mailbox::Tag::of(tag) |
               mailbox::Nonce::of(nonce_) | mailbox::Wrapped::of(body_offset == ring_offset ? 1 : 0);
  header_offset_ = body_offset + bytes - word_bytes;
  position_ = ends_[sent_++ & (ends_.size() - 1)] = start + bytes;
  return put;
}

}  // namespace gnisim::ugni
