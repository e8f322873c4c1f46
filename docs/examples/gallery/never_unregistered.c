/* Memory is registered, and never released.
 * Found by: registration-leak, on 2 PEs. */
#include "gallery.h"

int main(void) {
  start();
  static int64_t window[BLOCK];
  dmapp_seg_desc_t own;
  dmapp_mem_register(window, sizeof window, &own); /* named */
  if (MENDED) dmapp_mem_unregister(&own);
  return dmapp_finalize();
}
