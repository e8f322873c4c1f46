#include "tools/gnisim/sdk/mpi.hpp"

#include <algorithm>
#include <array>
#include <filesystem>

#include "nic_sim/faults/values.hpp"
#include "tools/gnisim/programs.hpp"

namespace gnisim::command {
namespace {

// Debian installs each MPI's programs under a name with one of these.
std::string suffix_of(MpiKind kind) { return kind == MpiKind::mpich ? ".mpich" : ".openmpi"; }

}  // namespace

MpiFlags mpi_flags(Language language) {
  constexpr std::array<const char*, 3> wrappers = {"mpicc", "mpicxx", "mpifort"};
  std::string wrapper = wrappers.at(static_cast<size_t>(language));
  if (const char* choice = getenv("GNISIM_MPI"); choice != nullptr && *choice != '\0') {
    const MpiKind kind = parse_mpi_kind(choice);
    if (kind == MpiKind::none) return {};
    wrapper += suffix_of(kind);
    if (!find_program(wrapper))
      fail("GNISIM_MPI is {}, but there is no {}; install it, or unset GNISIM_MPI", choice, wrapper);
  }
  MpiFlags flags;
  if (!find_program(wrapper)) return flags;
  for (const std::string& word : split_at_blanks(output_of({wrapper, "-show"}))) {
    if (word.starts_with("-I") || word.starts_with("-fallow-") || word == "-pthread")
      flags.compile.push_back(word);
    if (word.starts_with("-L") || word.starts_with("-l") || word.starts_with("-Wl,"))
      flags.link.push_back(word);
  }
  return flags;
}

MpiLibrary mpi_used_by(const Words& command) {
  for (const std::filesystem::path& library : libraries_used_by(command)) {
    const std::string name = library.filename();
    if (name.starts_with("libmpich.so") || name.starts_with("libmpi.so.12")) return {MpiKind::mpich, library};
    if (name.starts_with("libmpi.so")) return {MpiKind::openmpi, library};
  }
  return {};
}

bool is_built_for_cray(const MpiLibrary& library) {
  const std::filesystem::path path = library.path;
  const auto is_of_alps = [](const std::filesystem::path& needed) {
    return needed.filename().string().starts_with("libalpslli.");
  };
  // Its components are files of their own, or a part of the library.
  return library.kind == MpiKind::openmpi && !path.empty() &&
         (exists(path.parent_path() / "openmpi/mca_pmix_cray.so") ||
          std::ranges::any_of(libraries_of(path), is_of_alps));
}

Words mpi_launcher(const MpiLibrary& library, bool tag_output) {
  std::optional<std::string> launcher;
  // An MPI outside the system's folders has its launcher beside it.
  if (const auto prefix = std::filesystem::path(library.path).parent_path().parent_path();
      !library.path.empty() && prefix != "/usr" && prefix != "/") {
    launcher = find_program(prefix / "bin" / "mpiexec");
  }
  if (!launcher) launcher = find_program("mpiexec" + suffix_of(library.kind));
  if (!launcher) launcher = find_program("mpiexec");
  if (!launcher) fail("the program uses MPI, but there is no mpiexec on the path; install its launcher");
  Words words = {*launcher};
  if (library.kind == MpiKind::openmpi) words.insert(words.end(), {"--bind-to", "none"});
  if (library.kind == MpiKind::mpich) words.insert(words.end(), {"-launcher", "fork"});
  if (tag_output) words.emplace_back(library.kind == MpiKind::mpich ? "-prepend-rank" : "--tag-output");
  return words;
}

protocol::Variables mpi_permissions() {
  return {{"OMPI_ALLOW_RUN_AS_ROOT", "1"},
          {"OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"},
          {"PRTE_ALLOW_RUN_AS_ROOT", "1"},
          {"PRTE_ALLOW_RUN_AS_ROOT_CONFIRM", "1"},
          {"OMPI_MCA_rmaps_base_oversubscribe", "1"},
          {"PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe"}};
}

}  // namespace gnisim::command
