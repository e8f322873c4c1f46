// What dmapp_mem_register has registered and not yet released.
#pragma once

#include <map>
#include <mutex>

#include "network.hpp"

namespace gnisim::dmapp {

class Registrations {
 public:
  dmapp_return_t add(const char* call, const Network& network, void* start, uint64_t length,
                     dmapp_seg_desc_t& segment);
  dmapp_return_t remove(const char* call, const Network& network, const dmapp_seg_desc_t& segment);

 private:
  std::mutex mutex_;
  uint64_t last_serial_ = 0;
  // The key is the segment descriptor's `reserved`, which holds a serial number.
  std::map<const void*, gni_mem_handle_t> handles_;
};

}  // namespace gnisim::dmapp
