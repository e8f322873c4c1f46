/* A PE shows as running from its first call on. A test that must find it past dmapp_init waits for this file.
 */
#pragma once

#include <stdio.h>

static inline int mark_started(int pe) {
  char name[32];
  snprintf(name, sizeof name, "started%d", pe);
  FILE* file = fopen(name, "w");
  return !file || fclose(file) != 0;
}
