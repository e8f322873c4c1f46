/* Registers a buffer for each transfer, and never deregisters. */
#include "../pair.h"

int main(void) {
  connect_pair();
  for (int transfer = 0; own.rank == 0 && transfer < 100; ++transfer) {
    gni_mem_handle_t handle;
    CHECK(GNI_MemRegister(nic, (uintptr_t)&own.memory[transfer], 8, NULL, GNI_MEM_READWRITE, -1, &handle));
  }
  return finish();
}
