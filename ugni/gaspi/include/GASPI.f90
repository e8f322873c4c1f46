! The Fortran modules of GASPI. Arrays and buffers go as c_ptr, and a reduction's function as c_funptr.
! A routine with a timeout is bound to a name that ends in an underscore, which takes it as a plain integer.

module GASPI_types
  use, intrinsic :: iso_c_binding
  implicit none
  integer, parameter :: gaspi_char = c_signed_char, gaspi_uchar = c_signed_char, gaspi_group_t = &
      c_signed_char, gaspi_queue_id_t = c_signed_char, gaspi_segment_id_t = c_signed_char, gaspi_state_t = &
      c_signed_char
  integer, parameter :: gaspi_short = c_short, gaspi_ushort = c_short, gaspi_rank_t = c_short
  integer, parameter :: gaspi_int = c_int, gaspi_uint = c_int, gaspi_return_t = c_int, gaspi_timeout_t = &
      c_int, gaspi_number_t = c_int, gaspi_notification_id_t = c_int, gaspi_notification_t = c_int, &
      gaspi_statistic_counter_t = c_int, gaspi_memory_description_t = c_int
  integer, parameter :: gaspi_long = c_long, gaspi_ulong = c_long, gaspi_alloc_t = c_long, gaspi_size_t = &
      c_long, gaspi_offset_t = c_long, gaspi_atomic_value_t = c_long, gaspi_cycles_t = c_long
  integer, parameter :: gaspi_float = c_float, gaspi_time_t = c_float
  integer, parameter :: gaspi_double = c_double
  integer(gaspi_group_t), parameter :: GASPI_GROUP_ALL = 0
end module

module GASPI
  use GASPI_types
  implicit none

  enum, bind(c)
    enumerator :: GASPI_BLOCK = -1, GASPI_TEST
  end enum
  enum, bind(c)
    enumerator :: GASPI_ERROR = -1, GASPI_SUCCESS, GASPI_TIMEOUT, GASPI_ERR_EMFILE, GASPI_ERR_ENV, &
        GASPI_ERR_SN_PORT, GASPI_ERR_CONFIG, GASPI_ERR_NOINIT, GASPI_ERR_INITED, GASPI_ERR_NULLPTR, &
        GASPI_ERR_INV_SEGSIZE, GASPI_ERR_INV_SEG, GASPI_ERR_INV_GROUP, GASPI_ERR_INV_RANK, GASPI_ERR_INV_QUEUE, &
        GASPI_ERR_INV_LOC_OFF, GASPI_ERR_INV_REM_OFF, GASPI_ERR_INV_COMMSIZE, GASPI_ERR_INV_NOTIF_VAL, &
        GASPI_ERR_INV_NOTIF_ID, GASPI_ERR_INV_NUM, GASPI_ERR_INV_SIZE, GASPI_ERR_MANY_SEG, GASPI_ERR_MANY_GRP, &
        GASPI_QUEUE_FULL, GASPI_ERR_UNALIGN_OFF, GASPI_ERR_ACTIVE_COLL, GASPI_ERR_DEVICE, GASPI_ERR_SN, &
        GASPI_ERR_MEMALLOC
  end enum
  enum, bind(c)
    enumerator :: GASPI_OP_MIN, GASPI_OP_MAX, GASPI_OP_SUM
  end enum
  enum, bind(c)
    enumerator :: GASPI_TYPE_INT, GASPI_TYPE_UINT, GASPI_TYPE_FLOAT, GASPI_TYPE_DOUBLE, GASPI_TYPE_LONG, &
        GASPI_TYPE_ULONG
  end enum
  enum, bind(c)
    enumerator :: GASPI_IB, GASPI_ROCE, GASPI_ETHERNET, GASPI_GEMINI, GASPI_ARIES, GASPI_OFI
  end enum
  enum, bind(c)
    enumerator :: GASPI_MEM_UNINITIALIZED, GASPI_MEM_INITIALIZED, GASPI_MEM_GPU, GASPI_ALLOC_DEFAULT = 0
  end enum
  enum, bind(c)
    enumerator :: GASPI_STATE_HEALTHY, GASPI_STATE_CORRUPT
  end enum
  enum, bind(c)
    enumerator :: GASPI_STATISTIC_ARGUMENT_NONE, GASPI_STATISTIC_ARGUMENT_RANK
  end enum
  enum, bind(c)
    enumerator :: GASPI_TOPOLOGY_NONE, GASPI_TOPOLOGY_STATIC, GASPI_TOPOLOGY_DYNAMIC
  end enum

  type, bind(c) :: gaspi_ib_config_t
    integer(gaspi_int) :: netdev_id, mtu, port_check
  end type
  type, bind(c) :: gaspi_tcp_config_t
    integer(gaspi_int) :: port
  end type
  type, bind(c) :: gaspi_ofi_config_t
    integer(gaspi_int) :: use_shm, provider_info, progress_auto
  end type
  type, bind(c) :: gaspi_dev_params_t
    type(gaspi_ib_config_t) :: ib
    type(gaspi_tcp_config_t) :: tcp
    type(gaspi_ofi_config_t) :: ofi
  end type
  type, bind(c) :: gaspi_dev_config_t
    integer(gaspi_int) :: network_type
    type(gaspi_dev_params_t) :: params
  end type
  type, bind(c) :: gaspi_config_t
    integer(gaspi_int) :: logger, sn_port, net_info, user_net, sn_persistent
    integer(gaspi_long) :: sn_timeout
    type(gaspi_dev_config_t) :: dev_config
    integer(gaspi_int) :: network, queue_size_max, queue_num, group_max, segment_max
    integer(gaspi_size_t) :: transfer_size_max
    integer(gaspi_number_t) :: notification_num, passive_queue_size_max, passive_transfer_size_max
    integer(gaspi_size_t) :: allreduce_buf_size
    integer(gaspi_number_t) :: allreduce_elem_max, rw_list_elem_max, build_infrastructure
    type(c_ptr) :: user_defined
  end type

  interface
    integer(gaspi_return_t) function gaspi_config_get(config) bind(c)
      import
      type(gaspi_config_t) :: config
    end function
    integer(gaspi_return_t) function gaspi_config_set(config) bind(c)
      import
      type(gaspi_config_t), value :: config
    end function
    integer(gaspi_return_t) function gaspi_version(version) bind(c)
      import
      real(gaspi_float) :: version
    end function
    integer(gaspi_return_t) function gaspi_proc_init(timeout) bind(c, name="gaspi_proc_init_")
      import
      integer(gaspi_timeout_t), value :: timeout
    end function
    integer(gaspi_return_t) function gaspi_proc_term(timeout) bind(c, name="gaspi_proc_term_")
      import
      integer(gaspi_timeout_t), value :: timeout
    end function
    integer(gaspi_return_t) function gaspi_proc_rank(rank) bind(c)
      import
      integer(gaspi_rank_t) :: rank
    end function
    integer(gaspi_return_t) function gaspi_proc_num(count) bind(c)
      import
      integer(gaspi_rank_t) :: count
    end function
    integer(gaspi_return_t) function gaspi_proc_kill(rank, timeout) bind(c, name="gaspi_proc_kill_")
      import
      integer(gaspi_rank_t), value :: rank
      integer(gaspi_timeout_t), value :: timeout
    end function
    integer(gaspi_return_t) function gaspi_connect(rank, timeout) bind(c, name="gaspi_connect_")
      import
      integer(gaspi_rank_t), value :: rank
      integer(gaspi_timeout_t), value :: timeout
    end function
    integer(gaspi_return_t) function gaspi_disconnect(rank, timeout) bind(c, name="gaspi_disconnect_")
      import
      integer(gaspi_rank_t), value :: rank
      integer(gaspi_timeout_t), value :: timeout
    end function
    integer(gaspi_return_t) function gaspi_state_vec_get(states) bind(c)
      import
      type(c_ptr), value :: states
    end function
    integer(gaspi_return_t) function gaspi_group_create(group) bind(c)
      import
      integer(gaspi_group_t) :: group
    end function
    integer(gaspi_return_t) function gaspi_group_delete(group) bind(c)
      import
      integer(gaspi_group_t), value :: group
    end function
    integer(gaspi_return_t) function gaspi_group_add(group, rank) bind(c)
      import
      integer(gaspi_group_t), value :: group
      integer(gaspi_rank_t), value :: rank
    end function
    integer(gaspi_return_t) function gaspi_group_commit(group, timeout) bind(c, name="gaspi_group_commit_")
      import
      integer(gaspi_group_t), value :: group
      integer(gaspi_timeout_t), value :: timeout
    end function
    integer(gaspi_return_t) function gaspi_group_size(group, count) bind(c)
      import
      integer(gaspi_group_t), value :: group
      integer(gaspi_number_t) :: count
    end function
    integer(gaspi_return_t) function gaspi_group_ranks(group, ranks) bind(c)
      import
      integer(gaspi_group_t), value :: group
      type(c_ptr), value :: ranks
    end function
    integer(gaspi_return_t) function gaspi_barrier(group, timeout) bind(c, name="gaspi_barrier_")
      import
      integer(gaspi_group_t), value :: group
      integer(gaspi_timeout_t), value :: timeout
    end function
    integer(gaspi_return_t) function gaspi_allreduce(send, receive, count, operation, datatype, group, &
        timeout) bind(c, name="gaspi_allreduce_")
      import
      type(c_ptr), value :: send, receive
      integer(gaspi_number_t), value :: count
      integer(gaspi_int), value :: operation, datatype
      integer(gaspi_group_t), value :: group
      integer(gaspi_timeout_t), value :: timeout
    end function
    integer(gaspi_return_t) function gaspi_allreduce_user(send, receive, count, element_size, operation, &
        state, group, timeout) bind(c, name="gaspi_allreduce_user_")
      import
      type(c_ptr), value :: send, receive, state
      integer(gaspi_number_t), value :: count
      integer(gaspi_size_t), value :: element_size
      type(c_funptr), value :: operation
      integer(gaspi_group_t), value :: group
      integer(gaspi_timeout_t), value :: timeout
    end function
    integer(gaspi_return_t) function gaspi_segment_alloc(segment, size, policy) bind(c)
      import
      integer(gaspi_segment_id_t), value :: segment
      integer(gaspi_size_t), value :: size
      integer(gaspi_alloc_t), value :: policy
    end function
    integer(gaspi_return_t) function gaspi_segment_delete(segment) bind(c)
      import
      integer(gaspi_segment_id_t), value :: segment
    end function
    integer(gaspi_return_t) function gaspi_segment_register(segment, rank, timeout) bind(c, &
        name="gaspi_segment_register_")
      import
      integer(gaspi_segment_id_t), value :: segment
      integer(gaspi_rank_t), value :: rank
      integer(gaspi_timeout_t), value :: timeout
    end function
    integer(gaspi_return_t) function gaspi_segment_create(segment, size, group, timeout, policy) bind(c, &
        name="gaspi_segment_create_")
      import
      integer(gaspi_segment_id_t), value :: segment
      integer(gaspi_size_t), value :: size
      integer(gaspi_group_t), value :: group
      integer(gaspi_timeout_t), value :: timeout
      integer(gaspi_alloc_t), value :: policy
    end function
    integer(gaspi_return_t) function gaspi_segment_bind(segment, memory, size, description) bind(c)
      import
      integer(gaspi_segment_id_t), value :: segment
      type(c_ptr), value :: memory
      integer(gaspi_size_t), value :: size
      integer(gaspi_memory_description_t), value :: description
    end function
    integer(gaspi_return_t) function gaspi_segment_use(segment, memory, size, group, timeout, description) &
        bind(c, name="gaspi_segment_use_")
      import
      integer(gaspi_segment_id_t), value :: segment
      type(c_ptr), value :: memory
      integer(gaspi_size_t), value :: size
      integer(gaspi_group_t), value :: group
      integer(gaspi_timeout_t), value :: timeout
      integer(gaspi_memory_description_t), value :: description
    end function
    integer(gaspi_return_t) function gaspi_segment_list(count, segments) bind(c)
      import
      integer(gaspi_number_t), value :: count
      type(c_ptr), value :: segments
    end function
    integer(gaspi_return_t) function gaspi_segment_ptr(segment, memory) bind(c)
      import
      integer(gaspi_segment_id_t), value :: segment
      type(c_ptr) :: memory
    end function
    integer(gaspi_return_t) function gaspi_write(local_segment, local_offset, rank, remote_segment, &
        remote_offset, size, queue, timeout) bind(c, name="gaspi_write_")
      import
      integer(gaspi_segment_id_t), value :: local_segment, remote_segment
      integer(gaspi_offset_t), value :: local_offset, remote_offset
      integer(gaspi_rank_t), value :: rank
      integer(gaspi_size_t), value :: size
      integer(gaspi_queue_id_t), value :: queue
      integer(gaspi_timeout_t), value :: timeout
    end function
    integer(gaspi_return_t) function gaspi_read(local_segment, local_offset, rank, remote_segment, &
        remote_offset, size, queue, timeout) bind(c, name="gaspi_read_")
      import
      integer(gaspi_segment_id_t), value :: local_segment, remote_segment
      integer(gaspi_offset_t), value :: local_offset, remote_offset
      integer(gaspi_rank_t), value :: rank
      integer(gaspi_size_t), value :: size
      integer(gaspi_queue_id_t), value :: queue
      integer(gaspi_timeout_t), value :: timeout
    end function
    integer(gaspi_return_t) function gaspi_write_list(count, local_segments, local_offsets, rank, &
        remote_segments, remote_offsets, sizes, queue, timeout) bind(c, name="gaspi_write_list_")
      import
      integer(gaspi_number_t), value :: count
      type(c_ptr), value :: local_segments, local_offsets, remote_segments, remote_offsets, sizes
      integer(gaspi_rank_t), value :: rank
      integer(gaspi_queue_id_t), value :: queue
      integer(gaspi_timeout_t), value :: timeout
    end function
    integer(gaspi_return_t) function gaspi_read_list(count, local_segments, local_offsets, rank, &
        remote_segments, remote_offsets, sizes, queue, timeout) bind(c, name="gaspi_read_list_")
      import
      integer(gaspi_number_t), value :: count
      type(c_ptr), value :: local_segments, local_offsets, remote_segments, remote_offsets, sizes
      integer(gaspi_rank_t), value :: rank
      integer(gaspi_queue_id_t), value :: queue
      integer(gaspi_timeout_t), value :: timeout
    end function
    integer(gaspi_return_t) function gaspi_write_notify(local_segment, local_offset, rank, remote_segment, &
        remote_offset, size, id, value, queue, timeout) bind(c, name="gaspi_write_notify_")
      import
      integer(gaspi_segment_id_t), value :: local_segment, remote_segment
      integer(gaspi_offset_t), value :: local_offset, remote_offset
      integer(gaspi_rank_t), value :: rank
      integer(gaspi_size_t), value :: size
      integer(gaspi_notification_id_t), value :: id
      integer(gaspi_notification_t), value :: value
      integer(gaspi_queue_id_t), value :: queue
      integer(gaspi_timeout_t), value :: timeout
    end function
    integer(gaspi_return_t) function gaspi_read_notify(local_segment, local_offset, rank, remote_segment, &
        remote_offset, size, id, queue, timeout) bind(c, name="gaspi_read_notify_")
      import
      integer(gaspi_segment_id_t), value :: local_segment, remote_segment
      integer(gaspi_offset_t), value :: local_offset, remote_offset
      integer(gaspi_rank_t), value :: rank
      integer(gaspi_size_t), value :: size
      integer(gaspi_notification_id_t), value :: id
      integer(gaspi_queue_id_t), value :: queue
      integer(gaspi_timeout_t), value :: timeout
    end function
    integer(gaspi_return_t) function gaspi_write_list_notify(count, local_segments, local_offsets, rank, &
        remote_segments, remote_offsets, sizes, segment, id, value, queue, timeout) bind(c, &
        name="gaspi_write_list_notify_")
      import
      integer(gaspi_number_t), value :: count
      type(c_ptr), value :: local_segments, local_offsets, remote_segments, remote_offsets, sizes
      integer(gaspi_rank_t), value :: rank
      integer(gaspi_segment_id_t), value :: segment
      integer(gaspi_notification_id_t), value :: id
      integer(gaspi_notification_t), value :: value
      integer(gaspi_queue_id_t), value :: queue
      integer(gaspi_timeout_t), value :: timeout
    end function
    integer(gaspi_return_t) function gaspi_read_list_notify(count, local_segments, local_offsets, rank, &
        remote_segments, remote_offsets, sizes, segment, id, queue, timeout) bind(c, &
        name="gaspi_read_list_notify_")
      import
      integer(gaspi_number_t), value :: count
      type(c_ptr), value :: local_segments, local_offsets, remote_segments, remote_offsets, sizes
      integer(gaspi_rank_t), value :: rank
      integer(gaspi_segment_id_t), value :: segment
      integer(gaspi_notification_id_t), value :: id
      integer(gaspi_queue_id_t), value :: queue
      integer(gaspi_timeout_t), value :: timeout
    end function
    integer(gaspi_return_t) function gaspi_notify(segment, rank, id, value, queue, timeout) bind(c, &
        name="gaspi_notify_")
      import
      integer(gaspi_segment_id_t), value :: segment
      integer(gaspi_rank_t), value :: rank
      integer(gaspi_notification_id_t), value :: id
      integer(gaspi_notification_t), value :: value
      integer(gaspi_queue_id_t), value :: queue
      integer(gaspi_timeout_t), value :: timeout
    end function
    integer(gaspi_return_t) function gaspi_notify_waitsome(segment, first, count, id, timeout) bind(c, &
        name="gaspi_notify_waitsome_")
      import
      integer(gaspi_segment_id_t), value :: segment
      integer(gaspi_notification_id_t), value :: first
      integer(gaspi_number_t), value :: count
      integer(gaspi_notification_id_t) :: id
      integer(gaspi_timeout_t), value :: timeout
    end function
    integer(gaspi_return_t) function gaspi_notify_reset(segment, id, old) bind(c)
      import
      integer(gaspi_segment_id_t), value :: segment
      integer(gaspi_notification_id_t), value :: id
      integer(gaspi_notification_t) :: old
    end function
    integer(gaspi_return_t) function gaspi_wait(queue, timeout) bind(c, name="gaspi_wait_")
      import
      integer(gaspi_queue_id_t), value :: queue
      integer(gaspi_timeout_t), value :: timeout
    end function
    integer(gaspi_return_t) function gaspi_queue_purge(queue, timeout) bind(c, name="gaspi_queue_purge_")
      import
      integer(gaspi_queue_id_t), value :: queue
      integer(gaspi_timeout_t), value :: timeout
    end function
    integer(gaspi_return_t) function gaspi_queue_create(queue, timeout) bind(c, name="gaspi_queue_create_")
      import
      integer(gaspi_queue_id_t) :: queue
      integer(gaspi_timeout_t), value :: timeout
    end function
    integer(gaspi_return_t) function gaspi_queue_delete(queue) bind(c)
      import
      integer(gaspi_queue_id_t), value :: queue
    end function
    integer(gaspi_return_t) function gaspi_queue_size(queue, count) bind(c)
      import
      integer(gaspi_queue_id_t), value :: queue
      integer(gaspi_number_t) :: count
    end function
    integer(gaspi_return_t) function gaspi_passive_send(segment, offset, rank, size, timeout) bind(c, &
        name="gaspi_passive_send_")
      import
      integer(gaspi_segment_id_t), value :: segment
      integer(gaspi_offset_t), value :: offset
      integer(gaspi_rank_t), value :: rank
      integer(gaspi_size_t), value :: size
      integer(gaspi_timeout_t), value :: timeout
    end function
    integer(gaspi_return_t) function gaspi_passive_receive(segment, offset, sender, size, timeout) bind(c, &
        name="gaspi_passive_receive_")
      import
      integer(gaspi_segment_id_t), value :: segment
      integer(gaspi_offset_t), value :: offset
      integer(gaspi_rank_t) :: sender
      integer(gaspi_size_t), value :: size
      integer(gaspi_timeout_t), value :: timeout
    end function
    integer(gaspi_return_t) function gaspi_passive_queue_purge(timeout) bind(c, &
        name="gaspi_passive_queue_purge_")
      import
      integer(gaspi_timeout_t), value :: timeout
    end function
    integer(gaspi_return_t) function gaspi_atomic_fetch_add(segment, offset, rank, addend, old, timeout) &
        bind(c, name="gaspi_atomic_fetch_add_")
      import
      integer(gaspi_segment_id_t), value :: segment
      integer(gaspi_offset_t), value :: offset
      integer(gaspi_rank_t), value :: rank
      integer(gaspi_atomic_value_t), value :: addend
      integer(gaspi_atomic_value_t) :: old
      integer(gaspi_timeout_t), value :: timeout
    end function
    integer(gaspi_return_t) function gaspi_atomic_compare_swap(segment, offset, rank, expected, desired, &
        old, timeout) bind(c, name="gaspi_atomic_compare_swap_")
      import
      integer(gaspi_segment_id_t), value :: segment
      integer(gaspi_offset_t), value :: offset
      integer(gaspi_rank_t), value :: rank
      integer(gaspi_atomic_value_t), value :: expected, desired
      integer(gaspi_atomic_value_t) :: old
      integer(gaspi_timeout_t), value :: timeout
    end function
    integer(gaspi_return_t) function gaspi_group_num(count) bind(c)
      import
      integer(gaspi_number_t) :: count
    end function
    integer(gaspi_return_t) function gaspi_group_max(count) bind(c)
      import
      integer(gaspi_number_t) :: count
    end function
    integer(gaspi_return_t) function gaspi_segment_num(count) bind(c)
      import
      integer(gaspi_number_t) :: count
    end function
    integer(gaspi_return_t) function gaspi_segment_max(count) bind(c)
      import
      integer(gaspi_number_t) :: count
    end function
    integer(gaspi_return_t) function gaspi_queue_num(count) bind(c)
      import
      integer(gaspi_number_t) :: count
    end function
    integer(gaspi_return_t) function gaspi_queue_max(count) bind(c)
      import
      integer(gaspi_number_t) :: count
    end function
    integer(gaspi_return_t) function gaspi_queue_size_max(count) bind(c)
      import
      integer(gaspi_number_t) :: count
    end function
    integer(gaspi_return_t) function gaspi_notification_num(count) bind(c)
      import
      integer(gaspi_number_t) :: count
    end function
    integer(gaspi_return_t) function gaspi_allreduce_elem_max(count) bind(c)
      import
      integer(gaspi_number_t) :: count
    end function
    integer(gaspi_return_t) function gaspi_build_infrastructure(topology) bind(c)
      import
      integer(gaspi_number_t) :: topology
    end function
    integer(gaspi_return_t) function gaspi_transfer_size_min(size) bind(c)
      import
      integer(gaspi_size_t) :: size
    end function
    integer(gaspi_return_t) function gaspi_transfer_size_max(size) bind(c)
      import
      integer(gaspi_size_t) :: size
    end function
    integer(gaspi_return_t) function gaspi_passive_transfer_size_min(size) bind(c)
      import
      integer(gaspi_size_t) :: size
    end function
    integer(gaspi_return_t) function gaspi_passive_transfer_size_max(size) bind(c)
      import
      integer(gaspi_size_t) :: size
    end function
    integer(gaspi_return_t) function gaspi_allreduce_buf_size(size) bind(c)
      import
      integer(gaspi_size_t) :: size
    end function
    integer(gaspi_return_t) function gaspi_atomic_max(value) bind(c)
      import
      integer(gaspi_atomic_value_t) :: value
    end function
    integer(gaspi_return_t) function gaspi_network_type(network) bind(c)
      import
      integer(gaspi_int) :: network
    end function
    integer(gaspi_return_t) function gaspi_time_ticks(ticks) bind(c)
      import
      integer(gaspi_cycles_t) :: ticks
    end function
    integer(gaspi_return_t) function gaspi_time_get(milliseconds) bind(c)
      import
      real(gaspi_time_t) :: milliseconds
    end function
    integer(gaspi_return_t) function gaspi_print_error(code, text) bind(c)
      import
      integer(gaspi_return_t), value :: code
      type(c_ptr) :: text
    end function
    integer(gaspi_return_t) function gaspi_statistic_verbosity_level(level) bind(c)
      import
      integer(gaspi_number_t), value :: level
    end function
    integer(gaspi_return_t) function gaspi_statistic_counter_max(count) bind(c)
      import
      integer(gaspi_number_t) :: count
    end function
    integer(gaspi_return_t) function gaspi_statistic_counter_reset(counter) bind(c)
      import
      integer(gaspi_statistic_counter_t), value :: counter
    end function
    integer(gaspi_return_t) function gaspi_statistic_counter_get(counter, argument, value) bind(c)
      import
      integer(gaspi_statistic_counter_t), value :: counter
      integer(gaspi_number_t), value :: argument
      integer(gaspi_ulong) :: value
    end function
    integer(gaspi_return_t) function gaspi_statistic_counter_info(counter, argument, name, description, &
        level) bind(c)
      import
      integer(gaspi_statistic_counter_t), value :: counter
      integer(gaspi_int) :: argument
      type(c_ptr) :: name, description
      integer(gaspi_number_t) :: level
    end function
    integer(gaspi_return_t) function gaspi_pcontrol(argument) bind(c)
      import
      type(c_ptr), value :: argument
    end function
  end interface
end module

module GASPI_Ext
  use GASPI_types
  implicit none

  interface
    integer(gaspi_return_t) function gaspi_initialized(flag) bind(c)
      import
      integer(gaspi_number_t) :: flag
    end function
    integer(gaspi_return_t) function gaspi_proc_local_rank(rank) bind(c)
      import
      integer(gaspi_rank_t) :: rank
    end function
    integer(gaspi_return_t) function gaspi_proc_local_num(count) bind(c)
      import
      integer(gaspi_rank_t) :: count
    end function
    integer(gaspi_return_t) function gaspi_proc_ping(rank, timeout) bind(c, name="gaspi_proc_ping_")
      import
      integer(gaspi_rank_t), value :: rank
      integer(gaspi_timeout_t), value :: timeout
    end function
    integer(gaspi_return_t) function gaspi_cpu_frequency(megahertz) bind(c)
      import
      real(gaspi_float) :: megahertz
    end function
    integer(gaspi_return_t) function gaspi_numa_socket(socket) bind(c)
      import
      integer(gaspi_uchar) :: socket
    end function
    integer(gaspi_return_t) function gaspi_set_socket_affinity(socket) bind(c)
      import
      integer(gaspi_uchar), value :: socket
    end function
    integer(gaspi_return_t) function gaspi_segment_avail_local(segment) bind(c)
      import
      integer(gaspi_segment_id_t) :: segment
    end function
    integer(gaspi_return_t) function gaspi_segment_size(segment, rank, size) bind(c)
      import
      integer(gaspi_segment_id_t), value :: segment
      integer(gaspi_rank_t), value :: rank
      integer(gaspi_size_t) :: size
    end function
    integer(gaspi_return_t) function gaspi_rw_list_elem_max(count) bind(c)
      import
      integer(gaspi_number_t) :: count
    end function
    type(c_ptr) function gaspi_error_str(code) bind(c)
      import
      integer(gaspi_return_t), value :: code
    end function
    ! The text ends in c_null_char.
    subroutine gaspi_printf(text) bind(c, name="gaspi_printf_")
      import
      character(kind=c_char) :: text(*)
    end subroutine
    subroutine gaspi_printf_to(rank, text) bind(c, name="gaspi_printf_to_")
      import
      integer(gaspi_rank_t), value :: rank
      character(kind=c_char) :: text(*)
    end subroutine
    subroutine gaspi_print_affinity_mask() bind(c)
    end subroutine
    subroutine gaspi_delay() bind(c)
    end subroutine
  end interface
end module
