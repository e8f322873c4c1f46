test_paths = [
  '-DGNISIM_SDK_BIN="@0@"'.format(sdk_bindir),
  '-DGNISIM_SOURCE="@0@"'.format(meson.project_source_root()),
  '-DGNISIM_BUILD="@0@"'.format(meson.project_build_root()),
]
# Tests wait far more than they compute, and compile much faster this way.
test_settings = {'override_options': ['optimization=0'], 'include_directories': root_include}

shell_lib = static_library('shell', 'support/shell.cpp', cpp_args: test_paths, kwargs: test_settings)
job_deps = [dmapp_dep, threads_dep, cray_deps['pmi']]
job_lib = static_library('job_test', 'support/job_test.cpp', link_with: shell_lib, dependencies: job_deps, kwargs: test_settings)

locks_lib = shared_library('library_locks', 'dmapp/library_locks.c', dependencies: dmapp_dep)

foreach suite, names : {
  'ugni': ['atomics', 'collectives', 'companions', 'datagrams', 'domains', 'memory', 'messages', 'posts', 'queues'],
  'dmapp': ['collectives', 'lifecycle', 'locks_and_queues', 'model', 'transfers'],
}
  rig = static_library(suite + '_rig', suite / 'rig.cpp', dependencies: job_deps, kwargs: test_settings)
  foreach name : names
    program = executable(
      suite + '_' + name,
      suite / name + '.cpp',
      link_with: [rig, job_lib, locks_lib] + sdk_libraries,
      dependencies: job_deps,
      kwargs: test_settings,
    )
    test(name, program, suite: suite, protocol: 'tap', depends: sdk_target, timeout: 900)
  endforeach
endforeach
