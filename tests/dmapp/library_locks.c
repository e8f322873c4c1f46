/* Locks that are static variables of a shared library, as ComEx's can be. */
#include <dmapp.h>

dmapp_lock_desc_t* library_locks(void) {
  static dmapp_lock_desc_t locks[8];
  return locks;
}
