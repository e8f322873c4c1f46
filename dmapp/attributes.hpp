// DMAPP's RMA attributes: their defaults, their checks, and the ones that are in force for each thread.
#pragma once

#include <dmapp.h>

#include <atomic>

namespace gnisim::dmapp {

inline constexpr uint32_t queue_depth_max = 1024;

// The attributes that can change at any time, as each transfer reads them.
struct alignas(8) Routing {
  uint32_t offload_threshold;
  uint8_t put_type;
  uint8_t get_type;
  // These are the two routing types above, translated into uGNI's delivery modes.
  uint8_t put_mode;
  uint8_t get_mode;
};

// The thread that called init sets the attributes for the process, and any other thread only for itself.
class Attributes {
 public:
  static dmapp_rma_attrs_ext_t defaults();
  // Fills in the queue fields where they are unusable, since programs leave them uninitialised.
  static dmapp_return_t check(const char* call, dmapp_rma_attrs_ext_t& requested);

  explicit Attributes(const dmapp_rma_attrs_ext_t& granted);

  const dmapp_rma_attrs_ext_t& at_init() const { return at_init_; }
  Routing routing() const { return own.of == this ? own.routing : shared_.load(std::memory_order_relaxed); }
  dmapp_rma_attrs_ext_t current() const;
  dmapp_return_t change(const char* call, const dmapp_rma_attrs_ext_t& requested);

 private:
  struct OwnRouting {
    const Attributes* of;
    Routing routing;
    bool called_init;
  };

  static constinit thread_local OwnRouting own [[gnu::tls_model("initial-exec")]];

  std::atomic<Routing> shared_;
  dmapp_rma_attrs_ext_t at_init_;
};

// These convert between the plain and the extended form of the attributes.
dmapp_rma_attrs_ext_t extended(const dmapp_rma_attrs_t& plain);
dmapp_rma_attrs_t plain(const dmapp_rma_attrs_ext_t& extended);

}  // namespace gnisim::dmapp
