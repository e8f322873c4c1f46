#include "internal.hpp"

namespace gnisim::dmapp {

void InternalPosts::post(const char* call, const RemoteAddress& remote, gni_post_descriptor_t& descriptor,
                         Step step) {
  descriptor.local_mem_hndl = path_.network.local_handle();
  gnisim_operation_t mark{0, descriptor.length, 0, 1};
  gnisim_operation_begin(&mark);
  gni_return_t result = GNI_PostFma(remote.endpoint, &descriptor);
  gnisim_operation_end();
  descriptor.cq_mode |= GNISIM_CQMODE_ALL_OR_NOTHING | (step == Step::repair ? GNISIM_CQMODE_REPAIR : 0);
  if (result == GNI_RC_NOT_DONE)
    result =
        path_.transport.post(remote.endpoint, descriptor, counter_,
                             std::make_shared<Operation>(call, descriptor.length, Operation::Kind::library));
  if (result == GNI_RC_SUCCESS) return;
  reject_ugni(call, result);
  counter_.failed = true;
}

void InternalPosts::get(const char* call, const RemoteAddress& remote, void* local, uint64_t bytes) {
  gni_post_descriptor_t descriptor{};
  describe_post(descriptor, GNI_POST_FMA_GET, GNI_DLVMODE_PERFORMANCE, remote, local, bytes);
  post(call, remote, descriptor, Step::ordinary);
}

void InternalPosts::signal(const char* call, const RemoteAddress& remote, std::span<const std::byte> data,
                           uint64_t flag_address, uint64_t flag, Step step) {
  gni_post_descriptor_t descriptor{};
  describe_post(descriptor, GNI_POST_FMA_PUT_W_SYNCFLAG, GNI_DLVMODE_PERFORMANCE, remote, data.data(),
                data.size());
  descriptor.cq_mode |= GNI_CQMODE_REMOTE_EVENT;
  descriptor.sync_flag_addr = flag_address;
  descriptor.sync_flag_value = flag;
  post(call, remote, descriptor, step);
}

void InternalPosts::fetch(const char* call, gni_fma_cmd_type_t command, const RemoteAddress& word,
                          uint64_t first, uint64_t second, uint64_t& old, Step step) {
  gni_post_descriptor_t descriptor{};
  describe_post(descriptor, GNI_POST_AMO, GNI_DLVMODE_PERFORMANCE, word, &old, sizeof old);
  descriptor.amo_cmd = command;
  descriptor.first_operand = first;
  descriptor.second_operand = second;
  post(call, word, descriptor, step);
}

dmapp_return_t InternalPosts::wait() {
  is_finished() ? path_.progress.run_callbacks() : path_.progress.wait_until([&] { return is_finished(); });
  return take_result();
}

}  // namespace gnisim::dmapp
