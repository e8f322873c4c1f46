#pragma once

#include <stdio.h>
#include <string.h>

static inline int is_static_data_mappable(void) {
  char line[512];
  int found = 0;
  FILE* maps = fopen("/proc/self/maps", "r");
  while (fgets(line, sizeof line, maps) != NULL) found |= strstr(line, "gnisim-static-data") != NULL;
  fclose(maps);
  return found;
}
