/* Where older programs look for it. */
#include <pshmem.h>
