// The shared message queue and the dqueue. The daemon holds their messages until the receiver makes progress.
#include <algorithm>
#include <map>

#include "nic_sim/port/check_notes.hpp"
#include "nic_sim/port/wait.hpp"
#include "ugni/transfer.hpp"

using namespace gnisim;
using namespace gnisim::ugni;

namespace gnisim::ugni {

using protocol::InboxKind;
using Step = protocol::StepConnection::Step;

struct Inbox {
  gni_nic* nic = nullptr;
  InboxKind kind{};
  // This is 1 + the process's mail counter when the inbox was last found empty. The daemon is not asked again
  // until that counter moves.
  uint64_t seen_empty = 0;
  // By receiver.
  std::map<protocol::Instance, uint64_t> letters_sent;

  void open(gni_nic& its_nic, InboxKind its_kind, protocol::InboxShape shape) {
    nic = &its_nic;
    kind = its_kind;
    nic->port->ask(protocol::OpenInbox{nic->domain, kind, shape});
  }

  void close() const { nic->port->ask(protocol::CloseInbox{nic->domain, kind}); }

  protocol::Instance own() const { return {nic->port->address(), nic->instance}; }
  // For the checker. A name that comes round again can only add to what the receiver is taken to know.
  uint64_t name_of(const protocol::Letter& letter, protocol::Instance receiver) const {
    constexpr uint64_t names_per_pair = 256;
    return port::name_for("letters", kind, letter.sender.nic, letter.sender.id, receiver.nic, receiver.id,
                          letter.number % names_per_pair);
  }

  // Throws if the letter cannot be sent now.
  protocol::SendLetter reserve(protocol::Instance receiver, uint8_t tag, std::string data) {
    const protocol::ReserveLetter request{nic->domain, kind, receiver, data.size()};
    const uint64_t ticket = nic->port->ask(request).count;
    return {request, ticket, {own(), ++letters_sent[receiver], tag, std::move(data)}, nic->smsg_retransmits};
  }

  // False if it is going to fail.
  bool send(protocol::SendLetter request) const {
    port::note(GNISIM_NOTE_RELEASE, name_of(request.letter, request.reserved.receiver));
    request.site = nic->port->current_site();
    count(nic->statistics.fma_launches);
    Activity& activity = nic->port->page().activity;
    ++activity.transactions.at(raw(kind == InboxKind::msgq ? Traffic::msgq : Traffic::dqueue));
    activity.bytes += request.letter.data.size();
    return nic->port->ask(request);
  }

  std::optional<protocol::Letter> fetch() {
    const uint64_t mail = uint64_t{nic->port->page().mail.load()} + 1;
    auto letter =
        seen_empty != mail ? nic->port->ask(protocol::FetchLetter{nic->domain, kind}) : std::nullopt;
    if (!letter) seen_empty = mail;
    if (letter) port::note(GNISIM_NOTE_ACQUIRE, name_of(*letter, own()));
    // Reserving moves a short string's bytes onto the heap, where they are aligned for any type.
    if (letter) letter->data.reserve(sizeof(std::string));
    return letter;
  }
};

}  // namespace gnisim::ugni

namespace {

std::string text_of(const void* start, uint32_t length) {
  return length != 0 ? std::string(static_cast<const char*>(start), length) : std::string();
}

gni_return_t check_attributes(const char* call, const gni_msgq_attr_t& attributes) {
  if (attributes.max_msg_sz == 0 || attributes.max_msg_sz > GNI_MSGQ_MSG_SZ_MAX)
    return reject(call, GNI_RC_INVALID_PARAM, "max_msg_sz is %u, not 1 to %d", attributes.max_msg_sz,
                  GNI_MSGQ_MSG_SZ_MAX);
  if (attributes.nloc_insts == 0 || attributes.nloc_insts > GNI_MSGQ_NODE_INSTS_MAX)
    return reject(call, GNI_RC_INVALID_PARAM, "nloc_insts is %u, not 1 to %d", attributes.nloc_insts,
                  GNI_MSGQ_NODE_INSTS_MAX);
  return attributes.smsg_q_sz != 0 ? GNI_RC_SUCCESS : reject(call, GNI_RC_INVALID_PARAM, "smsg_q_sz is 0");
}

}  // namespace

struct gni_msgq : Handle<Tag::msgq> {
  Inbox inbox;
  gni_msgq_attr_t attributes{};
  gni_msgq_rcv_cb_func* receive = nullptr;
  void* context = nullptr;
  gni_cq* send_queue = nullptr;

  bool is_idle() const { return !is_live(send_queue) || !send_queue->requests.has_open_message(); }
  protocol::Instances step(uint32_t node, Step which) const {
    return inbox.nic->port->ask(protocol::StepConnection{inbox.nic->domain, NicAddress{node}, which});
  }
};

struct gni_dqueue : Handle<Tag::dqueue> {
  Inbox inbox;
  gni_dqueue_in_attr_t attributes{};
  std::vector<protocol::Instance> peers;
};

gni_return_t GNI_MsgqInit(gni_nic_handle_t nic_hndl, gni_msgq_rcv_cb_func* rcv_cb, void* cb_data,
                          gni_cq_handle_t snd_cq, gni_msgq_attr_t* attrs, gni_msgq_handle_t* msgq_hndl) {
  GNISIM_MAY_REFUSE();
  GNISIM_REQUIRE_HANDLE(nic_hndl);
  GNISIM_REQUIRE(rcv_cb);
  GNISIM_REQUIRE_HANDLE(snd_cq);
  GNISIM_REQUIRE(attrs);
  GNISIM_REQUIRE(msgq_hndl);
  if (const gni_return_t result = check_attributes(__func__, *attrs); result != GNI_RC_SUCCESS) return result;
  return guarded(__func__, [&] {
    auto queue = Pool<gni_msgq>::create();
    queue->inbox.open(*nic_hndl, InboxKind::msgq,
                      {attrs->max_msg_sz, attrs->smsg_q_sz, attrs->num_msgq_eps, attrs->nloc_insts});
    queue->attributes = *attrs;
    queue->receive = rcv_cb;
    queue->context = cb_data;
    queue->send_queue = snd_cq;
    *msgq_hndl = nic_hndl->keep(std::move(queue));
  });
}

gni_return_t GNI_MsgqIdle(gni_msgq_handle_t msgq_hndl) {
  GNISIM_MAY_REFUSE();
  GNISIM_REQUIRE_HANDLE(msgq_hndl);
  return msgq_hndl->is_idle() ? GNI_RC_SUCCESS : GNI_RC_NOT_DONE;
}

gni_return_t GNI_MsgqRelease(gni_msgq_handle_t msgq_hndl) {
  GNISIM_MAY_REFUSE();
  GNISIM_REQUIRE_HANDLE(msgq_hndl);
  if (!msgq_hndl->is_idle()) return GNI_RC_NOT_DONE;
  return guarded(__func__, [&] {
    msgq_hndl->inbox.close();
    msgq_hndl->inbox.nic->destroy(msgq_hndl);
  });
}

gni_return_t GNI_MsgqGetConnAttrs(gni_msgq_handle_t msgq_hndl, uint32_t pe_addr, gni_msgq_ep_attr_t* attrs,
                                  uint32_t* attrs_size) {
  GNISIM_MAY_REFUSE();
  GNISIM_REQUIRE_HANDLE(msgq_hndl);
  GNISIM_REQUIRE(attrs);
  return guarded(__func__, [&] {
    const auto instances = msgq_hndl->step(pe_addr, Step::offer).ids;
    attrs->pe_addr = raw(msgq_hndl->inbox.nic->port->address());
    attrs->max_msg_sz = msgq_hndl->attributes.max_msg_sz;
    attrs->smsg_q_sz = msgq_hndl->attributes.smsg_q_sz;
    attrs->num_insts = static_cast<uint32_t>(instances.size());
    std::transform(instances.begin(), instances.end(), attrs->insts, [](uint32_t id) {
      return gni_msgq_rem_inst_t{id, {}, 0};
    });
    if (attrs_size != nullptr)
      *attrs_size = static_cast<uint32_t>(offsetof(gni_msgq_ep_attr_t, insts) +
                                          instances.size() * sizeof(gni_msgq_rem_inst_t));
  });
}

gni_return_t GNI_MsgqConnect(gni_msgq_handle_t msgq_hndl, uint32_t pe_addr, gni_msgq_ep_attr_t* attrs) {
  GNISIM_MAY_REFUSE();
  GNISIM_REQUIRE_HANDLE(msgq_hndl);
  GNISIM_REQUIRE(attrs);
  return guarded(__func__, [&] { msgq_hndl->step(pe_addr, Step::connect); });
}

gni_return_t GNI_MsgqConnRelease(gni_msgq_handle_t msgq_hndl, uint32_t pe_addr) {
  GNISIM_MAY_REFUSE();
  GNISIM_REQUIRE_HANDLE(msgq_hndl);
  if (!msgq_hndl->is_idle()) return GNI_RC_NOT_DONE;
  return guarded(__func__, [&] { msgq_hndl->step(pe_addr, Step::release); });
}

gni_return_t GNI_MsgqSend(gni_msgq_handle_t msgq_hndl, gni_ep_handle_t ep_hndl, void* hdr, uint32_t hdr_len,
                          void* msg, uint32_t msg_len, uint32_t msg_id, uint8_t msg_tag) {
  GNISIM_MAY_REFUSE_AIMED(aim_of(ep_hndl, uint64_t{hdr_len} + msg_len));
  GNISIM_REQUIRE_HANDLE(msgq_hndl);
  if (!can_post(ep_hndl)) return reject_endpoint(__func__, ep_hndl);
  if ((hdr == nullptr && hdr_len != 0) || (msg == nullptr && msg_len != 0))
    return reject_null(__func__, "hdr or msg");
  if (uint64_t{hdr_len} + msg_len > msgq_hndl->attributes.max_msg_sz)
    return reject(__func__, GNI_RC_SIZE_ERROR, "%u and %u bytes are over max_msg_sz, %u", hdr_len, msg_len,
                  msgq_hndl->attributes.max_msg_sz);
  gni_cq* source_queue = ep_hndl->cq != nullptr ? ep_hndl->cq : msgq_hndl->send_queue;
  GNISIM_REQUIRE_HANDLE(source_queue);
  if (!source_queue->requests.has_room()) return GNI_RC_NOT_DONE;
  return guarded(__func__, [&] {
    protocol::SendLetter request = msgq_hndl->inbox.reserve({ep_hndl->target, ep_hndl->remote_id}, msg_tag,
                                                            text_of(hdr, hdr_len) + text_of(msg, msg_len));
    request.queue = source_queue->id;
    request.source_event =
        ep_hndl->open_request(*source_queue, nullptr, GNI_CQMODE_GLOBAL_EVENT, cq_entry::Kind::msgq, msg_id);
    count(source_queue->source_entries_due);
    msgq_hndl->inbox.send(std::move(request));
  });
}

gni_return_t GNI_MsgqProgress(gni_msgq_handle_t msgq_hndl, uint32_t timeout) {
  GNISIM_MAY_REFUSE();
  GNISIM_REQUIRE_HANDLE(msgq_hndl);
  Port& port = *msgq_hndl->inbox.nic->port;
  const bool may_wait = (msgq_hndl->attributes.modes & GNI_MSGQ_MODE_BLOCKING) != 0;
  const auto deadline = port::deadline_after(may_wait ? timeout : 0U);
  return guarded(__func__, [&] {
    for (bool delivered = false;;) {
      const uint32_t mail = port.page().mail.load();
      if (auto letter = msgq_hndl->inbox.fetch()) {
        delivered = true;
        if (msgq_hndl->receive(letter->sender.id, raw(letter->sender.nic), letter->data.data(), letter->tag,
                               msgq_hndl->context) == 0)
          return GNI_RC_NOT_DONE;
      } else if (delivered || !port::wait_for_mail(port, "a message on its shared queue", mail, deadline)) {
        port::relax(port, {"a message on its shared queue"}, true);
        return GNI_RC_SUCCESS;
      }
    }
  });
}

// The size is what a Cray would map for the node: a mailbox for each connection, and each instance's pool.
gni_return_t GNI_MsgqSize(gni_msgq_attr_t* attrs, uint32_t* size) {
  GNISIM_MAY_REFUSE();
  GNISIM_REQUIRE(attrs);
  GNISIM_REQUIRE(size);
  if (const gni_return_t result = check_attributes(__func__, *attrs); result != GNI_RC_SUCCESS) return result;
  const double slots =
      1.0 * attrs->num_msgq_eps * attrs->smsg_q_sz + 1.0 * attrs->nloc_insts * attrs->rcv_pool_sz;
  const double bytes = slots * static_cast<double>(mailbox::footprint(attrs->max_msg_sz));
  if (bytes > UINT32_MAX - nic_page_bytes)
    return reject(__func__, GNI_RC_INVALID_PARAM, "such a queue would need over 4 GiB");
  *size = static_cast<uint32_t>(round_up(static_cast<uint64_t>(bytes) + 1, nic_page_bytes));
  return GNI_RC_SUCCESS;
}

gni_return_t GNI_DqueueInit(gni_nic_handle_t nic_hndl, gni_dqueue_in_attr_t* in_attrs,
                            gni_dqueue_out_attr_t* out_attrs, gni_dqueue_handle_t* dqueue) {
  GNISIM_MAY_REFUSE();
  GNISIM_REQUIRE_HANDLE(nic_hndl);
  GNISIM_REQUIRE(in_attrs);
  GNISIM_REQUIRE(in_attrs->cb);
  GNISIM_REQUIRE(out_attrs);
  GNISIM_REQUIRE(dqueue);
  return guarded(__func__, [&] {
    auto queue = Pool<gni_dqueue>::create();
    gni_dqueue_in_attr_t& attributes = queue->attributes = *in_attrs;
    if (attributes.entries == 0) attributes.entries = GNI_DQUEUE_DEFAULT_ENTRIES;
    if (attributes.msg_size == 0) attributes.msg_size = GNI_DQUEUE_DEFAULT_MSG_SIZE;
    queue->inbox.open(*nic_hndl, InboxKind::dqueue, {attributes.msg_size, attributes.entries});
    *out_attrs = {
        raw(nic_hndl->port->address()), nic_hndl->instance, {}, attributes.entries, attributes.msg_size};
    *dqueue = nic_hndl->keep(std::move(queue));
  });
}

gni_return_t GNI_DqueueFini(gni_dqueue_handle_t dqueue) {
  GNISIM_MAY_REFUSE();
  GNISIM_REQUIRE_HANDLE(dqueue);
  return guarded(__func__, [&] {
    dqueue->inbox.close();
    dqueue->inbox.nic->destroy(dqueue);
  });
}

gni_return_t GNI_DqueueConnect(gni_dqueue_handle_t dqueue, gni_dqueue_out_attr_t* attrs, uint32_t nattrs) {
  GNISIM_MAY_REFUSE();
  GNISIM_REQUIRE_HANDLE(dqueue);
  GNISIM_REQUIRE(attrs);
  return guarded(__func__, [&] {
    for (const gni_dqueue_out_attr_t& peer : std::span(attrs, nattrs))
      dqueue->peers.push_back({NicAddress{peer.pe}, peer.id});
    std::sort(dqueue->peers.begin(), dqueue->peers.end());
  });
}

gni_return_t GNI_DqueuePut(gni_dqueue_handle_t dqueue, void* data, uint32_t length, uint32_t pe_addr,
                           uint32_t inst_id) {
  GNISIM_MAY_REFUSE_AIMED({Pe{inst_id}, NicAddress{pe_addr}, length});
  GNISIM_REQUIRE_HANDLE(dqueue);
  if (length != 0) GNISIM_REQUIRE(data);
  const protocol::Instance peer{NicAddress{pe_addr}, inst_id};
  if (!std::binary_search(dqueue->peers.begin(), dqueue->peers.end(), peer))
    return reject(__func__, GNI_RC_NO_MATCH, "instance %u on node %u was not given to GNI_DqueueConnect",
                  inst_id, pe_addr);
  return guarded(__func__, [&] {
    return dqueue->inbox.send(dqueue->inbox.reserve(peer, 0, text_of(data, length)))
               ? GNI_RC_SUCCESS
               : GNI_RC_TRANSACTION_ERROR;
  });
}

gni_return_t GNI_DqueueProgress(gni_dqueue_handle_t dqueue) {
  GNISIM_MAY_REFUSE();
  GNISIM_REQUIRE_HANDLE(dqueue);
  return guarded(__func__, [&] {
    while (auto letter = dqueue->inbox.fetch()) {
      dqueue->attributes.cb(dqueue->attributes.context, letter->data.data(),
                            static_cast<uint32_t>(letter->data.size()), raw(letter->sender.nic),
                            letter->sender.id);
    }
    port::relax(*dqueue->inbox.nic->port, {"a message on its shared queue"}, true);
  });
}
