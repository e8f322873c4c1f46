/* Tells the program's code from that of the libraries around it. */
#include <dlfcn.h>
#include <string.h>

#include "rma_runtime.h"

static bool names_any(const char* path, const char* const* names) {
  while (*names != NULL && strstr(path, *names) == NULL) ++names;
  return *names != NULL;
}

enum module gnisim_rma_module_at(const void* address) {
  static const char* const threading[] = {"/libstdc++", "/libc++", "/libboost_thread", "/libtbb.", NULL};
  static const char* const openmp[] = {"/libgomp", "/libomp.", NULL};
  /* These take locks inside malloc or mmap, where no note can be made. They may be installed anywhere. */
  static const char* const allocating[] = {"/libuc",  "/libopen-", "/libmpi", "/libfabric",
                                           "/libpsm", "malloc",    NULL};
  Dl_info found;
  if (dladdr(address, &found) == 0 || found.dli_fname == NULL) return PROGRAM;
  const char* path = found.dli_fname;
  const char* file = strrchr(path, '/');
  if (file == NULL || strstr(file, ".so") == NULL || names_any(file, threading)) return PROGRAM;
  if (names_any(file, openmp)) return OPENMP;
  const bool is_system = strstr(path, "/lib") == path || strstr(path, "/usr/lib") == path;
  return is_system || names_any(file, allocating) ? FOREIGN : PROGRAM;
}
