/* Sends six messages through a mailbox with four credits, and complains after 50 ms without one. */
#include <unistd.h>

#include "../pair.h"

enum { CREDITS = 4, MESSAGES = 6, PATIENCE_MS = 50 };

static gni_smsg_attr_t mailbox_of(side_t side) {
  return (gni_smsg_attr_t){.msg_type = GNI_SMSG_TYPE_MBOX_AUTO_RETRANSMIT,
                           .msg_buffer = side.memory,
                           .buff_size = WORDS * 8,
                           .mem_hndl = side.handle,
                           .mbox_maxcredit = CREDITS,
                           .msg_maxsize = 8};
}

static void send_message(int message) {
  gni_return_t code = GNI_RC_NOT_DONE;
  for (int waited = 0;
       (code = GNI_SmsgSend(endpoint, &message, sizeof message, NULL, 0, message)) == GNI_RC_NOT_DONE;
       ++waited) {
    if (waited == PATIENCE_MS) printf("message %d has had no credit for %d ms\n", message, PATIENCE_MS);
    usleep(1000);
  }
  CHECK(code);
}

static void receive_message(void) {
  void* message = NULL;
  while (GNI_SmsgGetNext(endpoint, &message) == GNI_RC_NOT_DONE) continue;
  CHECK(GNI_SmsgRelease(endpoint));
}

int main(void) {
  connect_pair();
  gni_smsg_attr_t local = mailbox_of(own);
  gni_smsg_attr_t remote = mailbox_of(peer);
  CHECK(GNI_SmsgInit(endpoint, &local, &remote));
  for (int message = 1; message <= MESSAGES; ++message)
    own.rank == 0 ? send_message(message) : receive_message();
  if (own.rank == 1) printf("all %d messages have arrived\n", MESSAGES);
  return finish();
}
