#include "nic_sim/observe/symbolizer.hpp"

#include <cxxabi.h>
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <gelf.h>
#include <sys/stat.h>

#include <cstdlib>
#include <optional>

namespace gnisim::observe {

struct CallSite {
  Dwarf_Addr returns_to = 0;
  bool is_tail_call = false;
  std::optional<Dwarf_Die> callee;
};

namespace {

using Malloced = std::unique_ptr<void, decltype(&std::free)>;

// The system's separate debug files are large, and say nothing of the user's program.
int find_debug_file(Dwfl_Module* module, void** data, const char* name, Dwarf_Addr base, const char* file,
                    const char* link, GElf_Word checksum, char** found) {
  const std::string_view path = file != nullptr ? file : "";
  if (path.starts_with("/lib") || path.starts_with("/usr/lib")) return -1;
  // Or libdw would ask a server.
  unsetenv("DEBUGINFOD_URLS");
  return dwfl_standard_find_debuginfo(module, data, name, base, file, link, checksum, found);
}

std::string name_of(Dwarf_Die& function) {
  Dwarf_Attribute attribute;
  const char* linked = dwarf_formstring(dwarf_attr_integrate(&function, DW_AT_linkage_name, &attribute));
  return plain_name(
      linked != nullptr && std::string_view(linked).starts_with("_Z") ? linked : dwarf_diename(&function));
}

// A declaration may lack the namespaces that the symbol has.
bool is_same_function(const std::string& declared, const std::string& symbol) {
  return symbol == declared || symbol.ends_with("::" + declared);
}

Dwarf_Word number_in(Dwarf_Die& die, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  dwarf_formudata(dwarf_attr(&die, name, &attribute), &number);
  return number;
}

// Version 4 of DWARF has these as an extension, under other names.
void collect_calls(Dwarf_Die& scope, std::vector<CallSite>& calls) {
  Dwarf_Die child;
  for (int missing = dwarf_child(&scope, &child); missing == 0; missing = dwarf_siblingof(&child, &child)) {
    const int tag = dwarf_tag(&child);
    if (tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine) collect_calls(child, calls);
    if (tag != DW_TAG_call_site && tag != DW_TAG_GNU_call_site) continue;
    const bool is_standard = tag == DW_TAG_call_site;
    CallSite& call = calls.emplace_back();
    Dwarf_Attribute attribute;
    dwarf_formaddr(dwarf_attr(&child, is_standard ? DW_AT_call_return_pc : DW_AT_low_pc, &attribute),
                   &call.returns_to);
    call.is_tail_call = dwarf_hasattr(&child, is_standard ? DW_AT_call_tail_call : DW_AT_GNU_tail_call) != 0;
    Dwarf_Die callee;
    if (dwarf_formref_die(
            dwarf_attr(&child, is_standard ? DW_AT_call_origin : DW_AT_abstract_origin, &attribute),
            &callee) != nullptr)
      call.callee = callee;
  }
}

}  // namespace

std::string plain_name(const char* symbol) {
  std::string name = symbol != nullptr ? symbol : "";
  name.erase(std::min(name.find_first_of(".@"), name.size()));
  if (!name.starts_with("_Z")) return name;
  const Malloced demangled(abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), std::free);
  if (!demangled) return name;
  name = static_cast<const char*>(demangled.get());
  constexpr std::string_view anonymous = "(anonymous namespace)::";
  for (size_t at = 0; (at = name.find(anonymous)) != std::string::npos;) name.erase(at, anonymous.size());
  int depth = 0;
  for (size_t at = name.rfind(')'); at < name.size(); --at) {
    depth += name[at] == ')' ? 1 : (name[at] == '(' ? -1 : 0);
    if (depth == 0) return name.substr(0, at);
  }
  return name;
}

std::string variable_at(const CodePlace& place) {
  static constexpr Dwfl_Callbacks callbacks{dwfl_build_id_find_elf, find_debug_file,
                                            dwfl_offline_section_address, nullptr};
  const std::unique_ptr<Dwfl, decltype(&dwfl_end)> session(dwfl_begin(&callbacks), dwfl_end);
  const char* path = place.module.c_str();
  if (struct stat status{}; !session || stat(path, &status) != 0 || !S_ISREG(status.st_mode)) return "";
  Dwfl_Module* module = dwfl_report_elf(session.get(), path, path, -1, 0, true);
  dwfl_report_end(session.get(), nullptr, nullptr);
  GElf_Off within = 0;
  GElf_Sym symbol{};
  const char* name = module != nullptr ? dwfl_module_addrinfo(module, place.offset, &within, &symbol, nullptr,
                                                              nullptr, nullptr)
                                       : nullptr;
  return name != nullptr && within < symbol.st_size ? plain_name(name) : "";
}

class Symbolizer::File {
 public:
  explicit File(const std::string& path) : path_(path), is_ours_(is_own_library(path)) {
    // Opening anything else might block.
    if (struct stat status{}; !session_ || stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode))
      return;
    module_ = dwfl_report_elf(session_.get(), path.c_str(), path.c_str(), -1, 0, true);
    dwfl_report_end(session_.get(), nullptr, nullptr);
    find_own_section();
  }

  // Innermost first: the functions inlined at the call that returns to `offset`, and the one that holds them.
  const CallStack& frames_at(uint64_t offset) {
    const auto [known, is_new] = frames_.try_emplace(offset);
    if (is_new) known->second = look_up(offset - 1);
    return known->second;
  }

  // A function that ends in a call leaves no frame. Gives those between the call at `offset` and `reached`.
  CallStack frames_skipped(uint64_t offset, const std::string& reached) {
    for (CallSite& call : calls_in_function_at(offset - 1)) {
      if (call.returns_to != offset || !call.callee) continue;
      const std::string callee = name_of(*call.callee);
      if (is_same_function(callee, reached)) return {};
      constexpr int depth_max = 4;
      CallStack found = follow_tail_calls(callee, reached, depth_max);
      // One that is not here may just have another name, as MPI's functions do.
      if (found.empty() && functions().contains(callee)) found.push_back({callee, "", 0, path_, offset});
      return found;
    }
    return {};
  }

 private:
  void find_own_section() {
    Dwarf_Addr bias = 0;
    Elf* elf = module_ != nullptr ? dwfl_module_getelf(module_, &bias) : nullptr;
    size_t names = 0;
    if (elf == nullptr || elf_getshdrstrndx(elf, &names) != 0) return;
    for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
      GElf_Shdr header{};
      const char* name =
          gelf_getshdr(section, &header) != nullptr ? elf_strptr(elf, names, header.sh_name) : nullptr;
      if (name != nullptr && name == own_section) own_code_ = {header.sh_addr + bias, header.sh_size};
    }
  }

  // Clang writes no table of the units' addresses.
  Dwarf_Die* unit_at(Dwarf_Addr address) const {
    if (module_ == nullptr || is_ours_) return nullptr;
    Dwarf_Addr bias = 0;
    Dwarf_Die* unit = dwfl_module_addrdie(module_, address, &bias);
    if (unit != nullptr && dwarf_haspc(unit, address) == 1) return unit;
    for (unit = nullptr; (unit = dwfl_module_nextcu(module_, unit, &bias)) != nullptr;) {
      if (dwarf_haspc(unit, address) == 1) return unit;
    }
    return nullptr;
  }

  // The function that holds the address, then those inlined into it there, outermost first.
  static bool find_scopes(Dwarf_Die& parent, Dwarf_Addr address, std::vector<Dwarf_Die>& scopes) {
    Dwarf_Die child;
    for (int missing = dwarf_child(&parent, &child); missing == 0;
         missing = dwarf_siblingof(&child, &child)) {
      const int tag = dwarf_tag(&child);
      const bool is_function = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;
      if ((is_function || tag == DW_TAG_lexical_block) && dwarf_haspc(&child, address) == 1) {
        if (is_function) scopes.push_back(child);
        find_scopes(child, address, scopes);
        return true;
      }
      // Lambdas and Fortran's inner procedures lie within others.
      if (scopes.empty() && dwarf_haschildren(&child) == 1 && find_scopes(child, address, scopes))
        return true;
    }
    return false;
  }

  CallStack look_up(Dwarf_Addr address) const {
    SourceFrame frame{"", "", 0, path_, address + 1, is_ours_};
    if (module_ != nullptr) frame.function = plain_name(dwfl_module_addrname(module_, address));
    // Inline functions lie outside the section.
    frame.is_ours |= address - own_code_.first < own_code_.second ||
                     (own_code_.second != 0 && frame.function.find("gnisim::") != std::string::npos);
    if (frame.is_ours) frame.function = documented_name(frame.function);
    Dwarf_Die* unit = frame.is_ours ? nullptr : unit_at(address);
    if (unit == nullptr) return {frame};
    const std::string symbol = frame.function;
    Dwarf_Attribute attribute;
    if (const char* folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute)))
      frame.folder = folder;
    const auto set_source = [&](const char* file, uint64_t line) {
      frame.file = file != nullptr ? file : "";
      frame.line = static_cast<uint32_t>(line);
    };
    if (Dwarf_Line* row = dwarf_getsrc_die(unit, address)) {
      int line = 0;
      dwarf_lineno(row, &line);
      set_source(dwarf_linesrc(row, nullptr, nullptr), static_cast<uint64_t>(line));
    }
    std::vector<Dwarf_Die> scopes;
    find_scopes(*unit, address, scopes);
    Dwarf_Files* files = nullptr;
    dwarf_getsrcfiles(unit, &files, nullptr);
    CallStack frames;
    for (; scopes.size() > 1; scopes.pop_back()) {
      frame.function = name_of(scopes.back());
      frames.push_back(frame);
      set_source(dwarf_filesrc(files, number_in(scopes.back(), DW_AT_call_file), nullptr, nullptr),
                 number_in(scopes.back(), DW_AT_call_line));
    }
    // Only the symbol of a C++ function is sure to have its namespaces.
    const bool is_qualified = symbol.find("::") != std::string::npos;
    frame.function = scopes.empty() || is_qualified ? symbol : name_of(scopes.front());
    frames.push_back(frame);
    return frames;
  }

  std::vector<CallSite>& calls_in_function_at(Dwarf_Addr address) {
    const auto [known, is_new] = calls_.try_emplace(address);
    std::vector<Dwarf_Die> scopes;
    if (Dwarf_Die* unit = is_new ? unit_at(address) : nullptr;
        unit != nullptr && find_scopes(*unit, address, scopes) && !scopes.empty())
      collect_calls(scopes.front(), known->second);
    return known->second;
  }

  const std::multimap<std::string, Dwarf_Addr>& functions() {
    for (int index = functions_.empty() ? dwfl_module_getsymtab(module_) - 1 : 0; index > 0; --index) {
      GElf_Sym symbol;
      GElf_Addr address = 0;
      const char* name =
          dwfl_module_getsym_info(module_, index, &symbol, &address, nullptr, nullptr, nullptr);
      if (name != nullptr && GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF)
        functions_.emplace(plain_name(name), address);
    }
    return functions_;
  }

  // Empty unless exactly one chain of tail calls leads from `from` to `reached`.
  CallStack follow_tail_calls(const std::string& from, const std::string& reached, int depth_left) {
    std::vector<CallStack> chains;
    for (auto [function, end] = functions().equal_range(from); depth_left != 0 && function != end;
         ++function) {
      for (CallSite& call : calls_in_function_at(function->second)) {
        if (!call.is_tail_call || !call.callee || call.returns_to == 0) continue;
        const std::string callee = name_of(*call.callee);
        const bool arrives = is_same_function(callee, reached);
        CallStack chain = arrives ? CallStack() : follow_tail_calls(callee, reached, depth_left - 1);
        if (!arrives && chain.empty()) continue;
        const CallStack& own = frames_at(call.returns_to);
        chain.insert(chain.end(), own.begin(), own.end());
        chains.push_back(std::move(chain));
      }
    }
    return chains.size() == 1 ? chains.front() : CallStack();
  }

  static constexpr Dwfl_Callbacks callbacks{dwfl_build_id_find_elf, find_debug_file,
                                            dwfl_offline_section_address, nullptr};

  std::string path_;
  bool is_ours_;
  // The start and the length of own_section.
  std::pair<Dwarf_Addr, uint64_t> own_code_;
  std::unique_ptr<Dwfl, decltype(&dwfl_end)> session_{dwfl_begin(&callbacks), dwfl_end};
  Dwfl_Module* module_ = nullptr;
  std::map<uint64_t, CallStack> frames_;
  std::map<Dwarf_Addr, std::vector<CallSite>> calls_;
  std::multimap<std::string, Dwarf_Addr> functions_;
};

Symbolizer::Symbolizer() = default;
Symbolizer::~Symbolizer() = default;

Symbolizer::File& Symbolizer::file(const std::string& path) {
  auto& known = files_[path];
  if (!known) known = std::make_unique<File>(path);
  return *known;
}

CallStack Symbolizer::resolve(std::span<const CodePlace> returns) {
  CallStack stack;
  for (const CodePlace& place : returns) {
    File& holder = file(place.module);
    const CallStack& frames = holder.frames_at(place.offset);
    if (frames.back().is_ours && !stack.empty() && stack.back().is_ours) stack.pop_back();
    if (!frames.back().is_ours && !stack.empty()) {
      const CallStack skipped = holder.frames_skipped(place.offset, stack.back().function);
      stack.insert(stack.end(), skipped.begin(), skipped.end());
    }
    stack.insert(stack.end(), frames.begin(), frames.end());
  }
  return stack;
}

}  // namespace gnisim::observe
