/* What mpi_edges.c must know of the MPI in the process, and of its communicators and windows. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "words.h"

#pragma GCC visibility push(hidden)

/* Where Open MPI and MPICH differ. */
struct mpi_abi {
  word world;
  size_t handle_bytes;
  size_t status_bytes;
  /* The index of the source among a status's ints. The tag follows it. */
  size_t source_index;
  int any_source;
  int no_process;
  word no_status;
};
/* Null for any other MPI. */
const struct mpi_abi* mpi_abi(void);

/* A handle that is narrower than a word comes with rubbish in the rest. */
word clean_handle(word handle);
word handle_at(const void* handles, size_t index);

/* A communicator or a window. Its record lasts as long as the process, since requests may outlast it. */
struct group {
  word handle;
  /* It is the same in all members. */
  uint64_t name;
  /* A hash of the members' ranks in the world. */
  uint64_t members;
  int rank;
  _Atomic uint64_t collectives;
  /* Of the first group with these members: how many there have been. */
  uint64_t twins;
  struct group* next;
};

/* Null for a handle that is no communicator. */
struct group* group_of(word communicator);
/* The members have just made this communicator, or this window on `parent`. */
void add_communicator(word communicator);
void add_window(word window, struct group* parent);

#pragma GCC visibility pop
