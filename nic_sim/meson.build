layouts_hash = custom_target(
  input: 'layouts.hpp',
  output: 'layouts_hash.inc',
  depfile: 'layouts_hash.d',
  command: [find_program('../tools/scripts/hash-layouts'), '@DEPFILE@', '@OUTPUT@', meson.project_source_root(), '@INPUT@', cpp.cmd_array(), '-MG'],
)

# What both the daemon and a user's process contain.
core_lib = static_library(
  'core',
  'engine/amo_unit.cpp',
  'engine/copy_once.cpp',
  'engine/locking.cpp',
  'engine/mover.cpp',
  'host/address_space.cpp',
  'host/futex.cpp',
  'host/kept_fd.cpp',
  'host/memory_tools.cpp',
  'host/modules.cpp',
  'host/own_stack.cpp',
  'host/proc.cpp',
  'host/scheduling.cpp',
  'host/socket_file.cpp',
  'host/unmap_events.cpp',
  'model/call_stack.cpp',
  'model/network_timing.cpp',
  'model/reduction.cpp',
  'model/status.cpp',
  'model/topology.cpp',
  'protocol/card_exchange.cpp',
  'protocol/client.cpp',
  'protocol/frame.cpp',
  'state/process_memory.cpp',
  'state/range_lock.cpp',
    'state/shared_memory.cpp',
  layouts_hash,
  include_directories: root_include,
  # PMIx is loaded when a job spans hosts.
  dependencies: [boost_dep, dependency('pmix', include_type: 'system').partial_dependency(compile_args: true, includes: true)],
  pic: true,
)
core_dep = declare_dependency(link_with: core_lib, include_directories: root_include, dependencies: [boost_dep, threads_dep])

port_lib = static_library(
  'port',
  'port/ancestors.cpp',
  'port/buffer_watch.cpp',
  'port/call_sites.cpp',
  'port/child_copy.cpp',
  'port/crash.cpp',
  'port/diagnostics.cpp',
  'port/drive.cpp',
  'port/executable.cpp',
  'port/job_control.cpp',
  'port/leak_check.cpp',
  'port/lifeline.cpp',
  'port/mappable_fork.cpp',
  'port/mappable_memory.cpp',
  'port/peer_mappings.cpp',
  'port/port.cpp',
  'port/private_stack.cpp',
  'port/refusal.cpp',
  'port/registration.cpp',
  'port/rendezvous.cpp',
  'port/shortcuts.cpp',
  'port/static_advice.cpp',
  'port/static_data.cpp',
  'port/submit.cpp',
  'port/thread_records.cpp',
  'port/wait.cpp',
  cpp_args: path_defines,
  dependencies: core_dep,
  pic: true,
)
port_dep = declare_dependency(link_with: port_lib, dependencies: [core_dep, dl_dep])

interface_names = custom_target(
  input: ['../ugni/include/gni_pub.h', '../dmapp/include/dmapp.h'],
  output: 'interface_names.inc',
  command: [find_program('../tools/scripts/list-interface'), '@INPUT@', meson.get_compiler('c').cmd_array()],
  capture: true,
)
faults_lib = static_library(
  'faults',
  'faults/calls.cpp',
  'faults/chaos.cpp',
  'faults/fate.cpp',
  'faults/injector.cpp',
  'faults/naming.cpp',
  'faults/place.cpp',
  'faults/rule.cpp',
  'faults/values.cpp',
  interface_names,
  dependencies: core_dep,
)
faults_dep = declare_dependency(link_with: faults_lib, dependencies: core_dep)

fmt_dep = dependency('fmt', include_type: 'system')
json_dep = dependency('nlohmann_json', include_type: 'system')

observe_deps = [core_dep, fmt_dep, json_dep, dependency('libdw', include_type: 'system'), dependency('libelf'), dependency('simdjson', include_type: 'system')]
observe_lib = static_library(
  'observe',
  'observe/checker.cpp',
  'observe/extents.cpp',
  'observe/findings.cpp',
  'observe/json.cpp',
  'observe/output_files.cpp',
  'observe/stack_sampler.cpp',
  'observe/status_text.cpp',
  'observe/summary.cpp',
  'observe/symbolizer.cpp',
  'observe/trace_reader.cpp',
  'observe/trace_writer.cpp',
  'observe/words.cpp',
  dependencies: observe_deps,
)
observe_dep = declare_dependency(link_with: observe_lib, dependencies: observe_deps)

daemon_deps = [observe_dep, faults_dep, fmt_dep, json_dep, dependency('spdlog', include_type: 'system')]
daemon_lib = static_library(
  'daemon',
  'daemon/carrier.cpp',
  'daemon/collectives.cpp',
  'daemon/datagrams.cpp',
  'daemon/deadlock.cpp',
  'daemon/diagnosis.cpp',
  'daemon/error_events.cpp',
  'daemon/flight.cpp',
  'daemon/hangs.cpp',
  'daemon/inboxes.cpp',
  'daemon/inspector.cpp',
  'daemon/job.cpp',
  'daemon/job_rules.cpp',
  'daemon/landing.cpp',
  'daemon/launch.cpp',
  'daemon/log.cpp',
  'daemon/machine.cpp',
  'daemon/nic.cpp',
  'daemon/notices.cpp',
  'daemon/observers.cpp',
  'daemon/partition.cpp',
  'daemon/process.cpp',
  'daemon/punctuality.cpp',
  'daemon/region.cpp',
  'daemon/router.cpp',
  'daemon/rule_book.cpp',
  'daemon/scheduler.cpp',
  'daemon/segment.cpp',
  'daemon/spans.cpp',
  'daemon/status_report.cpp',
  'daemon/unmap_watch.cpp',
  'daemon/waits.cpp',
  'daemon/links/ferry.cpp',
  'daemon/links/hosts.cpp',
  'daemon/links/joint_status.cpp',
  'daemon/links/linking.cpp',
  'daemon/links/spanning_job.cpp',
  'daemon/links/host_requests.cpp',
  'daemon/session.cpp',
  dependencies: daemon_deps,
)
# All that needs Boost.Asio.
server_lib = static_library(
  'server',
  'daemon/links/addresses.cpp',
  'daemon/links/link.cpp',
  'daemon/links/page_lender.cpp',
  'daemon/links/tcp_mesh.cpp',
  'daemon/server.cpp',
  dependencies: daemon_deps,
)
daemon_dep = declare_dependency(link_with: [server_lib, daemon_lib], dependencies: daemon_deps)
