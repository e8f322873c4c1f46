examples = {}
foreach name, deps : {
  'stencil': [dmapp_dep, cray_deps['pmi']],
  'random_access': [dmapp_dep, cray_deps['pmi']],
  'ugni_put': [ugni_dep, cray_deps['pmi']],
}
  examples += {name: executable(name, name + '.c', dependencies: deps)}
endforeach

# The manual's commands build these. Here they get the project's warnings.
foreach name : ['credentials', 'credits', 'fallback', 'late_get', 'leak', 'puts']
  static_library('cookbook_' + name, 'cookbook' / name + '.c', dependencies: [dmapp_dep, cray_deps['pmi']])
endforeach
