examples = {}
foreach name, deps : {
  'stencil': [dmapp_dep, cray_deps['pmi']],
  'random_access': [dmapp_dep, cray_deps['pmi']],
  'ugni_put': [ugni_dep, cray_deps['pmi']],
}
  examples += {name: executable(name, name + '.c', dependencies: deps)}
endforeach
