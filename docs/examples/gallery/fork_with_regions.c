/* A process forks while memory is registered, and its child reads that.
 * Found by: fork-loses-pages, on 2 PEs. */
#include <sys/wait.h>
#include <unistd.h>

#include "../pair.h"
#include "gallery.h"

int main(void) {
  connect_pair();
  if (MENDED) finish();
  if (fork() == 0) _exit((int)own.memory[WORDS / 2]); /* named */
  wait(NULL);
  return MENDED ? 0 : finish();
}
