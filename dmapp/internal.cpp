#include "internal.hpp"

namespace gnisim::dmapp {

void InternalPosts::post(const char* call, const RemoteAddress& remote, gni_post_descriptor_t& descriptor,
                         Step step) {
  const gni_return_t result = path_.transport.post_step(call, remote.endpoint, descriptor, counter_, step);
  if (result == GNI_RC_SUCCESS) return;
  reject_ugni(call, result);
  counter_.failed = true;
}

void InternalPosts::get(const char* call, const RemoteAddress& remote, void* local, uint64_t bytes) {
  gni_post_descriptor_t descriptor{};
  describe_move(descriptor, Direction::get, false, GNI_DLVMODE_PERFORMANCE, remote, local, bytes,
                path_.network.local_handle());
  post(call, remote, descriptor, Step::ordinary);
}

void InternalPosts::signal(const char* call, const RemoteAddress& remote, std::span<const std::byte> data,
                           uint64_t flag_address, uint64_t flag, Step step) {
  gni_post_descriptor_t descriptor = signal_post(remote, data, flag_address, flag);
  post(call, remote, descriptor, step);
}

void InternalPosts::fetch(const char* call, gni_fma_cmd_type_t command, const RemoteAddress& word,
                          uint64_t first, uint64_t second, uint64_t& old, Step step) {
  gni_post_descriptor_t descriptor{};
  describe_amo(descriptor, {command, first, second}, GNI_DLVMODE_PERFORMANCE, word, &old,
               path_.network.local_handle());
  post(call, word, descriptor, step);
}

dmapp_return_t InternalPosts::wait() {
  is_finished() ? path_.progress.run_callbacks() : path_.progress.wait_until([&] { return is_finished(); });
  return take_result();
}

}  // namespace gnisim::dmapp
