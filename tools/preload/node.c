/* Which node a process is on, and that node's folders. */
#include "node.h"

#include <errno.h>
#include <sys/stat.h>

/* Of libugni, which a program need not have. */
bool gnisim_job_join(void* job) __attribute__((weak));

static void join_job(void) {
  __typeof__(gnisim_job_join)* join = gnisim_job_join;
#ifndef GNISIM_STATIC
  const bool is_rank =
      getenv("PMIX_RANK") != NULL || getenv("PMI_RANK") != NULL || getenv("SLURM_PROCID") != NULL;
  void* library = join == NULL ? dlopen("libugni.so.0", RTLD_NOW | (is_rank ? 0 : RTLD_NOLOAD)) : NULL;
  if (library != NULL) join = (__typeof__(join))dlsym(library, "gnisim_job_join");
#endif
  if (join != NULL) join(NULL);
}

const char* node_folder(void) {
  if (known_node_folder() == NULL) join_job();
  return known_node_folder();
}

bool make_folder(char* path) {
  if (mkdir(path, S_IRWXU) == 0 || errno == EEXIST) return true;
  char* slash = strrchr(path, '/');
  if (errno != ENOENT || slash == NULL || slash == path) return false;
  *slash = '\0';
  const bool has_parent = make_folder(path);
  *slash = '/';
  return has_parent && (mkdir(path, S_IRWXU) == 0 || errno == EEXIST);
}

bool gnisim_node_huge_folder(long page_bytes, node_path path) {
  const char* node = node_folder();
  return node != NULL &&
         snprintf(path, sizeof(node_path), "%s/" GNISIM_HUGE_PAGE_MARK "%ld", node, page_bytes) <
             (int)sizeof(node_path) &&
         make_folder(path);
}
