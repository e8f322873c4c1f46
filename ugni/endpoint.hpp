// An endpoint: where its posts go, which queue takes their source events, and its mailboxes and datagram.
#pragma once

#include "ugni/completion_queue.hpp"
#include "ugni/mailbox_ends.hpp"

struct gni_ep : gnisim::ugni::Handle<gnisim::ugni::Tag::ep> {
  struct Datagram {
    uint64_t ticket = 0;
    std::optional<uint64_t> id;
    void* reply = nullptr;
    uint16_t reply_capacity = 0;
    // This is 1 + the process's mail counter when the datagram was last found pending. The daemon is not
    // asked again until that counter moves.
    uint64_t seen_pending = 0;
  };

  struct CeMembership {
    uint32_t channel = 0;
    uint32_t child = 0;
  };

  struct Mailboxes {
    gnisim::ugni::MailboxReader reader;
    gnisim::ugni::MailboxWriter writer;
    bool retransmits = false;
  };

  bool is_idle() const {
    return posted.load(std::memory_order_acquire) == retired.load(std::memory_order_acquire);
  }

  // Takes a request slot, which the queue must have. Returns the body of the post's source entries.
  uint64_t open_request(gni_cq& queue, gni_post_descriptor_t* descriptor, uint16_t events,
                        gnisim::cq_entry::Kind kind, uint32_t id) {
    namespace entry = gnisim::cq_entry;
    gnisim::ugni::count(posted);
    return entry::body(
        kind,
        entry::Tid::of(queue.requests.open({descriptor, this, serial, events, events, 0, false, 0})) | id);
  }

  bool bound = false;
  bool has_event_data = false;
  gnisim::NicAddress target{};
  uint32_t remote_id = 0;
  uint32_t local_event = 0;
  uint32_t remote_event = 0;
  gni_nic* nic = nullptr;
  gni_cq* cq = nullptr;
  // The id tells `cq` from a later queue in the same memory.
  gnisim::QueueId cq_id{};
  uint64_t serial = 0;
  // These count the requests that the endpoint has opened, and those of them that are closed.
  std::atomic<uint32_t> posted{0};
  std::atomic<uint32_t> retired{0};

  std::unique_ptr<Mailboxes> mailboxes;
  std::optional<Datagram> datagram;
  // The thread that has taken its last datagram, until it posts another.
  pid_t datagram_taker = 0;
  std::optional<CeMembership> ce_membership;
};

namespace gnisim::ugni {

// Gives the target and size by which a rule selects a call. The call's arguments have not been checked yet.
inline port::CallAim aim_of(const gni_ep* endpoint, uint64_t bytes) {
  return is_live(endpoint) && endpoint->bound
             ? port::CallAim{Pe{endpoint->remote_id}, endpoint->target, bytes}
             : port::CallAim{.bytes = bytes};
}

inline port::CallAim aim_of(const gni_ep* endpoint, const gni_post_descriptor_t* post) {
  return aim_of(endpoint, post != nullptr ? post->length : 0);
}

}  // namespace gnisim::ugni
