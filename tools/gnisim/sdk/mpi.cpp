#include "tools/gnisim/sdk/mpi.hpp"

#include <elf.h>
#include <fcntl.h>
#include <link.h>

#include <array>
#include <cstring>
#include <filesystem>

#include "nic_sim/faults/values.hpp"
#include "nic_sim/host/unique_fd.hpp"
#include "tools/gnisim/programs.hpp"

namespace gnisim::command {
namespace {

// Debian installs each MPI's programs under a name with one of these.
std::string suffix_of(MpiKind kind) { return kind == MpiKind::mpich ? ".mpich" : ".openmpi"; }

// Gives the path of a dynamically linked program's loader, and nothing for any other file.
std::string loader_of(const std::string& path) {
  const UniqueFd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  const auto read_at = [&](void* into, size_t bytes, uint64_t offset) {
    return pread(file.get(), into, bytes, static_cast<off_t>(offset)) == static_cast<ssize_t>(bytes);
  };
  ElfW(Ehdr) header{};
  if (!read_at(&header, sizeof header, 0) || std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) return "";
  ElfW(Phdr) segment{};
  for (size_t index = 0;
       index < header.e_phnum && read_at(&segment, sizeof segment, header.e_phoff + index * sizeof segment);
       ++index) {
    std::array<char, 256> loader{};
    if (segment.p_type == PT_INTERP && segment.p_filesz < loader.size() &&
        read_at(loader.data(), segment.p_filesz, segment.p_offset))
      return loader.data();
  }
  return "";
}

MpiLibrary mpi_linked_into(const std::string& program) {
  if (loader_of(program).empty()) return {};
  // Our own loader lists the libraries, because a word may name a file that was never meant to be run.
  for (const std::string& word : split_at_blanks(
           output_of({loader_of("/proc/self/exe"), "--list", std::filesystem::canonical(program)}))) {
    const std::string name = std::filesystem::path(word).filename();
    if (!word.starts_with('/')) continue;
    if (name.starts_with("libmpich.so") || name.starts_with("libmpi.so.12")) return {MpiKind::mpich, word};
    if (name.starts_with("libmpi.so")) return {MpiKind::openmpi, word};
  }
  return {};
}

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

bool is_launcher(const std::string& word) {
  const std::string name = std::filesystem::path(word).filename();
  return name.starts_with("mpirun") || name.starts_with("mpiexec") || name == "srun" || name == "prterun" ||
         name == "orterun";
}

MpiLibrary mpi_used_by(const Words& command) {
  for (const std::string& word : command) {
    // A launcher that the user gave does its own launching.
    if (is_launcher(word)) break;
    const auto program = find_program(word);
    if (MpiLibrary library = program ? mpi_linked_into(*program) : MpiLibrary{};
        library.kind != MpiKind::none)
      return library;
  }
  return {};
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
