#include "nic_sim/host/modules.hpp"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>
#include <span>

#include "nic_sim/host/own_stack.hpp"

// The linker's bounds of own_section, if there is one.
extern "C" {
[[gnu::weak]] extern const char __start_gnisim_text[];
[[gnu::weak]] extern const char __stop_gnisim_text[];
}

namespace gnisim {
namespace {

struct Search {
  uint64_t address;
  const char* name = nullptr;
  uint64_t offset = 0;
};

int look_in(dl_phdr_info* module, size_t /*size*/, void* argument) {
  Search& search = *static_cast<Search*>(argument);
  search.offset = search.address - module->dlpi_addr;
  for (const auto& header : std::span(module->dlpi_phdr, module->dlpi_phnum)) {
    if (header.p_type == PT_LOAD && search.offset - header.p_vaddr < header.p_memsz)
      search.name = module->dlpi_name;
  }
  return search.name != nullptr ? 1 : 0;
}

}  // namespace

CodePlace locate_code(const void* address) {
  Search search{reinterpret_cast<uintptr_t>(address)};
  if (dl_iterate_phdr(look_in, &search) == 0) return {"", search.address};
  if (*search.name == '/') return {search.name, search.offset};
  std::array<char, PATH_MAX> path{};
  const char* found = realpath(*search.name == '\0' ? "/proc/self/exe" : search.name, path.data());
  return {found != nullptr ? found : search.name, search.offset};
}

// A program may define PMPI_Init itself, on top of PMI and uGNI, as AMPI does. That needs no launcher of
// MPI's.
bool has_mpi() {
  const auto is_mpi = [](dl_phdr_info* module, size_t /*size*/, void* /*unused*/) {
    const std::string_view path = module->dlpi_name;
    const std::string_view file = path.substr(path.rfind('/') + 1);
    return file.starts_with("libmpi.") || file.starts_with("libmpich.") || file.starts_with("libmpi_") ? 1
                                                                                                       : 0;
  };
  return dlsym(RTLD_DEFAULT, "PMPI_Init") != nullptr && dl_iterate_phdr(is_mpi, nullptr) != 0;
}

namespace {

bool is_mpi_state(const char* query) {
  int flag = 0;
  if (auto* ask = reinterpret_cast<int (*)(int*)>(dlsym(RTLD_DEFAULT, query))) ask(&flag);
  return flag != 0;
}

}  // namespace

bool awaits_mpi_init() { return has_mpi() && !is_mpi_state("PMPI_Initialized"); }

bool is_mpi_running() {
  return has_mpi() && is_mpi_state("PMPI_Initialized") && !is_mpi_state("PMPI_Finalized");
}

bool is_linked_in(const void* address) {
  return address >= +__start_gnisim_text && address < +__stop_gnisim_text;
}

bool is_own_code(const void* address) {
  return is_linked_in(address) || is_own_library(locate_code(address).module);
}

std::string documented_name(std::string symbol) {
  if (symbol.starts_with("psh") || symbol.starts_with("pstart_pes") || symbol.starts_with("pgaspi_"))
    symbol.erase(0, 1);
  if (symbol.ends_with('_')) symbol.pop_back();
  return symbol;
}

bool is_of_runtime(std::string_view call) {
  constexpr std::array prefixes = {"dmapp", "sh", "gaspi_", "BG"};
  return std::ranges::any_of(prefixes, [=](const char* prefix) { return call.starts_with(prefix); });
}

std::string outermost_own_call() {
  const OwnStack stack = OwnStack::unwind(__builtin_frame_address(0));
  std::string name;
  for (const void* address : stack.returns()) {
    Dl_info found{};
    if (dladdr(address, &found) == 0 || !is_own_library(found.dli_fname)) break;
    if (found.dli_sname != nullptr) name = documented_name(found.dli_sname);
  }
  return name;
}

bool is_own_library(std::string_view path) {
  constexpr std::array<std::string_view, 15> names = {"libugni",
                                                      "libGPI2",
                                                      "libbgml",
                                                      "libsma",
                                                      "libdmapp",
                                                      "libpmi",
                                                      "libalpslli",
                                                      "libalpsutil",
                                                      "libudreg",
                                                      "librca",
                                                      "libwlm_detect",
                                                      "libhugetlbfs",
                                                      "libgnisim_node",
                                                      "libgnisim_simulation",
                                                      "libgnisim_mpi_edges"};
  const std::string_view file = path.substr(path.rfind('/') + 1);
  return std::find(names.begin(), names.end(), file.substr(0, file.find('.'))) != names.end();
}

}  // namespace gnisim
