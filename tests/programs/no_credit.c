/* PE 0 sends to a mailbox that PE 1 never reads, and never stops trying. */
#include <unistd.h>

#include "docs/examples/pair.h"

int main(void) {
  connect_pair();
  gni_smsg_attr_t local = {GNI_SMSG_TYPE_MBOX, own.memory, WORDS * 8, own.handle, 0, 4, 8};
  gni_smsg_attr_t remote = {GNI_SMSG_TYPE_MBOX, peer.memory, WORDS * 8, peer.handle, 0, 4, 8};
  CHECK(GNI_SmsgInit(endpoint, &local, &remote));
  for (gni_cq_entry_t entry = 0; own.rank == 0;) {
    if (GNI_SmsgSend(endpoint, &entry, sizeof entry, NULL, 0, 0) == GNI_RC_SUCCESS)
      GNI_CqWaitEvent(completions, -1, &entry);
  }
  return pause();
}
