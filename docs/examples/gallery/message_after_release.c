/* A message is read in its mailbox after it has been released.
 * Found by: message-released, on 2 PEs, built with -fsanitize=rma. */
#include "../pair.h"
#include "gallery.h"

static gni_smsg_attr_t mailbox_of(side_t side) {
  return (gni_smsg_attr_t){GNI_SMSG_TYPE_MBOX, side.memory, WORDS * 8, side.handle, 0, 4, 8};
}

int main(void) {
  connect_pair();
  gni_smsg_attr_t local = mailbox_of(own);
  gni_smsg_attr_t remote = mailbox_of(peer);
  CHECK(GNI_SmsgInit(endpoint, &local, &remote));
  CHECK(GNI_SmsgSend(endpoint, &own.rank, sizeof own.rank, NULL, 0, 0));
  void* message = NULL;
  while (GNI_SmsgGetNext(endpoint, &message) != GNI_RC_SUCCESS) continue;
  if (!MENDED) CHECK(GNI_SmsgRelease(endpoint)); /* named */
  peer.rank = *(int*)message;                    /* named */
  if (MENDED) CHECK(GNI_SmsgRelease(endpoint));
  return finish();
}
