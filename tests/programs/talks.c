/* Two PEs trade datagrams and short messages. The output shows the order of it all. */
#include "docs/examples/pair.h"

enum { ROUNDS = 6 };

static int trade_datagram(int own_number) {
  int number = 0;
  int polls = 0;
  uint32_t address = 0;
  uint32_t id = 0;
  CHECK(GNI_EpPostData(endpoint, &own_number, sizeof own_number, &number, sizeof number));
  for (gni_post_state_t state = GNI_POST_PENDING; state != GNI_POST_COMPLETED; ++polls)
    CHECK(GNI_EpPostDataTest(endpoint, &state, &address, &id));
  printf("PE %d has datagram %d after %d polls\n", own.rank, number, polls);
  return number;
}

int main(void) {
  setvbuf(stdout, NULL, _IOLBF, 0);
  connect_pair();
  gni_smsg_attr_t local = {GNI_SMSG_TYPE_MBOX, own.memory, WORDS * 8, own.handle, 0, 2 * ROUNDS, 8};
  gni_smsg_attr_t remote = {GNI_SMSG_TYPE_MBOX, peer.memory, WORDS * 8, peer.handle, 0, 2 * ROUNDS, 8};
  CHECK(GNI_SmsgInit(endpoint, &local, &remote));
  PMI_Barrier();
  for (int round = 0; round < ROUNDS; ++round) {
    CHECK(GNI_SmsgSend(endpoint, &round, sizeof round, NULL, 0, (uint32_t)round));
    printf("PE %d has sent message %d\n", own.rank, round);
    void* message = NULL;
    while (GNI_SmsgGetNext(endpoint, &message) != GNI_RC_SUCCESS) continue;
    if (*(int*)message != round || trade_datagram(round) != round) return 1;
    CHECK(GNI_SmsgRelease(endpoint));
  }
  return finish();
}
