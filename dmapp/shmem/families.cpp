// Defines the families of shmem_routines.h. Each routine hands its operation a call, made as its frame says,
// and the arguments of its shape.
#include "atomics.hpp"
#include "blocks.hpp"
#include "reductions.hpp"
#include "rma.hpp"
#include "teams.hpp"
#include "waits.hpp"

using namespace gnisim::shmem;

#define SHMEM_ALONE_CALL(bytes) (Call{GNISIM_CALL, SHMEM_CTX_DEFAULT, bytes})
#define SHMEM_WITH_HANDLE_CALL(bytes) (static_cast<void>(transfer_handle), SHMEM_ALONE_CALL(bytes))
#define SHMEM_WITH_ANY_HANDLE_CALL(bytes) SHMEM_ALONE_CALL(bytes)
#define SHMEM_IN_CTX_CALL(bytes) (Call{GNISIM_CALL, ctx, bytes})
#define SHMEM_IN_TEAM_CALL(bytes) in_team(GNISIM_CALL, team, bytes)
#define SHMEM_IN_SET_CALL(bytes) in_active_set(GNISIM_CALL, PE_start, logPE_stride, PE_size, pSync, bytes)
#define SHMEM_WITH_SET_CALL(bytes) SHMEM_IN_SET_CALL(bytes)

#define SHMEM_BLOCK_ARGUMENTS dest, source, nelems
#define SHMEM_COPY_ARGUMENTS dest, source, nelems, pe
#define SHMEM_SIGNAL_ARGUMENTS dest, source, nelems, {sig_addr, signal_value, sig_op}, pe
#define SHMEM_CRAY_SIGNAL_ARGUMENTS dest, source, nelems, {sig_addr, signal_value}, pe
#define SHMEM_SPREAD_ARGUMENTS dest, source, dst, sst, nelems
#define SHMEM_STRIDE_ARGUMENTS dest, source, dst, sst, nelems, pe
#define SHMEM_ROOT_ARGUMENTS dest, source, nelems, PE_root
#define SHMEM_TO_ALL_ARGUMENTS dest, source, nreduce, pWrk
#define SHMEM_SOURCE_ARGUMENTS source, pe
#define SHMEM_DEST_ARGUMENTS dest, pe
#define SHMEM_VALUE_ARGUMENTS dest, value, pe
#define SHMEM_COND_ARGUMENTS dest, cond, value, pe
#define SHMEM_SOURCE_INTO_ARGUMENTS fetch, source, pe
#define SHMEM_DEST_INTO_ARGUMENTS fetch, dest, pe
#define SHMEM_VALUE_INTO_ARGUMENTS fetch, dest, value, pe
#define SHMEM_COND_INTO_ARGUMENTS fetch, dest, cond, value, pe
#define SHMEM_CHANGE_ARGUMENTS ivar, cmp_value
#define SHMEM_ONE_ARGUMENTS ivar, cmp, cmp_value
#define SHMEM_MANY_ARGUMENTS ivars, nelems, status, cmp, cmp_value
#define SHMEM_SOME_ARGUMENTS ivars, nelems, indices, status, cmp, cmp_value
#define SHMEM_MANY_VECTOR_ARGUMENTS ivars, nelems, status, cmp, cmp_values
#define SHMEM_SOME_VECTOR_ARGUMENTS ivars, nelems, indices, status, cmp, cmp_values

#define GNISIM_DEFINE(R, N, rest, op, frame, shape, T, bytes)        \
  GNISIM_ROUTINE(R, shmem##N##rest, (frame(shape(T)))) {             \
    return static_cast<R>(op(frame##CALL(bytes), shape##ARGUMENTS)); \
  }

SHMEM_FAMILIES_(GNISIM_DEFINE)
SHMEM_LONG_FAMILY_(GNISIM_DEFINE)
