dmapp_include = include_directories('include')
install_headers('include/dmapp.h', 'include/dmapp_rev.h', 'include/dmappx.h')

# It is given the installed headers of ugni/, and the conduit.
dmapp_lib = shared_library(
  'dmapp',
  'atomics.cpp',
  'attribute_calls.cpp',
  'attributes.cpp',
  'contiguous.cpp',
  'errors.cpp',
  'exchanges.cpp',
  'heap.cpp',
  'internal.cpp',
  'lifecycle.cpp',
  'lock_calls.cpp',
  'locks.cpp',
  'memory_calls.cpp',
  'network.cpp',
  'progress.cpp',
  'pset.cpp',
  'pset_calls.cpp',
  'queue.cpp',
  'queue_calls.cpp',
  'reduction.cpp',
  'registration.cpp',
  'request.cpp',
  'scattered.cpp',
  'stream_calls.cpp',
  'stream_request.cpp',
  'sync_calls.cpp',
  'syncids.cpp',
  'unsynced.cpp',
  include_directories: dmapp_include,
  dependencies: conduit_dep,
  kwargs: sdk_library_settings,
)
dmapp_dep = declare_dependency(link_with: dmapp_lib, include_directories: dmapp_include, dependencies: ugni_dep)
sdk_libraries += dmapp_lib
sdk_objects += {'dmapp': {'objects': dmapp_lib.extract_all_objects(recursive: false), 'link_whole': conduit_lib}}
sdk_packages += {'cray-dmapp': [['-ldmapp', '-lpmi', '-lugni'], 'DMAPP, one-sided communication for Gemini and Aries']}

subdir('shmem')
