ugni_include = include_directories('include')
install_headers('include/gni_pub.h', 'include/gnisim.h')

ugni_lib = shared_library(
  'ugni',
  'chain.cpp',
  'checking.cpp',
  'collective.cpp',
  'completion_channel.cpp',
  'completion_queue_calls.cpp',
  'cq_entry.cpp',
  'datagram.cpp',
  'device.cpp',
  'domain_calls.cpp',
  'endpoint.cpp',
  'entry.cpp',
  'error_subscription.cpp',
  'extensions.cpp',
  'fault_control.cpp',
  'job_services.cpp',
  'mailbox_ends.cpp',
  'memory.cpp',
  'message_queue.cpp',
  'pinned_pages.cpp',
  'post.cpp',
  'poster.cpp',
  'process_exit.cpp',
  'resources.cpp',
  'short_message.cpp',
  'stand_ins.cpp',
  'transfer.cpp',
  'unmappings.cpp',
  include_directories: ugni_include,
  dependencies: port_dep,
  kwargs: sdk_library_settings,
)
ugni_dep = declare_dependency(link_with: ugni_lib, include_directories: ugni_include)
sdk_libraries += ugni_lib
sdk_objects += {'ugni': {'objects': ugni_lib.extract_all_objects(recursive: false), 'link_whole': [port_lib, core_lib]}}

# Cray's pkg-config names, each with what it links and its description.
sdk_packages = {
  'cray-gni-headers': [[], 'The header of uGNI'],
  'cray-ugni': [['-lugni'], 'uGNI, the user-level interface of Gemini and Aries'],
}

subdir('cray')
subdir('conduit')
subdir('gaspi')
subdir('bgml')
