#include "nic_sim/port/drive.hpp"
#include "nic_sim/port/wait.hpp"
#include "ugni/transfer.hpp"

using namespace gnisim;
using namespace gnisim::ugni;

namespace {

constexpr auto message_flags = Transaction::message | Transaction::sync_flag | Transaction::remote_event;

gni_return_t check_shape(const char* call, const gni_smsg_attr_t& attributes) {
  if (attributes.msg_type != GNI_SMSG_TYPE_MBOX && attributes.msg_type != GNI_SMSG_TYPE_MBOX_AUTO_RETRANSMIT)
    return reject(call, GNI_RC_INVALID_PARAM, "there is no msg_type %d", attributes.msg_type);
  if (attributes.mbox_maxcredit == 0) return reject(call, GNI_RC_INVALID_PARAM, "mbox_maxcredit is 0");
  if (attributes.msg_maxsize > GNI_SMSG_MAX_SIZE)
    return reject(call, GNI_RC_INVALID_PARAM, "msg_maxsize is %u, over the limit of %d",
                  attributes.msg_maxsize, GNI_SMSG_MAX_SIZE);
  return GNI_RC_SUCCESS;
}

Address start_of(const gni_smsg_attr_t& attributes) {
  return address_of(attributes.msg_buffer) + attributes.mbox_offset;
}

gni_return_t check_mailbox(const char* call, const char* end, const gni_smsg_attr_t& attributes) {
  if (const gni_return_t result = check_shape(call, attributes); result != GNI_RC_SUCCESS) return result;
  const uint64_t needed = mailbox::bytes_needed(attributes.mbox_maxcredit, attributes.msg_maxsize);
  const Address start = start_of(attributes);
  if (attributes.buff_size < needed)
    return reject(call, GNI_RC_INVALID_PARAM, "the %s mailbox has %u bytes and needs %" PRIu64, end,
                  attributes.buff_size, needed);
  if (raw(start) % mailbox::word_bytes != 0)
    return reject(call, GNI_RC_INVALID_PARAM, "the %s mailbox at %#" PRIx64 " is not 8-byte aligned", end,
                  raw(start));
  const MemoryHandle handle = handle_of(attributes.mem_hndl);
  return handle.covers(start, needed) ? GNI_RC_SUCCESS : reject_range(call, end, handle, raw(start), needed);
}

[[gnu::cold]] gni_return_t reject_unconnected(const char* call, const gni_ep* endpoint) {
  if (!is_live(endpoint)) return reject_handle(call, "ep_hndl", endpoint);
  return reject(call, GNI_RC_INVALID_PARAM, "the endpoint has no mailboxes; call GNI_SmsgInit first");
}

bool is_connected(const gni_ep* endpoint) { return is_live(endpoint) && endpoint->mailboxes; }

gni_return_t stall(const gni_ep& endpoint, const char* what, std::atomic<uint32_t>& statistic) {
  count(statistic);
  port::relax(*endpoint.nic->port, {what, Pe{endpoint.remote_id}, endpoint.target});
  return GNI_RC_NOT_DONE;
}

// Drives a message, with a copy of the engine that is cut down to messages. It gives false if the daemon
// must.
[[gnu::flatten]] bool deliver(Port& port, const Transaction& put, bool& overrun) {
  Transaction message = put;
  // The fields have these values already. Setting them lets the compiler drop the code for all others.
  message.action = Action::put;
  message.unit = Unit::fma;
  message.order = Order::per_mailbox;
  message.flags = message_flags;
  message.local_region = whole_process;
  message.pieces = 0;
  const port::Driven driven = port.drive<port::Effort::lean>(message);
  if (driven == port::Driven::needs_effort) return drive(port, put, nullptr, overrun);
  overrun = driven == port::Driven::overran;
  return driven != port::Driven::for_daemon;
}

gni_return_t send(const char* call, gni_ep* endpoint, std::span<const std::byte> header,
                  std::span<const std::byte> data, uint32_t id, std::optional<uint8_t> tag) {
  if (!is_connected(endpoint)) return reject_unconnected(call, endpoint);
  if (!can_post(endpoint)) return reject_endpoint(call, endpoint);
  if ((header.data() == nullptr && !header.empty()) || (data.data() == nullptr && !data.empty()))
    return reject_null(call, "the header or the data");
  gni_cq* queue = endpoint->cq;
  if (!is_live(queue)) return reject_handle(call, "the endpoint's source queue", queue);
  gni_nic& nic = *endpoint->nic;
  Port& port = *nic.port;
  MailboxWriter& writer = endpoint->mailboxes->writer;
  const uint64_t length = header.size() + data.size();
  if (length > (tag ? writer.length_that_fits() : writer.length_max())) {
    return reject(call, GNI_RC_ERROR_RESOURCE,
                  "a message of %" PRIu64 " bytes is too long for a mailbox with msg_maxsize %u", length,
                  writer.length_max());
  }
  if (!queue->requests.has_room())
    return stall(*endpoint, "a slot in its own unpolled source queue, to send to",
                 nic.statistics.request_stalls);

  return guarded(call, [&] {
    if (const auto room = writer.find_room(port, length); room != MailboxWriter::Room::enough) {
      return stall(*endpoint, "credits of its mailbox on",
                   room == MailboxWriter::Room::no_credit ? nic.statistics.credit_stalls
                                                          : nic.statistics.buffer_stalls);
    }
    if (port.is_checking()) [[unlikely]] {
      warn_if_shared(*queue);
      writer.note_send();
    }
    Transaction put = writer.pack(header, data, tag.value_or(0));
    put.event = cq_entry::body(cq_entry::Kind::smsg, endpoint->remote_event);
    // The message goes out before the bookkeeping, since the receiver may be waiting.
    bool overrun = false;
    const bool has_landed = deliver(port, put, overrun);
    const uint64_t body =
        endpoint->open_request(*queue, nullptr, GNI_CQMODE_GLOBAL_EVENT, cq_entry::Kind::smsg, id);
    count(nic.statistics.fma_launches);
    if (has_landed) {
      queue->add_source_entry(cq_entry::make(port.chip(), success_status(port.chip()), body) |
                              cq_entry::RemoteOverrun::of(overrun ? 1 : 0));
      return GNI_RC_SUCCESS;
    }
    Descriptor descriptor;
    descriptor.transaction = put;
    descriptor.source_event = body;
    descriptor.source_events = 1;
    descriptor.retransmits = endpoint->mailboxes->retransmits ? nic.smsg_retransmits : 0;
    descriptor.domain = nic.domain;
    descriptor.queue = queue->id;
    count(queue->source_entries_due);
    port.submit({&descriptor, 1});
    return GNI_RC_SUCCESS;
  });
}

std::span<const std::byte> bytes_of(const void* start, uint32_t length) {
  return {static_cast<const std::byte*>(start), length};
}

gni_return_t get_next(const char* call, gni_ep* endpoint, void** header, uint8_t& tag) {
  if (!is_connected(endpoint)) return reject_unconnected(call, endpoint);
  if (header == nullptr) return reject_null(call, "header");
  const auto message = endpoint->mailboxes->reader.peek();
  if (!message) {
    port::relax(*endpoint->nic->port, {"a message from", Pe{endpoint->remote_id}, endpoint->target});
    return GNI_RC_NOT_DONE;
  }
  if (tag != GNI_SMSG_ANY_TAG && tag != message->tag) return GNI_RC_NO_MATCH;
  port::end_relaxing();
  *header = message->body;
  tag = message->tag;
  return GNI_RC_SUCCESS;
}

}  // namespace

gni_return_t GNI_SmsgBufferSizeNeeded(gni_smsg_attr_t* smsg_attr, unsigned int* size) {
  GNISIM_MAY_REFUSE();
  GNISIM_REQUIRE(smsg_attr);
  GNISIM_REQUIRE(size);
  const gni_return_t result = check_shape(__func__, *smsg_attr);
  if (result == GNI_RC_SUCCESS)
    *size = static_cast<unsigned>(mailbox::bytes_needed(smsg_attr->mbox_maxcredit, smsg_attr->msg_maxsize));
  return result;
}

gni_return_t GNI_SmsgInit(gni_ep_handle_t ep_hndl, gni_smsg_attr_t* local_smsg_attr,
                          gni_smsg_attr_t* remote_smsg_attr) {
  GNISIM_MAY_REFUSE();
  GNISIM_REQUIRE_HANDLE(ep_hndl);
  GNISIM_REQUIRE(local_smsg_attr);
  GNISIM_REQUIRE(remote_smsg_attr);
  if (!ep_hndl->bound)
    return reject(__func__, GNI_RC_INVALID_STATE, "the endpoint is not bound; call GNI_EpBind first");
  const gni_smsg_attr_t& local = *local_smsg_attr;
  const gni_smsg_attr_t& remote = *remote_smsg_attr;
  if (const gni_return_t result = check_mailbox(__func__, "local", local); result != GNI_RC_SUCCESS)
    return result;
  if (const gni_return_t result = check_mailbox(__func__, "remote", remote); result != GNI_RC_SUCCESS)
    return result;

  const uint8_t credential = ep_hndl->nic->credential;
  const MemoryHandle handle = handle_of(remote.mem_hndl);
  Transaction to_mailbox;
  to_mailbox.order = Order::per_mailbox;
  to_mailbox.flags = message_flags;
  to_mailbox.credential = credential;
  to_mailbox.target = ep_hndl->target;
  to_mailbox.remote_region = handle.slot(credential);
  to_mailbox.remote_offset = start_of(remote) - handle.base();
  to_mailbox.command = static_cast<uint32_t>(to_mailbox.remote_offset / mailbox::word_bytes);
  const Port& port = *ep_hndl->nic->port;
  const MemoryHandle own = handle_of(local.mem_hndl);
  const uint64_t name = name_of_mailbox(port.address(), own.slot(credential), start_of(local) - own.base());
  return guarded(__func__, [&] {
    ep_hndl->mailboxes = std::make_unique<gni_ep::Mailboxes>(
        gni_ep::Mailboxes{{pointer_to(start_of(local)), own.slot(credential), name, port.is_checking()},
                          {to_mailbox, remote.mbox_maxcredit, remote.msg_maxsize},
                          local.msg_type == GNI_SMSG_TYPE_MBOX_AUTO_RETRANSMIT});
  });
}

gni_return_t GNI_SmsgSend(gni_ep_handle_t ep_hndl, void* header, uint32_t header_length, void* data,
                          uint32_t data_length, uint32_t msg_id) {
  GNISIM_MAY_REFUSE_AIMED(aim_of(ep_hndl, uint64_t{header_length} + data_length));
  return send(__func__, ep_hndl, bytes_of(header, header_length), bytes_of(data, data_length), msg_id,
              std::nullopt);
}

gni_return_t GNI_SmsgSendWTag(gni_ep_handle_t ep_hndl, void* header, uint32_t header_length, void* data,
                              uint32_t data_length, uint32_t msg_id, uint8_t tag) {
  GNISIM_MAY_REFUSE_AIMED(aim_of(ep_hndl, uint64_t{header_length} + data_length));
  return send(__func__, ep_hndl, bytes_of(header, header_length), bytes_of(data, data_length), msg_id, tag);
}

gni_return_t GNI_SmsgGetNext(gni_ep_handle_t ep_hndl, void** header) {
  GNISIM_MAY_REFUSE();
  uint8_t tag = GNI_SMSG_ANY_TAG;
  return get_next(__func__, ep_hndl, header, tag);
}

gni_return_t GNI_SmsgGetNextWTag(gni_ep_handle_t ep_hndl, void** header, uint8_t* tag) {
  GNISIM_MAY_REFUSE();
  GNISIM_REQUIRE(tag);
  return get_next(__func__, ep_hndl, header, *tag);
}

gni_return_t GNI_SmsgRelease(gni_ep_handle_t ep_hndl) {
  GNISIM_MAY_REFUSE();
  if (!is_connected(ep_hndl)) return reject_unconnected(__func__, ep_hndl);
  return ep_hndl->mailboxes->reader.release() ? GNI_RC_SUCCESS : GNI_RC_NOT_DONE;
}

gni_return_t GNI_SmsgSetMaxRetrans(gni_nic_handle_t nic_handle, uint16_t max_retrans) {
  GNISIM_MAY_REFUSE();
  GNISIM_REQUIRE_HANDLE(nic_handle);
  nic_handle->smsg_retransmits = max_retrans;
  return GNI_RC_SUCCESS;
}

// A mailbox delivers in order whatever the routing, so the mode needs only to exist.
gni_return_t GNI_SmsgSetDeliveryMode(gni_nic_handle_t nic_handle, uint16_t dlvr_mode) {
  GNISIM_MAY_REFUSE();
  GNISIM_REQUIRE_HANDLE(nic_handle);
  if (dlvr_mode >= 2 * GNI_DLVMODE_ORDERED_TAIL)
    return reject(__func__, GNI_RC_INVALID_PARAM, "there is no delivery mode %#x", dlvr_mode);
  return GNI_RC_SUCCESS;
}
