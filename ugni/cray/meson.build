cray_include = include_directories('include')
install_subdir('include', install_dir: get_option('includedir'), strip_directory: true)

cray_deps = {}
foreach name, source : {
  'pmi': ['pmi.cpp', 'pmi2.cpp'],
  'alpslli': 'alps_lli.cpp',
  'alpsutil': 'alps_placement.cpp',
  'udreg': 'udreg.cpp',
  'rca': 'rca.cpp',
  'wlm_detect': 'wlm_detect.cpp',
  'hugetlbfs': 'hugetlbfs.cpp',
}
  companion = shared_library(
    name,
    source,
    include_directories: [cray_include, root_include],
    dependencies: [ugni_dep, threads_dep],
    kwargs: sdk_library_settings,
  )
  cray_deps += {name: declare_dependency(link_with: companion, include_directories: cray_include)}
  sdk_libraries += companion
  sdk_objects += {name: {'objects': companion.extract_all_objects(recursive: false)}}
endforeach

# No cray-xpmem and no cray-kdreg: clients switch those on when the name exists.
sdk_packages += {
  'cray-pmi': [['-lpmi'], 'PMI and PMI-2 with the Cray extensions'],
  'cray-alps': [[], 'The headers of ALPS'],
  'cray-alpslli': [['-lalpslli'], 'The low-level interface of ALPS'],
  'cray-alpsutil': [['-lalpsutil'], 'Placement queries of ALPS'],
  'cray-udreg': [['-ludreg'], 'A registration cache'],
  'cray-rca': [['-lrca'], 'Coordinates of nodes'],
  'cray-wlm_detect': [['-lwlm_detect'], 'The name of the workload manager'],
}
