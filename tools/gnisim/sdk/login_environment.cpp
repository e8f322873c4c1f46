#include "tools/gnisim/sdk/login_environment.hpp"

#include "tools/gnisim/sdk/mpi.hpp"
#include "tools/gnisim/sdk/sdk.hpp"

namespace gnisim::command {
namespace {

std::string shell_quoted(const std::string& text) {
  std::string quoted = "'";
  for (const char letter : text) quoted += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
  return quoted + "'";
}

}  // namespace

int print_login_environment(const Words& words) {
  if (!words.empty()) {
    fmt::print(words[0] == "--help" ? stdout : stderr,
               "gnisim env takes no arguments. Use it as:  eval \"$(gnisim env)\"\n");
    return words[0] == "--help" ? 0 : own_error_status;
  }
  const Sdk sdk = Sdk::find();
  const std::string lib = sdk.lib;
  const std::string module = "craype-hugepages8M";
  // A real module command wants a file for each loaded module.
  const protocol::Variables lists = {{"PATH", lib + "/gnisim/bin:" + sdk.bin.string()},
                                     {"PKG_CONFIG_PATH", lib + "/pkgconfig"},
                                     {"CMAKE_PREFIX_PATH", lib + "/cmake"},
                                     {"CPATH", sdk.include},
                                     {"LIBRARY_PATH", lib},
                                     {"LD_LIBRARY_PATH", lib},
                                     {"LOADEDMODULES", module},
                                     {"_LMFILES_", lib + "/gnisim/modulefiles/" + module}};
  for (const auto& [name, front] : lists)
    fmt::print("export {0}={1}\"${{{0}:+:${0}}}\"\n", name, shell_quoted(front));
  fmt::print("export CRAYPE_LINK_TYPE=\"${{CRAYPE_LINK_TYPE:-dynamic}}\"\n");
  protocol::Variables settings = {
      {"PMI_HOME", sdk.include.parent_path()},
      {"CRAYPE_NETWORK_TARGET",
       std::string(name_of(options_from_environment().job.chip.value_or(Chip::aries)))}};
  for (const std::string part : {"GNI_HEADERS", "UGNI", "DMAPP", "SHMEM", "PMI", "UDREG", "RCA", "ALPS"}) {
    settings.emplace_back("CRAY_" + part + "_INCLUDE_OPTS", "-I" + sdk.include.string());
    if (part != "GNI_HEADERS") settings.emplace_back("CRAY_" + part + "_POST_LINK_OPTS", "-L" + lib);
  }
  for (const auto& variables : {settings, mpi_permissions()}) {
    for (const auto& [name, value] : variables) fmt::print("export {}={}\n", name, shell_quoted(value));
  }
  return 0;
}

}  // namespace gnisim::command
