project(
  'gnisim',
  'c', 'cpp',
  version: '0.2.0',
  meson_version: '>= 1.0',
  default_options: [
    'cpp_std=c++20',
    'c_std=gnu11',
    'warning_level=2',
    'buildtype=debugoptimized',
    'libdir=lib',
    # The headers take most of a file's time, for the compiler and for clang-tidy, so files share a unit.
    'unity=on',
    'unity_size=12',
  ],
)

cpp = meson.get_compiler('cpp')

add_project_arguments(
  cpp.get_supported_arguments(
    '-Wshadow',
    '-Wnon-virtual-dtor',
    # Aggregates here give their fields defaults.
    '-Wno-missing-field-initializers',
    # ThreadSanitizer ignores fences, but ours are for other processes, which it does not see either.
    '-Wno-tsan',
    '-fno-plt',
    '-fno-semantic-interposition',
    # Wide loads of fields that were just stored one by one stall, which doubles the time of a put.
    '-fno-tree-slp-vectorize',
  ),
  '-DGNISIM_VERSION="@0@"'.format(meson.project_version()),
  language: 'cpp',
)
if cpp.get_id() == 'clang'
  # It objects to what GCC 12's std::stable_sort calls.
  add_project_arguments('-Wno-deprecated-declarations', language: 'cpp')
  # Valgrind 3.19 gives up on a program whose libraries have Clang's DWARF 5.
  add_project_arguments('-fdebug-default-version=4', language: ['c', 'cpp'])
endif

root_include = include_directories('.')
boost_dep = dependency('boost', version: '>= 1.81', include_type: 'system')
threads_dep = dependency('threads')
dl_dep = dependency('dl')

# The way from one installed folder to another, so that the tree can be moved.
relative_path = find_program('tools/scripts/relative-path')
install_dirs = {}
foreach dir : ['bindir', 'libdir', 'includedir']
  install_dirs += {dir: get_option('prefix') / get_option(dir)}
endforeach
path_defines = ['-DGNISIM_BINDIR="@0@"'.format(install_dirs['bindir'])]
ways = {}
foreach way : [['libdir', 'bindir'], ['libdir', 'includedir'], ['bindir', 'libdir'], ['bindir', 'includedir']]
  path = run_command(relative_path, install_dirs[way[0]], install_dirs[way[1]], check: true).stdout().strip()
  ways += {'@0@_to_@1@'.format(way[0], way[1]): path}
  path_defines += '-DGNISIM_@0@_TO_@1@="@2@"'.format(way[0].to_upper(), way[1].to_upper(), path)
endforeach

# Libraries that load into a user's program export their C names and nothing else.
exports = meson.current_source_dir() / 'ugni' / 'exports.map'
sdk_library_settings = {
  # A stack must show which call the program made, and Aries has the full list of statistics.
  'cpp_args': ['-fno-optimize-sibling-calls', '-DCRAY_CONFIG_GHAL_ARIES'],
  'link_args': ['-Wl,--version-script=' + exports, '-Wl,--gc-sections', '-Wl,-z,nodelete'],
  'link_depends': exports,
  'soversion': '0',
  'version': meson.project_version(),
  'install': true,
  'install_rpath': '$ORIGIN',
  'build_rpath': '$ORIGIN',
}
sdk_libraries = []
# By name: the objects of each one's static twin.
sdk_objects = {}
# Other names by which clients link a library.
library_aliases = {}
builds_tests = get_option('tests') and not meson.is_subproject()

subdir('nic_sim')
subdir('ugni')
subdir('dmapp')
subdir('tools')
subdir('docs')
if builds_tests
  subdir('docs/examples')
  subdir('tests')
endif
