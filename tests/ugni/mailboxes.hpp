// Short messages of one word between the PEs of a Rig.
#pragma once

#include "tests/ugni/rig.hpp"

namespace test {

inline unsigned size_needed(uint16_t credits, uint32_t length) {
  gni_smsg_attr_t attributes;
  std::memset(&attributes, 0xA5, sizeof attributes);
  attributes.msg_type = GNI_SMSG_TYPE_MBOX;
  attributes.mbox_maxcredit = credits;
  attributes.msg_maxsize = length;
  unsigned bytes = 0;
  OK(GNI_SmsgBufferSizeNeeded(&attributes, &bytes));
  return bytes;
}

inline void connect(const Rig& rig, uint16_t credits, uint32_t length,
                    gni_smsg_type_t type = GNI_SMSG_TYPE_MBOX_AUTO_RETRANSMIT) {
  gni_smsg_attr_t local{type, rig.memory, size_needed(credits, length), rig.own.handle, 128, credits, length};
  gni_smsg_attr_t remote{
      type,  reinterpret_cast<void*>(rig.peer.start + 128), local.buff_size, rig.peer.handle, 0, credits,
      length};
  OK(GNI_SmsgInit(rig.ep, &local, &remote));
}

inline gni_return_t send(const Rig& rig, uint64_t value, uint8_t tag = 0,
                         gni_return_t completion = GNI_RC_SUCCESS) {
  const gni_return_t result = GNI_SmsgSendWTag(rig.ep, nullptr, 0, &value, 8, 0xF000'0000 + value, tag);
  if (result != GNI_RC_SUCCESS) return result;
  const gni_cq_entry_t entry = wait_event(rig.source, completion);
  CHECK(GNI_CQ_GET_TYPE(entry) == GNI_CQ_EVENT_TYPE_SMSG);
  CHECK(GNI_CQ_GET_MSG_ID(entry) == 0xF000'0000 + value);
  return result;
}

inline uint64_t receive(const Rig& rig) {
  void* message = nullptr;
  while (GNI_SmsgGetNext(rig.ep, &message) == GNI_RC_NOT_DONE) {
  }
  const uint64_t value = *static_cast<uint64_t*>(message);
  OK(GNI_SmsgRelease(rig.ep));
  return value;
}

inline uint32_t statistic(const Rig& rig, gni_statistic_t which) {
  uint32_t value = 0;
  OK(GNI_GetNicStat(rig.nic, which, &value));
  return value;
}

}  // namespace test
