// Reading and changing a completion-queue entry.
#include "nic_sim/model/cq_entry.hpp"

#include <cstring>

#include "ugni/entry.hpp"

using namespace gnisim;
using namespace gnisim::cq_entry;
using namespace gnisim::ugni;

namespace {

constexpr uint8_t aries_dla_overflow = 0x20;
constexpr uint8_t aries_dla_source = 4;

// The fields of Aries' deadlock avoidance mean something only in its own entries.
uint64_t dla_field(gni_cq_entry_t entry, uint64_t value) {
  return chip_of(entry) == Chip::aries && Source::get(entry) == aries_dla_source ? value : 0;
}

}  // namespace

uint64_t gni_cq_get_data(gni_cq_entry_t entry) { return Data::get(entry); }
uint64_t gni_cq_get_source(gni_cq_entry_t entry) { return Source::get(entry); }
uint64_t gni_cq_get_status(gni_cq_entry_t entry) { return StatusCode::get(entry); }
uint64_t gni_cq_get_info(gni_cq_entry_t entry) { return Info::get(entry); }
uint64_t gni_cq_overrun(gni_cq_entry_t entry) { return Overrun::get(entry); }
uint64_t gni_cq_rem_overrun(gni_cq_entry_t entry) { return RemoteOverrun::get(entry); }
uint64_t gni_cq_get_inst_id(gni_cq_entry_t entry) {
  return chip_of(entry) == Chip::aries ? AriesInstanceId::get(entry) : Id::get(entry);
}
uint64_t gni_cq_get_rem_inst_id(gni_cq_entry_t entry) { return Id::get(entry); }
uint64_t gni_cq_get_tid(gni_cq_entry_t entry) { return Tid::get(entry); }
uint64_t gni_cq_get_msg_id(gni_cq_entry_t entry) { return Id::get(entry); }
uint64_t gni_cq_get_type(gni_cq_entry_t entry) { return Type::get(entry); }
uint64_t gni_cq_get_block_id(gni_cq_entry_t entry) { return dla_field(entry, Tid::get(entry)); }
uint64_t gni_cq_get_unsuccessful_cnt(gni_cq_entry_t entry) { return dla_field(entry, Id::get(entry)); }
uint64_t gni_cq_get_marker_id(gni_cq_entry_t entry) { return dla_field(entry, Tid::get(entry)); }
uint64_t gni_cq_get_failed_enqueue_cnt(gni_cq_entry_t entry) { return dla_field(entry, Id::get(entry)); }
uint64_t gni_cq_get_ce_id(gni_cq_entry_t entry) { return Tid::get(entry); }
uint64_t gni_cq_get_reductn_id(gni_cq_entry_t entry) { return Id::get(entry); }
uint64_t gni_cq_get_trans_type(gni_cq_entry_t entry) { return Type::get(entry); }

void gni_cq_set_inst_id(gni_cq_entry_t* entry, uint64_t value) {
  *entry =
      chip_of(*entry) == Chip::aries ? AriesInstanceId::replace(*entry, value) : Id::replace(*entry, value);
}
void gni_cq_set_rem_inst_id(gni_cq_entry_t* entry, uint64_t value) { *entry = Id::replace(*entry, value); }
void gni_cq_set_tid(gni_cq_entry_t* entry, uint64_t value) { *entry = Tid::replace(*entry, value); }
void gni_cq_set_msg_id(gni_cq_entry_t* entry, uint64_t value) { *entry = Id::replace(*entry, value); }
void gni_cq_set_type(gni_cq_entry_t* entry, uint64_t value) { *entry = Type::replace(*entry, value); }
void gni_cq_clr_status(gni_cq_entry_t* entry) { *entry = StatusCode::replace(*entry, 0); }

unsigned gni_cq_status_dla_overflow(gni_cq_entry_t entry) {
  return chip_of(entry) == Chip::aries && StatusCode::get(entry) == aries_dla_overflow ? 1 : 0;
}

// Only the deadlock avoidance reports on a BTE descriptor's way into the queue.
unsigned gni_cq_bte_enq_status(gni_cq_entry_t entry) {
  return static_cast<unsigned>(dla_field(entry, Info::get(entry)));
}

GNISIM_ALSO_CALLED_WITHIN gni_return_t GNI_CqErrorStr(gni_cq_entry_t entry, void* buffer, uint32_t len) {
  GNISIM_MAY_REFUSE();
  GNISIM_REQUIRE(buffer);
  const char* call = __func__;
  return guarded(call, [&] {
    const std::string text =
        describe(chip_of(entry), status_of(entry)) + (Overrun::get(entry) != 0 ? ":CQ_OVERRUN" : "");
    if (text.size() >= len)
      return reject(call, GNI_RC_SIZE_ERROR, "the text needs %zu bytes, and the buffer has %u",
                    text.size() + 1, len);
    std::memcpy(buffer, text.c_str(), text.size() + 1);
    return GNI_RC_SUCCESS;
  });
}

gni_return_t GNI_CqErrorRecoverable(gni_cq_entry_t entry, uint32_t* recoverable) {
  GNISIM_MAY_REFUSE();
  GNISIM_REQUIRE(recoverable);
  const Status status = status_of(entry);
  if (name_of(chip_of(entry), status).empty())
    return reject(__func__, GNI_RC_INVALID_STATE, "the chip has no status %#x", status.code);
  *recoverable = is_recoverable(chip_of(entry), status) || (status.ok() && Overrun::get(entry) != 0) ? 1 : 0;
  return GNI_RC_SUCCESS;
}
