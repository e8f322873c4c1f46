examples = {}
foreach name, deps : {
  'bgml_histogram': [bgml_dep],
  'gaspi_recovery': [gaspi_dep],
  'stencil': [dmapp_dep, cray_deps['pmi']],
  'random_access': [dmapp_dep, cray_deps['pmi']],
  'shmem_heat': [shmem_dep],
  'spread': [dmapp_dep, cray_deps['pmi']],
  'ugni_put': [ugni_dep, cray_deps['pmi']],
}
  examples += {name: executable(name, name + '.c', dependencies: deps)}
endforeach

# The manual's commands and tools/gallery build these. Here they get the project's warnings.
foreach folder, names : {
  'cookbook': ['checkpoint', 'credentials', 'credits', 'fallback', 'late_get', 'leak', 'ledger', 'puts'],
  'cmake': ['mailbox'],
  'tutorial': ['ring'],
  'planted': ['pool', 'queue'],
  'gallery': [
    'amo_sizes', 'amo_types', 'barrier_for_sync', 'beyond_handle', 'beyond_segment', 'counter_reset',
    'crossed_locks', 'descriptor_reused', 'destination_cleared', 'destination_shared', 'early_read',
    'empty_get', 'event_behind_data', 'events_in_order', 'flag_overtakes_data', 'fma_passes_bte',
    'fork_with_regions', 'forward_too_soon', 'freed_too_soon', 'fresh_heap', 'gaspi_notification_overwritten',
    'gaspi_notify_on_other_queue', 'gaspi_wait_for_notify', 'get_after_put',
    'get_outlives_barrier', 'gsync_for_syncid', 'heap_overrun', 'last_round', 'last_word_polled',
    'local_event_for_global', 'lock_before_data', 'lost_wake_up', 'message_after_release', 'misaligned_amo',
    'misaligned_get', 'never_synced', 'never_unregistered', 'one_queue_for_both', 'put_over_counter',
    'put_over_put', 'queue_only_tested', 'queue_overrun', 'rdma_source', 'read_only_target',
    'shared_old_value', 'shmem_barrier_for_context', 'shmem_barrier_left_out', 'shmem_fence_for_quiet',
    'shmem_flag_without_fence', 'shmem_psync_reused', 'shmem_signal_for_fence',
    'source_after_wrong_wait', 'source_reused', 'stale_handle', 'strided_source',
    'two_writers', 'uneven_heap', 'unmapped_window', 'unregistered_early',
  ],
}
  sources = []
  foreach name : names
    sources += folder / name + '.c'
  endforeach
  static_library(folder, sources, dependencies: [shmem_dep, gaspi_dep, cray_deps['pmi']], override_options: 'unity=off')
endforeach
