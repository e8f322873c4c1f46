/* The stand-ins that make a PE's surroundings those of a Cray's compute node.
 *
 * Nothing is mounted, so they need no privilege. A path that only a Cray has leads to a file in a folder
 * beside the daemon's socket, which is made at its first use and removed with the run. Any process that is
 * no PE sees the host as it is. */
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/types.h>

#include "next_function.h"
#include "nic_sim/host/node_settings.h"

#define NODE_INTERNAL __attribute__((visibility("hidden")))

typedef char node_path[GNISIM_NODE_PATH_BYTES];

/* Null unless the process knows its node already. */
static inline const char* known_node_folder(void) {
  const char* folder = getenv(GNISIM_NODE_FOLDER_VARIABLE);
  return folder != NULL && strrchr(folder, '/') != NULL ? folder : NULL;
}
static inline const char* name_of_node(const char* folder) { return strrchr(folder, '/') + 1; }

/* -1 if that is not a node's name. */
static inline long number_of_node(const char* name) {
  enum { PREFIX = 3, DIGITS = 5 };
  if (strncmp(name, "nid", PREFIX) != 0 || strspn(name + PREFIX, "0123456789") != DIGITS ||
      name[PREFIX + DIGITS] != '\0')
    return -1;
  const long number = strtol(name + PREFIX, NULL, 10);
  return number < GNISIM_NODES_MAX ? number : -1;
}

/* In the host's byte order. A Cray's begin with 10.128. These are loopback, so sockets can use them. */
static inline uint32_t address_of_node(long number) {
  return (127U << 24 | 128U << 16) + (uint32_t)number + 1;
}

/* A rank of another launcher learns its node only by joining the job, which this does. */
NODE_INTERNAL const char* node_folder(void);
/* With all its parents. */
NODE_INTERNAL bool make_folder(char* path);

/* As mmap and munmap, for pages of the ordinary size. */
NODE_INTERNAL void* map_pages(void* at, size_t bytes, int protection, int flags, int fd, off_t offset);
NODE_INTERNAL int unmap_pages(void* start, size_t bytes);
