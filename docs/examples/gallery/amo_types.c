/* One PE adds an integer to a word, and another a float.
 * Found by: mixed-atomics, on 2 PEs. */
#include "../pair.h"
#include "gallery.h"

int main(void) {
  connect_pair();
  gni_post_descriptor_t add = describe(GNI_POST_AMO, 0);
  const int is_odd = own.rank == 0 && !MENDED;
  add.amo_cmd = is_odd ? GNI_FMA_ATOMIC2_FPADD_S : GNI_FMA_ATOMIC2_IADD_S;
  add.length = 4;
  add.first_operand = 1;
  gni_ep_handle_t to_owner = NULL;
  const side_t owner = own.rank == 0 ? own : peer;
  CHECK(GNI_EpCreate(nic, completions, &to_owner));
  CHECK(GNI_EpBind(to_owner, owner.nic_address, 0));
  add.remote_addr = (uintptr_t)owner.memory;
  add.remote_mem_hndl = owner.handle;
  CHECK(GNI_PostFma(to_owner, &add)); /* named */
  outcome();
  return finish();
}
