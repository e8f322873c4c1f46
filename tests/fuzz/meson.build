# Without libFuzzer, each target is a test that takes the samples and seeded changes to them.
fuzz_engine = get_option('libfuzzer') ? declare_dependency(link_args: '-fsanitize=fuzzer') : declare_dependency(
  link_with: static_library('replay', 'replay.cpp', kwargs: test_settings),
)
fuzz_settings = get_option('libfuzzer') ? {'include_directories': root_include} : test_settings
stage_dep = declare_dependency(
  link_with: static_library('stage', 'stage.cpp', dependencies: daemon_dep, kwargs: fuzz_settings),
  dependencies: daemon_dep,
)
fuzzers = []
foreach name, deps : {
  'rule': [faults_dep],
  'scenario': [command_dep],
  'protocol': [stage_dep],
  'link': [stage_dep],
  'ring': [stage_dep],
  'post': [ugni_dep],
}
  fuzzer = executable('fuzz_' + name, name + '.cpp', dependencies: deps + fuzz_engine, kwargs: fuzz_settings)
  fuzzers += fuzzer
  samples = [meson.current_source_dir() / 'samples', meson.current_source_dir() / '..' / 'scenarios']
  test(name, fuzzer, args: samples, suite: 'fuzz', protocol: 'tap', depends: sdk_target, timeout: 900)
endforeach
alias_target('fuzzers', fuzzers, sdk_target)
