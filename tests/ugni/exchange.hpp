#pragma once

#include "tests/ugni/rig.hpp"

namespace test {

// An endpoint with no source queue, and one datagram's buffers.
struct Exchange {
  Exchange(const Rig& rig, bool bound, uint64_t value) : sent(value) {
    OK(GNI_EpCreate(rig.nic, nullptr, &ep));
    if (bound) OK(GNI_EpBind(ep, rig.peer_node, next_rank()));
  }

  gni_return_t post(uint64_t id = 0) { return GNI_EpPostDataWId(ep, &sent, 8, &received, 8, id); }
  gni_return_t look() { return GNI_EpPostDataTest(ep, &state, &node, &instance); }

  void complete(gni_post_state_t expected = GNI_POST_COMPLETED) {
    OK(GNI_EpPostDataWait(ep, ~0U, &state, &node, &instance));
    CHECK_EQ(state, expected);
  }

  gni_ep_handle_t ep = nullptr;
  uint64_t sent;
  uint64_t received = 0;
  gni_post_state_t state = GNI_POST_ERROR;
  uint32_t node = 0;
  uint32_t instance = 0;
};

}  // namespace test
