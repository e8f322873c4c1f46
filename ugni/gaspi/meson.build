gaspi_include = include_directories('include')
install_subdir('include', install_dir: get_option('includedir'), strip_directory: true)

gaspi_lib = shared_library(
  'GPI2',
  'blocking.cpp',
  'config.cpp',
  'errors.cpp',
  'fortran.cpp',
  'group_calls.cpp',
  'groups.cpp',
  'host_calls.cpp',
  'network.cpp',
  'passive.cpp',
  'process_calls.cpp',
  'queue.cpp',
  'request_calls.cpp',
  'segment_calls.cpp',
  'segments.cpp',
  'statistics.cpp',
  'thread_calls.cpp',
  include_directories: gaspi_include,
  dependencies: conduit_dep,
  kwargs: sdk_library_settings,
)
gaspi_dep = declare_dependency(link_with: gaspi_lib, include_directories: gaspi_include, dependencies: ugni_dep)
sdk_libraries += gaspi_lib
sdk_objects += {'GPI2': {'objects': gaspi_lib.extract_all_objects(recursive: false), 'link_whole': conduit_lib}}
sdk_packages += {'GPI2': [['-lGPI2', '-lpmi', '-lugni'], 'GASPI, as GPI-2 1.6 has it']}

# The one library always checks its arguments and can always count, so it answers to the other builds' names.
library_aliases += {'GPI2-dbg': 'GPI2', 'GPI2-stats': 'GPI2'}

# The modules hold only declarations, so nothing of them is linked. Other compilers take GASPI.f90.
fortran_modules = custom_target(
  input: 'include/GASPI.f90',
  output: ['gaspi.mod', 'gaspi_ext.mod', 'gaspi_types.mod'],
  command: ['sh', '-c', '"$0" -std=f2008 -Wall -fsyntax-only -J "$1" "$2" && touch "$1"/*.mod', find_program('gfortran'), '@OUTDIR@', '@INPUT@'],
  install: true,
  install_dir: get_option('includedir'),
)
