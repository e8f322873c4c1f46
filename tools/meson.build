simulation_sources = files('preload/clock_calls.c', 'preload/simulated_clock.c', 'preload/simulated_entropy.c', 'preload/simulated_threads.c')
preloaded_libs = [shared_library(
  'gnisim_simulation',
  simulation_sources,
  'preload/simulated_mpi.c',
  c_args: '-D_GNU_SOURCE',
  include_directories: root_include,
  dependencies: dl_dep,
  soversion: '0',
  # It is loaded into shells and debuggers too, where a sanitizer's runtime would come too late.
  override_options: ['b_sanitize=none'],
  install: true,
)]

preloaded_libs += shared_library(
  'gnisim_mpi_edges',
  'preload/mpi_edges.c',
  'preload/mpi_groups.c',
  # A stack must show which call the program made.
  c_args: ['-D_GNU_SOURCE', '-fno-optimize-sibling-calls'],
  include_directories: root_include,
  dependencies: dl_dep,
  soversion: '0',
  override_options: ['b_sanitize=none'],
  install: true,
)

node_sources = files('preload/node.c', 'preload/node_files.c', 'preload/node_huge_pages.c', 'preload/node_mappings.c', 'preload/node_network.c')
# The headers must not swap one name of a function for another, since each is defined.
node_c_args = ['-D_GNU_SOURCE', '-U_FORTIFY_SOURCE', '-U_FILE_OFFSET_BITS']
preloaded_libs += shared_library(
  'gnisim_node',
  node_sources,
  'preload/node_names.c',
  c_args: node_c_args,
  include_directories: [root_include, ugni_include],
  dependencies: dl_dep,
  soversion: '0',
  override_options: ['b_sanitize=none'],
  install: true,
)

# The runtime of -fsanitize=rma. A program takes from its archive only the files that it needs.
make_archive = [find_program('scripts/make-archive'), find_program('ar'), find_program('objcopy')]
rma_archive = custom_target(
  input: static_library(
    'gnisim_rma_plain',
    'preload/rma_accesses.c',
    'preload/rma_atomics.c',
    'preload/rma_gomp.c',
    'preload/rma_kmp.c',
    'preload/rma_libc.c',
    'preload/rma_modules.c',
    'preload/rma_new.c',
    'preload/rma_omp_locks.c',
    'preload/rma_openmp.c',
    'preload/rma_plain.c',
    'preload/rma_signals.c',
    'preload/rma_threads.c',
    # The hooks run at each load and store of the program, and C++ throws through the stand-ins.
    c_args: ['-D_GNU_SOURCE', '-O2', '-falign-functions=64', '-falign-jumps=32', '-fexceptions', '-fno-builtin', '-U_FORTIFY_SOURCE'] + meson.get_compiler('c').get_supported_arguments('-mcx16'),
    include_directories: root_include,
    pic: true,
    override_options: ['b_sanitize=none', 'unity=off'],
  ),
  output: 'libgnisim_rma.a',
  command: [make_archive, '@INPUT@', '@OUTPUT@'],
  install: true,
  install_dir: get_option('libdir'),
)
rma_wrapped = custom_target(
  input: rma_archive,
  output: 'rma_wrapped.inc',
  command: [find_program('scripts/list-wrapped'), find_program('nm'), '@INPUT@'],
  capture: true,
)
# A static program can preload nothing, so it has the same stand-ins linked in.
stand_ins = []
foreach file, sources : {'gnisim_stand_ins.o': simulation_sources + node_sources, 'gnisim_node_names.a': files('preload/node_names.c')}
  name = file.split('.')[0]
  stand_ins += custom_target(
    input: static_library(
      name,
      sources,
      c_args: node_c_args + ['-DGNISIM_STATIC', '-fno-lto'],
      include_directories: [root_include, ugni_include],
      pic: true,
      override_options: ['b_sanitize=none'],
    ),
    output: [file, name + '.flags'],
    command: [find_program('scripts/wrap-stand-ins'), find_program('ld'), find_program('nm'), find_program('objcopy'), find_program('ar'), '@INPUT@', '@OUTPUT@'],
    install: true,
    install_dir: get_option('libdir'),
  ).to_list()
endforeach
rma_specs = files('preload/gnisim_rma.specs')
install_data(rma_specs, install_dir: get_option('libdir'))

report_page = custom_target(
  input: ['gnisim/report/page.html', 'gnisim/report/page.css', 'gnisim/report/common.js', 'gnisim/report/sequence.js', 'gnisim/report/timeline.js', 'gnisim/report/page.js'],
  output: 'report_page.inc',
  command: [find_program('scripts/embed'), '@INPUT@'],
  capture: true,
)

# Lets a static program's static data be mappable: see nic_sim/port/mappable_memory.hpp.
static_fork_flag = '-Wl,--wrap=_Fork,-u,_Fork'

command_deps = [daemon_dep, dl_dep, dependency('CLI11', include_type: 'system'), dependency('tomlplusplus', include_type: 'system')]
command_lib = static_library(
  'command',
  'gnisim/programs.cpp',
  'gnisim/options/model_command.cpp',
  'gnisim/options/option_table.cpp',
  'gnisim/options/options.cpp',
  'gnisim/options/run_options.cpp',
  'gnisim/options/scenario.cpp',
  'gnisim/sdk/compiler.cpp',
  'gnisim/sdk/instrumentation.cpp',
  'gnisim/sdk/linked_libraries.cpp',
  'gnisim/sdk/login_environment.cpp',
  'gnisim/sdk/mpi.cpp',
  'gnisim/sdk/sdk.cpp',
  'gnisim/daemon/adopt_command.cpp',
  'gnisim/daemon/attach_command.cpp',
  'gnisim/daemon/daemon_commands.cpp',
  'gnisim/daemon/daemons.cpp',
  'gnisim/daemon/fault_command.cpp',
  'gnisim/daemon/top_command.cpp',
  'gnisim/run/aprun.cpp',
  'gnisim/run/doctor_command.cpp',
  'gnisim/run/gaspi_run.cpp',
  'gnisim/run/job_processes.cpp',
  'gnisim/run/launcher.cpp',
  'gnisim/run/oshrun.cpp',
  'gnisim/run/output_end.cpp',
  'gnisim/run/output_relay.cpp',
  'gnisim/run/pe_exit.cpp',
  'gnisim/run/preemption_threads.cpp',
  'gnisim/run/saved_run.cpp',
  'gnisim/run/signal_queue.cpp',
  'gnisim/run/stream_writer.cpp',
  'gnisim/run/supervisor.cpp',
  'gnisim/explore/explore_command.cpp',
  'gnisim/explore/progress.cpp',
  'gnisim/explore/reduction.cpp',
  'gnisim/explore/search.cpp',
  'gnisim/explore/shared_input.cpp',
  'gnisim/explore/shrink.cpp',
  'gnisim/explore/signature.cpp',
  'gnisim/explore/story.cpp',
  'gnisim/explore/trials.cpp',
  'gnisim/sweep/faults.cpp',
  'gnisim/sweep/judgement.cpp',
  'gnisim/sweep/results.cpp',
  'gnisim/sweep/sweep_command.cpp',
  'gnisim/sweep/sweeper.cpp',
  'gnisim/report/report_command.cpp',
  report_page,
  rma_wrapped,
  cpp_args: path_defines + [
    '-DGNISIM_SANITIZERS="@0@"'.format(get_option('b_sanitize')),
    '-DGNISIM_STATIC_FORK_FLAG="@0@"'.format(static_fork_flag),
  ],
  include_directories: [ugni_include, cray_include, dmapp_include],
  dependencies: command_deps,
)
command_dep = declare_dependency(link_with: command_lib, dependencies: command_deps)
gnisim_exe = executable('gnisim', 'gnisim/main.cpp', dependencies: command_dep, install: true)

# The command acts by the name that it is called by.
drivers_dir = get_option('libdir') / 'gnisim' / 'bin'
drivers_to_bindir = run_command(relative_path, get_option('prefix') / drivers_dir, install_dirs['bindir'], check: true).stdout().strip()
install_symlink('aprun', pointing_to: 'gnisim', install_dir: get_option('bindir'))
foreach driver : ['cc', 'CC', 'ftn', 'oshcc', 'oshc++', 'oshfort', 'oshrun', 'gaspi_run']
  install_symlink(driver, pointing_to: drivers_to_bindir / 'gnisim', install_dir: drivers_dir)
endforeach

module_file = files('scripts/craype-hugepages8M')
install_data(module_file, install_dir: get_option('libdir') / 'gnisim' / 'modulefiles')
install_data('scripts/completion.bash', rename: 'gnisim', install_dir: get_option('datadir') / 'bash-completion' / 'completions')

sdk_archives = [rma_archive] + stand_ins
foreach name, objects : sdk_objects
  sdk_archives += custom_target(
    input: static_library(name + '_plain', kwargs: objects),
    output: 'lib@0@.a'.format(name),
    command: [make_archive, '@INPUT@', '@OUTPUT@'],
    install: true,
    install_dir: get_option('libdir'),
  )
endforeach

alias_words = []
foreach alias, name : library_aliases
  foreach suffix : ['so', 'a']
    link = ['lib@0@.@1@'.format(alias, suffix), 'lib@0@.@1@'.format(name, suffix)]
    install_symlink(link[0], pointing_to: link[1], install_dir: get_option('libdir'))
    alias_words += '='.join(link)
  endforeach
endforeach

package_files = []
foreach name, package : sdk_packages
  package_files += configure_file(
    input: 'scripts/package.pc.in',
    output: name + '.pc',
    configuration: {
      'name': name,
      'description': package[1],
      'version': meson.project_version(),
      'includedir': ways['libdir_to_includedir'],
      'more_cflags': package[0].contains('-lsma') ? ' -I${includedir}/gnisim' : '',
      'libs': package[0].length() == 0 ? '' : ' '.join(['-L${libdir}', '-Wl,-rpath,${libdir}'] + package[0]),
      'static_libs': package[0].length() == 0 ? '' : '-lugni -lstdc++ -lm ' + static_fork_flag,
    },
    install_dir: get_option('libdir') / 'pkgconfig',
  )
endforeach

cmake_dir = get_option('libdir') / 'cmake' / 'gnisim'
package_files += files('cmake/gnisimTesting.cmake')
install_data('cmake/gnisimTesting.cmake', install_dir: cmake_dir)
foreach name : ['gnisimConfig.cmake', 'gnisimConfigVersion.cmake']
  package_files += configure_file(
    input: 'cmake' / name + '.in',
    output: name,
    format: 'cmake@',
    configuration: {
      'version': meson.project_version(),
      'bindir': ways['libdir_to_bindir'],
      'includedir': ways['libdir_to_includedir'],
      'static_fork_flag': static_fork_flag,
    },
    install_dir: cmake_dir,
  )
endforeach

# An installation made of links, so that the command works from the build folder too.
sdk_bindir = meson.project_build_root() / 'sdk' / 'bin'
sdk_target = custom_target(
  'sdk',
  output: 'sdk.stamp',
  command: [
    find_program('scripts/link-sdk'), '@OUTPUT@', meson.project_source_root(), sdk_bindir,
    ways['bindir_to_libdir'], ways['bindir_to_includedir'], gnisim_exe, sdk_libraries, sdk_archives, preloaded_libs, package_files, rma_specs, module_file, fortran_modules.to_list(), alias_words,
  ],
  build_by_default: true,
)

# For a project that has gnisim as a subproject.
meson.override_find_program('gnisim', gnisim_exe)
sdk_includes = [ugni_include, cray_include, dmapp_include, shmem_include, gaspi_include, bgml_include]
foreach name : sdk_packages.keys() + 'gnisim'
  meson.override_dependency(name, declare_dependency(link_with: sdk_libraries, include_directories: sdk_includes, sources: sdk_target))
endforeach

# tools/benchmark builds its own copies. These get the project's warnings.
if builds_tests
  benchmarks = []
  foreach name : ['all_to_all', 'barriers', 'calibration', 'contention', 'delay', 'hand_over', 'heap', 'link', 'ping_pong', 'private', 'start', 'traffic']
    benchmarks += executable(name, 'bench' / name + '.c', dependencies: [shmem_dep, cray_deps['pmi'], cray_deps['rca']])
  endforeach
endif
