#include "registration.hpp"

namespace gnisim::dmapp {

dmapp_return_t Registrations::add(const char* call, const Network& network, void* start, uint64_t length,
                                  dmapp_seg_desc_t& segment) {
  if (length == 0) return reject(call, DMAPP_RC_INVALID_PARAM, "the length is 0");
  const std::lock_guard lock(mutex_);
  gni_mem_handle_t handle{};
  if (const gni_return_t result = network.register_memory(start, length, nullptr, handle);
      result != GNI_RC_SUCCESS)
    return reject_ugni(call, result);
  segment =
      describe_segment(SegmentKind::registered, start, length, handle, network.job().pe, ++last_serial_);
  handles_[segment.reserved] = handle;
  return DMAPP_RC_SUCCESS;
}

dmapp_return_t Registrations::remove(const char* call, const Network& network,
                                     const dmapp_seg_desc_t& segment) {
  const std::lock_guard lock(mutex_);
  auto known = handles_.extract(segment.reserved);
  if (!known)
    return reject(call, DMAPP_RC_INVALID_PARAM,
                  "this PE has no such registration of %zu bytes at %p; was it released already?",
                  segment.len, segment.addr);
  const gni_return_t result = GNI_MemDeregister(network.nic(), &known.mapped());
  return result == GNI_RC_SUCCESS ? DMAPP_RC_SUCCESS : reject_ugni(call, result);
}

}  // namespace gnisim::dmapp
