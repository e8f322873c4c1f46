# What the runtimes share. Each links a copy of its own, and like them it sees only the installed headers.
conduit_lib = static_library(
  'conduit',
  'domain.cpp',
  'mailboxes.cpp',
  'text.cpp',
  'transport.cpp',
  'tree_collective.cpp',
  cpp_args: sdk_library_settings['cpp_args'],
  include_directories: root_include,
  dependencies: [ugni_dep, cray_deps['pmi'], threads_dep],
  pic: true,
)
conduit_dep = declare_dependency(link_with: conduit_lib, include_directories: root_include, dependencies: [ugni_dep, cray_deps['pmi'], threads_dep])
