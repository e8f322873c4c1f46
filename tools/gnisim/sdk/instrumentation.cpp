#include "tools/gnisim/sdk/instrumentation.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <boost/interprocess/file_mapping.hpp>
#include <boost/interprocess/mapped_region.hpp>
#include <cstring>
#include <fstream>

#include "nic_sim/faults/values.hpp"
#include "nic_sim/host/modules.hpp"
#include "tools/gnisim/programs.hpp"

namespace gnisim::command {
namespace {

// The compiler would expand small calls of these in place, where no hook sees them.
constexpr std::array copying_functions = {"memcpy",  "memmove", "mempcpy", "memset",  "memcmp",
                                          "bcmp",    "bcopy",   "bzero",   "strcpy",  "stpcpy",
                                          "strncpy", "strcat",  "strcmp",  "strncmp", "strlen"};

constexpr const char* wrapping = "-Wl"
#include "rma_wrapped.inc"
    ;

struct Inputs {
  bool has_hooks = false;
  bool has_plain_code = false;
};

void add_object(Inputs& inputs, const std::filesystem::path& path) {
  namespace ipc = boost::interprocess;
  if (std::error_code ignored; !is_regular_file(path, ignored) || file_size(path, ignored) == 0) return;
  if (is_own_library(path.string()) || !std::ifstream(path)) return;
  const ipc::mapped_region bytes(ipc::file_mapping(path.c_str(), ipc::read_only), ipc::read_only);
  // Each instrumented object calls this.
  constexpr std::string_view mark = "__tsan_init";
  const bool has_mark = memmem(bytes.get_address(), bytes.get_size(), mark.data(), mark.size()) != nullptr;
  (has_mark ? inputs.has_hooks : inputs.has_plain_code) = true;
}

// The system's libraries are left out, since they poll no memory of the program.
Inputs survey_inputs(const Words& words) {
  Inputs inputs;
  Words folders;
  Words libraries;
  for (size_t index = 0; index < words.size(); ++index) {
    const std::string& word = words[index];
    const auto value = [&] {
      return word.size() == 2 && index + 1 < words.size() ? words[++index] : word.substr(2);
    };
    if (word == "-o") {
      ++index;
    } else if (word.starts_with("-L") || word.starts_with("-l")) {
      (word[1] == 'L' ? folders : libraries).push_back(value());
    } else if (word.starts_with('@')) {
      std::ifstream file(word.substr(1));
      const Inputs listed = survey_inputs({std::istream_iterator<std::string>(file), {}});
      inputs = {inputs.has_hooks || listed.has_hooks, inputs.has_plain_code || listed.has_plain_code};
    } else if (!word.starts_with("/usr/lib") &&
               (word.ends_with(".o") || word.ends_with(".a") || word.ends_with(".so") ||
                word.find(".so.") != std::string::npos)) {
      add_object(inputs, word);
    }
  }
  std::erase_if(folders, [](const std::string& folder) { return folder.starts_with("/usr/lib"); });
  for (const std::string& library : libraries) {
    for (const std::string& folder : folders) {
      for (const char* ending : {".so", ".a"})
        add_object(inputs, fmt::format("{}/lib{}{}", folder, library, ending));
    }
  }
  return inputs;
}

}  // namespace

Instrumentation::Instrumentation(const Words& words) {
  for (const std::string& word : words) {
    const bool is_on = word.starts_with("-fsanitize=");
    if (!is_on && !word.starts_with("-fno-sanitize=")) {
      other_words_.push_back(word);
      continue;
    }
    const size_t list = word.find('=') + 1;
    std::vector<std::string_view> names = faults::split(std::string_view(word).substr(list), ',');
    for (const std::string_view name : names) {
      if (name == "rma" || (name == "all" && !is_on)) is_asked_for_ = is_on;
      if (name == "thread" || name == "address" || name == "memory") rival_ = is_on ? name : "";
    }
    std::erase(names, "rma");
    if (!names.empty())
      other_words_.push_back(fmt::format("{}{}", word.substr(0, list), fmt::join(names, ",")));
  }
  if (is_asked_for_ && !rival_.empty())
    fail("-fsanitize=rma cannot go with -fsanitize={}; make a build for each", rival_);
}

Words Instrumentation::compile_flags(const Words& compiler, bool is_fortran, const Sdk& sdk) const {
  if (!is_asked_for_) return {};
  Words ask = compiler;
  ask.emplace_back("--version");
  const bool is_clang = output_of(ask).find("clang") != std::string::npos;
  // Link-time optimisation would put the hooks off until a link that may not ask for them. A tail call would
  // leave its function out of a stack, and merged code would give one line for two.
  Words flags = {"-fno-lto", "-fno-optimize-sibling-calls"};
  if (is_clang) {
    // The driver must not hear of the sanitizer, or it would link its runtime. Wide vectors get no hooks.
    flags.insert(flags.end(), {"-Qunused-arguments", "-Xclang", "-fsanitize=thread", "-fno-vectorize",
                               "-fno-slp-vectorize", "-mllvm", "-tsan-distinguish-volatile", "-mllvm",
                               "-tsan-instrument-read-before-write"});
  } else {
    flags.insert(flags.end(),
                 {"-specs=" + (sdk.lib / "gnisim_rma.specs").string(), "-U__SANITIZE_THREAD__",
                  "-fno-tree-loop-distribute-patterns", "-fno-crossjumping", "-fno-tree-tail-merge"});
  }
  if (is_fortran) return flags;
  flags.emplace_back("-U_FORTIFY_SOURCE");
  for (const char* function : copying_functions) flags.push_back(fmt::format("-fno-builtin-{}", function));
  return flags;
}

Words Instrumentation::link_flags(const Sdk& sdk, bool is_static) const {
  const auto has = [this](const char* word) {
    return std::count(other_words_.begin(), other_words_.end(), word) != 0;
  };
  if (rival_ == "thread" || has("-ltsan") || has("-r")) return {};
  const Inputs inputs = survey_inputs(other_words_);
  if (!is_asked_for_ && !inputs.has_hooks) return {};
  if (is_static) fail("a program with -fsanitize=rma cannot be static; give -dynamic, and not -static");
  // The whole process must find these in the executable, although no object of the program may call them.
  Words flags = {wrapping, "-Wl,-u,gnisim_rma_join,-u,pthread_create,-u,gnisim_rma_fork,-u,__wrap_memcpy",
                 "-Wl,-u,__tsan_atomic8_load,-u,__wrap_sigaction"};
  for (const char* names : {"gnisim_rma_*", "__tsan_*", "__wrap_*", "ompt_start_tool"})
    flags.push_back(fmt::format("-Wl,--export-dynamic-symbol={}", names));
  if (inputs.has_plain_code) flags.emplace_back("-Wl,-u,gnisim_rma_has_plain_code");
  // An -x of the user's would take the archive for source.
  flags.insert(flags.end(), {"-Xlinker", (sdk.lib / "libgnisim_rma.a").string()});
  return flags;
}

}  // namespace gnisim::command
