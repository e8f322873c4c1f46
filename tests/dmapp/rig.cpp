#include "tests/dmapp/rig.hpp"

namespace test {

dmapp_rma_attrs_ext_t default_attributes() {
  dmapp_rma_attrs_ext_t attributes;
  OK(dmapp_get_rma_attrs_ext(&attributes));
  return attributes;
}

Rig::Rig(dmapp_rma_attrs_ext_t attributes) : dmapp_jobinfo_t() {
  OK(dmapp_init_ext(&attributes, nullptr));
  OK(dmapp_get_jobinfo(this));
  heap = static_cast<uint64_t*>(dmapp_sheap_malloc(words * 8));
  CHECK(heap != nullptr);
  std::fill_n(heap, words, 0);
  next = (pe + 1) % npes;
  barrier();
}

dmapp_c_pset_handle_t Rig::pset(uint64_t identifier, uint32_t count, uint32_t base, uint32_t stride) {
  dmapp_c_pset_desc_t description{nullptr, 0, DMAPP_C_PSET_DELIMITER_STRIDED, {}};
  description.u.stride_type = {count, base, stride};
  dmapp_c_pset_handle_t made = nullptr;
  OK(dmapp_c_pset_create(&description, identifier, 0, nullptr, &made));
  barrier();
  OK(dmapp_c_pset_export(made));
  barrier();
  return made;
}

uint64_t Rig::get(size_t word, dmapp_pe_t from) {
  uint64_t value = 0;
  OK(dmapp_get(&value, &heap[word], &sheap_seg, from, 1, DMAPP_QW));
  return value;
}

Target::Target(Rig& rig, Kind kind, Storage& on_stack)
    : is_symmetric(kind == heap || kind == data), storage(bytes / 8) {
  static Storage in_data;
  const std::array<void*, 4> places = {rig.heap, &in_data, storage.data(), &on_stack};
  own = places[kind];
  std::memset(own, 0, bytes);
  dmapp_seg_desc_t segment = kind == heap ? rig.sheap_seg : rig.data_seg;
  if (!is_symmetric) OK(dmapp_mem_register(own, bytes, &segment));
  starts = gather(own);
  segments = gather(segment);
  // One's own address and descriptor name the same place on any PE.
  if (is_symmetric) {
    std::fill(starts.begin(), starts.end(), own);
    std::fill(segments.begin(), segments.end(), segment);
  }
}

}  // namespace test
