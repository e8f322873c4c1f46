#include "registration.hpp"

#include "runtime.hpp"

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

using namespace gnisim::dmapp;

dmapp_return_t dmapp_mem_register(void* addr, uint64_t length, dmapp_seg_desc_t* seg_desc) {
  GNISIM_REQUIRE(addr);
  GNISIM_REQUIRE(seg_desc);
  return with_runtime(__func__,
                      [&](const char* call, Runtime& runtime) {
                        return runtime.registrations.add(call, runtime.network, addr, length, *seg_desc);
                      },
                      {.nelems = length});
}

dmapp_return_t dmapp_mem_unregister(dmapp_seg_desc_t* seg_desc) {
  GNISIM_REQUIRE(seg_desc);
  return with_runtime(__func__, [&](const char* call, Runtime& runtime) {
    return runtime.registrations.remove(call, runtime.network, *seg_desc);
  });
}

dmapp_return_t dmapp_segdesc_compare(dmapp_seg_desc_t* seg_desc1, dmapp_seg_desc_t* seg_desc2, int* flag) {
  GNISIM_MAY_REFUSE();
  GNISIM_REQUIRE(seg_desc1);
  GNISIM_REQUIRE(seg_desc2);
  GNISIM_REQUIRE(flag);
  *flag = seg_desc1->addr == seg_desc2->addr && seg_desc1->len == seg_desc2->len &&
                  owner_of(*seg_desc1) == owner_of(*seg_desc2)
              ? 1
              : 0;
  return DMAPP_RC_SUCCESS;
}
