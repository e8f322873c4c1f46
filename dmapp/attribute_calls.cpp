// The entry points that read and change the attributes.
#include "entry.hpp"

using namespace gnisim::dmapp;

namespace {

dmapp_rma_attrs_ext_t in_force() {
  return Runtime::get() != nullptr ? Runtime::get()->attributes.current() : Attributes::defaults();
}

}  // namespace

dmapp_return_t dmapp_get_rma_attrs_ext(dmapp_rma_attrs_ext_t* attrs) {
  GNISIM_MAY_REFUSE();
  GNISIM_REQUIRE(attrs);
  *attrs = in_force();
  return DMAPP_RC_SUCCESS;
}

dmapp_return_t dmapp_get_rma_attrs(dmapp_rma_attrs_t* attrs) {
  GNISIM_MAY_REFUSE();
  GNISIM_REQUIRE(attrs);
  *attrs = plain(in_force());
  return DMAPP_RC_SUCCESS;
}

dmapp_return_t dmapp_set_rma_attrs_ext(dmapp_rma_attrs_ext_t* requested_attrs,
                                       dmapp_rma_attrs_ext_t* actual_attrs) {
  GNISIM_REQUIRE(requested_attrs);
  return with_runtime(__func__, [&](const char* call, Runtime& runtime) {
    const dmapp_return_t result = runtime.attributes.change(call, *requested_attrs);
    if (result == DMAPP_RC_SUCCESS && actual_attrs != nullptr) *actual_attrs = in_force();
    return result;
  });
}

dmapp_return_t dmapp_set_rma_attrs(dmapp_rma_attrs_t* requested_attrs, dmapp_rma_attrs_t* actual_attrs) {
  GNISIM_MAY_REFUSE();
  GNISIM_REQUIRE(requested_attrs);
  dmapp_rma_attrs_ext_t attributes = extended(*requested_attrs);
  const dmapp_return_t result = dmapp_set_rma_attrs_ext(&attributes, &attributes);
  if (result == DMAPP_RC_SUCCESS && actual_attrs != nullptr) *actual_attrs = plain(attributes);
  return result;
}
