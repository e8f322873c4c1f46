! Passes values round a ring by SHMEM's routines for Fortran, and stops with the number of a check that fails.
program ring
  implicit none
  include 'mpp/shmem.fh'
  integer, external :: my_pe, num_pes, shmem_int4_fadd
  integer, save :: lock(2), counter, flag, sync(SHMEM_REDUCE_SYNC_SIZE)
  real(8), save :: own, total, work(SHMEM_REDUCE_MIN_WRKDATA_SIZE)
  character(len=5), save :: text
  character(len=SHMEM_MAX_NAME_LEN) :: name
  integer(8) :: cells(4), inner(1)
  pointer (block, cells), (inside, inner)
  integer :: me, next, status

  call start_pes(0)
  me = my_pe()
  next = mod(me + 1, num_pes())
  call shpalloc(block, 0, status, 0)
  if (status /= -1) stop 1
  call shpalloc(block, 8, status, 1)
  cells = me
  call shmem_barrier_all()

  call shmem_iput8(cells, [7_8, 8_8], 3, 1, 2, next)
  call shmem_character_put(text, 'hello', 5, next)
  call shmem_fence()
  call shmem_int4_set(flag, 1, next)
  call shmem_int4_wait_until(flag, SHMEM_CMP_EQ, 1)
  if (any(cells /= [7, me, me, 8]) .or. text /= 'hello') stop 2

  call shmem_set_lock(lock(2))
  own = shmem_int4_fadd(counter, 1, 0)
  call shmem_clear_lock(lock(2))
  call shmem_real8_sum_to_all(total, own, 1, 0, 0, num_pes(), work, sync)

  inside = block + 8
  call shpdeallc(inside, status, 0)
  if (status /= -5) stop 3
  call shpclmove(block, 1000, status, 1)
  if (status < 0 .or. cells(4) /= 8) stop 4
  call shpdeallc(block, status, 1)
  call shpdeallc(block, status, 0)
  if (status /= -4 .or. .not. shmem_addr_accessible(flag, next)) stop 5
  call shmem_info_get_name(name)
  if (me == 0) print '(a, f4.1)', trim(name), total
end program
