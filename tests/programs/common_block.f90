! Each PE puts its number into the COMMON block of the next.
program common_block
  use, intrinsic :: iso_c_binding
  implicit none

  type, bind(c) :: segment
    integer(c_int64_t) :: opaque(6)
  end type
  type, bind(c) :: jobinfo
    integer(c_int) :: version, hw_version, npes, pe
    type(segment) :: data_seg, sheap_seg
  end type

  interface
    integer(c_int) function dmapp_init(requested, actual) bind(c)
      import
      type(c_ptr), value :: requested, actual
    end function
    integer(c_int) function dmapp_get_jobinfo(info) bind(c)
      import
      type(jobinfo) :: info
    end function
    integer(c_int) function dmapp_put(remote, seg, pe, source, count, element) bind(c)
      import
      integer(c_int64_t) :: remote, source
      type(segment) :: seg
      integer(c_int), value :: pe, element
      integer(c_int64_t), value :: count
    end function
    integer(c_int) function dmapp_finalize() bind(c)
      import
    end function
  end interface

  integer(c_int), parameter :: quadword = 1
  integer(c_int64_t), volatile :: cells(1000)
  common /shared/ cells
  integer(c_int64_t) :: own
  type(jobinfo) :: job

  if (dmapp_init(c_null_ptr, c_null_ptr) /= 0) error stop 1
  if (dmapp_get_jobinfo(job) /= 0) error stop 2
  own = 100 + job%pe
  if (dmapp_put(cells(700), job%data_seg, mod(job%pe + 1, job%npes), own, 1_c_int64_t, quadword) /= 0) error stop 3
  if (dmapp_finalize() /= 0) error stop 4
  if (cells(700) /= 100 + mod(job%pe + job%npes - 1, job%npes)) error stop 5
  if (job%pe == 0) print '(a)', 'common block: ok'
end program
