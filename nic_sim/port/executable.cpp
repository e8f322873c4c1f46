#include "nic_sim/port/executable.hpp"

#include <algorithm>
#include <string>

namespace gnisim::port {

Executable Executable::own() {
  Executable executable;
  dl_iterate_phdr(
      [](dl_phdr_info* module, size_t /*size*/, void* found) {
        *static_cast<Executable*>(found) = {module->dlpi_addr, {module->dlpi_phdr, module->dlpi_phnum}};
        // The executable comes first.
        return 1;
      },
      &executable);
  return executable;
}

const ElfW(Phdr) * Executable::find(uint32_t type) const {
  const auto found =
      std::find_if(headers.begin(), headers.end(), [=](const auto& header) { return header.p_type == type; });
  return found != headers.end() ? &*found : nullptr;
}

bool Executable::is_loaded(uint64_t start, uint64_t bytes) const {
  return std::any_of(headers.begin(), headers.end(), [&](const auto& header) {
    return header.p_type == PT_LOAD && header.p_filesz != 0 && start + bytes > bias + header.p_vaddr &&
           start < bias + header.p_vaddr + header.p_filesz;
  });
}

bool Executable::may_import(std::string_view function) const {
  const auto* dynamic = find(PT_DYNAMIC);
  if (dynamic == nullptr) return false;
  uint64_t names = 0;
  uint64_t bytes = 0;
  for (const auto* entry = reinterpret_cast<const ElfW(Dyn)*>(bias + dynamic->p_vaddr);
       entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_STRTAB) names = entry->d_un.d_ptr;
    if (entry->d_tag == DT_STRSZ) bytes = entry->d_un.d_val;
  }
  // The loader relocates the entry only where it may write.
  if (names < bias) names += bias;
  return std::string_view(reinterpret_cast<const char*>(names), bytes).find(std::string(function) + '\0') !=
         std::string_view::npos;
}

}  // namespace gnisim::port
