#include "mpi_groups.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "mpi_calls.h"
#include "nic_sim/model/note.h"

static struct group* _Atomic groups;
static atomic_flag are_groups_in_use = ATOMIC_FLAG_INIT;

const struct mpi_abi* mpi_abi(void) {
  static struct mpi_abi open_mpi = {NULL, sizeof(void*), 24, 0, -1, -2, NULL};
  static const struct mpi_abi mpich = {(word)0x44000000, sizeof(int), 20, 2, -2, -1, (word)1};
  static const struct mpi_abi* _Atomic known;
  const struct mpi_abi* found = known;
  if (found != NULL) return found;
  /* The executable may have the one copy of this variable that counts. */
  open_mpi.world = dlsym(RTLD_DEFAULT, "ompi_mpi_comm_world");
  if (open_mpi.world == NULL) open_mpi.world = (word)find_mpi("ompi_mpi_comm_world");
  found = open_mpi.world != NULL ? &open_mpi : (find_mpi("MPIR_Dup_fn") != NULL ? &mpich : NULL);
  known = found;
  return found;
}

word clean_handle(word handle) {
  return mpi_abi()->handle_bytes == sizeof(int) ? (word)(uintptr_t)(uint32_t)(uintptr_t)handle : handle;
}

word handle_at(const void* handles, size_t index) {
  return mpi_abi()->handle_bytes == sizeof(int) ? (word)(uintptr_t)((const uint32_t*)handles)[index]
                                                : ((const word*)handles)[index];
}

static bool is_null_communicator(word handle) {
  return mpi_abi()->handle_bytes == sizeof(int) ? handle == (word)0x04000000
                                                : handle == dlsym(RTLD_DEFAULT, "ompi_mpi_comm_null");
}

static uint64_t members_of(word communicator) {
  word own = NULL;
  word world = NULL;
  int size = 0;
  PMPI(Comm_size)(communicator, &size);
  int* ranks = calloc(2 * (size_t)size + 1, sizeof *ranks);
  if (ranks == NULL) return 0;
  for (int rank = 0; rank < size; ++rank) ranks[rank] = rank;
  PMPI(Comm_group)(communicator, &own);
  PMPI(Comm_group)(mpi_abi()->world, &world);
  PMPI(Group_translate_ranks)(own, size, ranks, world, ranks + size);
  PMPI(Group_free)(&own);
  PMPI(Group_free)(&world);
  uint64_t members = 0;
  for (int rank = 0; rank < size; ++rank) members = gnisim_mix(members, (uint64_t)ranks[size + rank]);
  free(ranks);
  return members;
}

/* Groups with the same members are made in the same order in each, and so are told apart by their count. One
 * that MPI has made itself is number 0. */
static struct group* add(word handle, uint64_t members, int rank, bool is_counted) {
  struct group* added = calloc(1, sizeof *added);
  if (added == NULL) return NULL;
  while (atomic_flag_test_and_set(&are_groups_in_use)) continue;
  struct group* first = added;
  for (struct group* other = groups; other != NULL; other = other->next) {
    if (other->members == members) first = other;
  }
  added->name = gnisim_mix(members, is_counted ? ++first->twins : 0);
  added->handle = handle;
  added->members = members;
  added->rank = rank;
  added->next = groups;
  groups = added;
  atomic_flag_clear(&are_groups_in_use);
  return added;
}

static struct group* add_any_communicator(word handle, bool is_counted) {
  int rank = 0;
  if (is_null_communicator(handle) || PMPI(Comm_rank)(handle, &rank) != 0) return NULL;
  return add(handle, members_of(handle), rank, is_counted);
}

struct group* group_of(word communicator) {
  word handle = clean_handle(communicator);
  /* The latest comes first, so a handle that is used again has its new meaning. */
  for (struct group* group = groups; group != NULL; group = group->next) {
    if (group->handle == handle) return group;
  }
  return add_any_communicator(handle, false);
}

void add_communicator(word communicator) { add_any_communicator(communicator, true); }

void add_window(word window, struct group* parent) {
  if (parent != NULL) add(window, parent->members, parent->rank, true);
}
