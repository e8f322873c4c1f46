bgml_include = include_directories('include')
install_headers('include/bgml.h')

bgml_lib = shared_library(
  'bgml',
  'callbacks.cpp',
  'collective_calls.cpp',
  'collectives.cpp',
  'errors.cpp',
  'hooks.cpp',
  'machine.cpp',
  'messager_calls.cpp',
  'messages.cpp',
  'network.cpp',
  'one_sided_calls.cpp',
  'runs.cpp',
  'runtime.cpp',
  'transfers.cpp',
  'two_sided_calls.cpp',
  'types.cpp',
  include_directories: bgml_include,
  dependencies: [conduit_dep, cray_deps['rca']],
  kwargs: sdk_library_settings,
)
bgml_dep = declare_dependency(link_with: bgml_lib, include_directories: bgml_include, dependencies: ugni_dep)
sdk_libraries += bgml_lib
sdk_objects += {'bgml': {'objects': bgml_lib.extract_all_objects(recursive: false), 'link_whole': conduit_lib}}
sdk_packages += {'bgml': [['-lbgml', '-lrca', '-lpmi', '-lugni'], 'BGML, the message layer of Blue Gene/L']}
# Blue Gene's own libraries, which ARMCI asks for.
library_aliases += {'msglayer.rts': 'bgml', 'rts.rts': 'bgml', 'devices.rts': 'bgml'}
