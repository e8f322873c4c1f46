test_paths = [
  '-DGNISIM_SDK_BIN="@0@"'.format(sdk_bindir),
  '-DGNISIM_SOURCE="@0@"'.format(meson.project_source_root()),
  '-DGNISIM_BUILD="@0@"'.format(meson.project_build_root()),
]
# Tests wait far more than they compute, and compile much faster this way.
test_settings = {'override_options': ['optimization=0'], 'include_directories': root_include}

shell_lib = static_library('shell', 'support/shell.cpp', cpp_args: test_paths, kwargs: test_settings)
job_deps = [shmem_dep, gaspi_dep, bgml_dep, threads_dep, cray_deps['pmi']]
job_lib = static_library('job_test', 'support/job_test.cpp', link_with: shell_lib, dependencies: job_deps, kwargs: test_settings)
job_main_lib = static_library('job_main', 'support/job_main.cpp', dependencies: job_deps, kwargs: test_settings)

locks_lib = shared_library('library_locks', 'dmapp/library_locks.c', dependencies: dmapp_dep)

# ThreadSanitizer runs the tests of these programs whose names hold the text.
only_threads = get_option('b_sanitize') == 'thread'
threaded = {'ugni/queues': 'thread', 'dmapp/lifecycle': 'thread', 'dmapp/transfers': 'thread', 'dmapp/locks_and_queues': '', 'shmem/access': 'thread', 'shmem/groups': 'thread', 'gaspi/requests': 'thread', 'gaspi/ranks': 'thread', 'bgml/one_sided': 'Lock'}

hosts = find_program('../tools/hosts')
rigs = {}
programs = []
foreach suite, names : {
  'ugni': ['atomics', 'collectives', 'companions', 'datagrams', 'domains', 'drivers', 'faults', 'memory', 'messages', 'posts', 'queues', 'streams', 'unmapping'],
  'dmapp': ['collectives', 'faults', 'lifecycle', 'locks_and_queues', 'memory', 'model', 'protocols', 'races', 'transfers'],
  'shmem': ['access', 'groups'],
  'gaspi': ['ranks', 'requests'],
  'bgml': ['messages', 'one_sided'],
}
  rig = static_library(suite + '_rig', suite / 'rig.cpp', dependencies: job_deps, kwargs: test_settings)
  rigs += {suite: rig}
  foreach name : names
    program = executable(
      suite + '_' + name,
      suite / name + '.cpp',
      link_with: [rig, job_main_lib, job_lib, locks_lib] + sdk_libraries,
      dependencies: job_deps + dl_dep,
      build_by_default: not only_threads or threaded.has_key(suite / name),
      # This one computes.
      kwargs: name == 'model' ? {'include_directories': root_include} : test_settings,
    )
    programs += program
    if not only_threads or threaded.has_key(suite / name)
      test(name, program, args: only_threads ? threaded[suite / name] : [], suite: suite, protocol: 'tap', depends: sdk_target, timeout: 900)
    endif
    if not only_threads and name != 'drivers'
      test(name + ' across hosts', hosts, args: [program, '--across-hosts'], suite: 'hosts', depends: sdk_target, timeout: 900)
    endif
  endforeach
endforeach

if only_threads
  subdir_done()
endif

programs += [
  executable('unruly', 'programs/unruly.cpp', dependencies: job_deps, kwargs: test_settings),
  executable('until_failure', 'programs/until_failure.c', dependencies: job_deps),
  executable('bulk', 'programs/bulk.cpp', link_with: job_lib, dependencies: job_deps, include_directories: root_include),
  executable('spinner', 'programs/spinner.c', dependencies: dmapp_dep),
  executable('talker', 'programs/talker.c', dependencies: dmapp_dep),
  executable('stream', 'programs/stream.c', dependencies: dmapp_dep),
  executable('stuck', 'programs/stuck.cpp', dependencies: job_deps),
  executable('no_credit', 'programs/no_credit.c', dependencies: job_deps, include_directories: root_include),
  executable('late_window', 'programs/late_window.c', dependencies: dmapp_dep),
  executable('turns', 'programs/turns.c', dependencies: job_deps),
  executable('polls', 'programs/polls.c', dependencies: job_deps),
  executable('talks', 'programs/talks.c', dependencies: job_deps, include_directories: root_include),
  executable('greets_once', 'programs/greets_once.c'),
  executable('timed', 'programs/timed.c', dependencies: job_deps),
  executable('survivors', 'programs/survivors.c', dependencies: job_deps),
  executable('error_paths', 'programs/error_paths.c', dependencies: job_deps, kwargs: test_settings),
  executable('shmem_misuses', 'programs/shmem_misuses.c', dependencies: shmem_dep, kwargs: test_settings),
  executable('huge_pages', 'programs/huge_pages.c', dependencies: job_deps + [cray_deps['hugetlbfs'], cray_deps['udreg']], kwargs: test_settings),
  executable('node_facts', 'programs/node_facts.c', kwargs: test_settings),
  executable('visitor', 'programs/visitor.cpp', link_with: [rigs['ugni'], job_lib], dependencies: job_deps, kwargs: test_settings),
  # The tests build these two with the drivers. Here they get the project's warnings.
  static_library('layouts', 'programs/layouts.c', dependencies: dmapp_dep),
]
mpi_dep = dependency('mpi-c', 'ompi-c', 'mpich', required: false, include_type: 'system')
if mpi_dep.found()
  static_library('halo', '../docs/examples/planted/halo.c', dependencies: job_deps + mpi_dep)
  foreach name : ['with_mpi', 'turns_with_mpi', 'late_daemon']
    static_library(name, 'programs' / name + '.c', dependencies: job_deps + mpi_dep)
  endforeach
endif
foreach name, example : examples
  programs += example
endforeach

catch_dep = dependency('catch2-with-main', required: false, include_type: 'system')
if catch_dep.found()
  catch_dep = declare_dependency(dependencies: catch_dep, compile_args: '-DGNISIM_CATCH2_V3')
else
  catch_dep = dependency('catch2', include_type: 'system')
  catch_main = static_library('catch_main', 'support/catch_main.cpp', dependencies: catch_dep, kwargs: test_settings)
  catch_dep = declare_dependency(dependencies: catch_dep, link_with: catch_main)
endif

# Some tests measure memory, crash on purpose, bring a checker of their own, or link without gnisim's drivers.
left_out = get_option('b_sanitize') == 'none' ? [] : ['~[unsanitized]']
# These take longest, so they start before the rest.
foreach name, sources : {
  'checking': ['command/checking.cpp'],
  'racing': ['command/racing.cpp', 'command/racing_runtimes.cpp'],
  'exploring': ['command/exploring.cpp'],
  'debugging': ['command/hangs.cpp', 'command/pictures.cpp'],
  'simulating': ['command/simulating.cpp'],
  'sweeping': ['command/surviving.cpp', 'command/sweeping.cpp'],
  'runtimes': ['command/runtimes.cpp', 'command/shmem.cpp'],
  'building': ['command/cmake.cpp', 'command/node.cpp'],
  'replaying': ['command/replaying.cpp'],
  'links': ['command/hosts.cpp'],
  'injection': ['command/docs.cpp', 'command/faults.cpp', 'command/timing.cpp'],
  'host': ['command/host_faults.cpp', 'command/scale.cpp'],
  'command': ['command/aprun.cpp', 'command/daemon.cpp', 'command/run.cpp', 'command/sdk.cpp'],
  'surroundings': ['command/launchers.cpp', 'command/output.cpp', 'command/static_data.cpp', 'command/verdicts.cpp'],
  'unit': ['unit/engine.cpp', 'unit/faults.cpp', 'unit/model.cpp', 'unit/shrinking.cpp', 'unit/state.cpp', 'unit/timing.cpp', '../tools/gnisim/explore/shrink.cpp'],
}
  program = executable(name + '_tests', sources, link_with: shell_lib, dependencies: [catch_dep, faults_dep, port_dep], kwargs: test_settings)
  test(name, program, args: ['--reporter', 'xml'] + left_out, depends: programs + benchmarks + sdk_target, timeout: 1200, priority: 1)
endforeach

checker_tests = executable(
  'checker_tests',
  ['checker/clocks.cpp', 'checker/memory.cpp', 'checker/oracle.cpp', 'checker/wording.cpp'],
  dependencies: [catch_dep, checker_dep, faults_dep],
  kwargs: test_settings,
)
test('checker', checker_tests, args: ['--reporter', 'xml'], timeout: 300)

daemon_tests = executable(
  'daemon_tests',
  ['daemon/analysis.cpp', 'daemon/datagrams.cpp', 'daemon/gates.cpp', 'daemon/loop.cpp', 'daemon/monitors.cpp', 'daemon/order.cpp', 'daemon/rules.cpp', 'daemon/testbed.cpp', 'daemon/turns.cpp'],
  dependencies: [catch_dep, daemon_dep],
  kwargs: test_settings,
)
test('daemon', daemon_tests, args: ['--reporter', 'xml'], timeout: 300)

subdir('fuzz')
