shmem_include = include_directories('include')
shmem_headers = ['pshmem.h', 'shmem.fh', 'shmem.h', 'shmemx.fh', 'shmemx.h']
install_subdir('include', install_dir: get_option('includedir'), strip_directory: true)
# A compiler passes over an -I for a folder of the system, and would then find an MPI's shmem.h first. So the
# drivers name a folder of links.
shmem_links = get_option('includedir') / 'gnisim'
foreach header : shmem_headers
  install_symlink(header, pointing_to: '..' / header, install_dir: shmem_links)
  install_symlink(header, pointing_to: '../..' / header, install_dir: shmem_links / 'mpp')
endforeach

# It is given the installed headers of dmapp/ and ugni/, and the headers of the conduit.
sma_lib = shared_library(
  'sma',
  'atomics.cpp',
  'blocks.cpp',
  'collective.cpp',
  'contexts.cpp',
  'cray.cpp',
  'families.cpp',
  'fortran.cpp',
  'heap.cpp',
  'job.cpp',
  'locks.cpp',
  'reductions.cpp',
  'rma.cpp',
  'setup.cpp',
  'teams.cpp',
  'waits.cpp',
  include_directories: [shmem_include, root_include],
  dependencies: [dmapp_dep, threads_dep],
  kwargs: sdk_library_settings,
)
shmem_dep = declare_dependency(link_with: sma_lib, include_directories: shmem_include, dependencies: dmapp_dep)
sdk_libraries += sma_lib
sdk_objects += {'sma': {'objects': sma_lib.extract_all_objects(recursive: false)}}
foreach name : ['cray-shmem', 'openshmem']
  sdk_packages += {name: [['-lsma', '-ldmapp', '-lpmi', '-lugni'], 'OpenSHMEM 1.5, with the older names of Cray SHMEM']}
endforeach
