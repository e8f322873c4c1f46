// The Network is BGML's domain. All of each rank's memory is registered, and beside it lie two sets of
// mailboxes: one for messages and collectives, and one for what a rank's own thread must answer, which has a
// queue of its own so that other traffic does not wake that thread.
#pragma once

#include "machine.hpp"
#include "ugni/conduit/mailboxes.hpp"

namespace gnisim::bgml {

class Network : public Domain {
 public:
  // All ranks construct theirs together. If any fails, all throw Failure.
  explicit Network(bool has_hooks);

  Transport& transport() { return transport_; }
  Mailboxes& mail() { return *mail_; }
  Mailboxes& requests() { return *requests_; }
  const WakeUpQueue& request_events() const { return request_events_; }

  RemoteAddress at(int rank, uint64_t address) const {
    return {endpoint_to(rank), address, cards_[rank].everything};
  }
  // It holds 0, or 1 more than the rank that is accumulating there.
  RemoteAddress lock_word_of(int rank) const { return in(rank, &RankCard::mail, &words_->lock); }

  // Whether that rank has a cb_map or a cb_notify, and so must hear of each transfer.
  bool has_hooks(int rank) const;
  void announce_hooks(const char* call, bool has_hooks);
  void wake_own_thread(const char* call);

  void advance();
  // It runs none of the program's code meanwhile.
  void wait(const CompletionCounter& posts, int rank);
  // Makes a post of the library's own. If that fails, the job ends.
  void post_step(const char* call, gni_ep_handle_t endpoint, gni_post_descriptor_t& descriptor,
                 CompletionCounter& posts, Step step = Step::ordinary);

 private:
  struct RankCard : Card {
    gni_mem_handle_t everything;
    Exposure mail;
    Exposure requests;
    bool has_hooks;
  };
  enum class Hooks : uint8_t { as_on_card, none, some };
  // Peers write these, through the NIC.
  struct alignas(64) Words {
    uint64_t lock;
    // By rank.
    std::array<std::atomic<Hooks>, 4096> hooks;
  };

  void open_memory(RankCard& own);
  RemoteAddress in(int rank, Exposure RankCard::*part, const void* own) const {
    return locate(rank, cards_[rank].*part, address_of(own) - (cards_[pe()].*part).address);
  }

  MappableMemory memory_;
  Words* words_ = nullptr;
  uint64_t* doorbell_ = nullptr;
  const RankCard* cards_ = nullptr;
  WakeUpQueue request_events_;
  Transport transport_;
  std::optional<Mailboxes> mail_;
  std::optional<Mailboxes> requests_;
};

}  // namespace gnisim::bgml
