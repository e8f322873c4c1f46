#include "tools/gnisim/sdk/compiler.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/trim.hpp>

#include "tools/gnisim/programs.hpp"
#include "tools/gnisim/sdk/instrumentation.hpp"
#include "tools/gnisim/sdk/mpi.hpp"
#include "tools/gnisim/sdk/sdk.hpp"

namespace gnisim::command {
namespace {

struct Compiler {
  const char* variable;
  // The default is never "cc", which may well be this very driver.
  const char* usual;
};

constexpr std::array<Compiler, 3> compilers = {
    {{"GNISIM_CC", "gcc"}, {"GNISIM_CXX", "g++"}, {"GNISIM_FC", "gfortran"}}};
constexpr std::array<std::string_view, 6> stops_before_linking = {"-c", "-S",  "-E",
                                                                  "-M", "-MM", "-fsyntax-only"};
constexpr std::array<std::string_view, 7> chooses_position = {"-pie",     "--pie", "-static-pie", "-shared",
                                                              "--shared", "-r",    "-no-pie"};
constexpr std::array<std::string_view, 12> sdk_libraries = {"GPI2", "bgml",       "sma",       "dmapp",
                                                            "pmi",  "alpslli",    "alpsutil",  "udreg",
                                                            "rca",  "wlm_detect", "hugetlbfs", "ugni"};

constexpr const char* driver_help =
    R"(This driver adds the headers and libraries of gnisim and MPI to a compiler's command.
  -static           Link gnisim's static libraries, and no MPI. CRAYPE_LINK_TYPE=static implies it
  -dynamic          Link dynamically, whatever that variable says
  -fsanitize=rma    Let gnisim run --check see the program's own loads and stores
  -craype-verbose   Print the whole command
GNISIM_CC, GNISIM_CXX and GNISIM_FC name the compiler; GNISIM_MPI is openmpi, mpich or none. The compiler's own help:

)";

Words compiler_for(Language language) {
  const Compiler& compiler = compilers.at(static_cast<size_t>(language));
  const char* chosen = getenv(compiler.variable);
  Words words = split_at_blanks(chosen != nullptr ? chosen : "");
  if (words.empty()) words = {compiler.usual};
  const auto found = find_program(words[0]);
  if (!found)
    throw Failure(fmt::format("there is no compiler '{}'; install it, or name another in {}", words[0],
                              compiler.variable),
                  not_found_status);
  if (std::filesystem::equivalent(*found, "/proc/self/exe"))
    fail("{} names gnisim's own driver; name the real compiler, such as {}", compiler.variable,
         compiler.usual);
  return words;
}

bool does_link(const Words& words) {
  return std::ranges::find_first_of(words, stops_before_linking) == words.end();
}

bool asks_for_static(const Words& words) {
  return std::ranges::any_of(
      words, [](const std::string& word) { return word == "-static" || word == "-static-pie"; });
}

// A static program can preload no stand-ins. Stacks are taken by the table of frames, which it lacks unless
// asked.
Words static_flags(const Sdk& sdk, const Words& words) {
  constexpr std::string_view stand_ins = "gnisim_stand_ins.o";
  Words flags = {"@" + (sdk.lib / "gnisim_stand_ins.flags").string(),
                 "@" + (sdk.lib / "gnisim_node_names.flags").string(),
                 "-lstdc++",
                 "-Xlinker",
                 sdk.lib / "gnisim_node_names.a",
                 "-Wl,--eh-frame-hdr",
                 GNISIM_STATIC_FORK_FLAG};
  // CMake's targets name them too.
  if (std::ranges::none_of(words, [=](const std::string& word) { return word.ends_with(stand_ins); }))
    flags.insert(flags.begin(), {"-Xlinker", sdk.lib / stand_ins});
  return flags;
}

// CRAYPE_LINK_TYPE decides for an executable whose command does not.
bool is_static_by_default(const Words& words) {
  constexpr std::array<std::string_view, 7> decides = {"-dynamic", "-shared",     "--shared", "-r",
                                                       "-static",  "-static-pie", "-pie"};
  const char* setting = getenv("CRAYPE_LINK_TYPE");
  const std::string type =
      boost::to_lower_copy(boost::trim_copy(std::string(setting != nullptr ? setting : "")));
  if (!type.empty() && type != "static" && type != "dynamic")
    fail("CRAYPE_LINK_TYPE is '{}'; set it to static or dynamic", setting);
  return type == "static" && std::ranges::find_first_of(words, decides) == words.end();
}

}  // namespace

int compile(Language language, const Words& given) {
  const Instrumentation instrumentation(given);
  const Words& words = instrumentation.other_words();
  const Words compiler = compiler_for(language);
  Words command = compiler;
  const bool is_mpi_wrapper = std::filesystem::path(command[0]).filename().string().starts_with("mpi");
  const bool links = does_link(words);
  bool has_input = false;
  bool is_verbose = false;
  for (const std::string& word : words) {
    has_input |= !word.starts_with('-') || word == "-";
    // Cray's own options are handled here, since the real compiler does not know them.
    is_verbose |= word == "-craype-verbose";
    if (word != "-dynamic" && word != "-craype-verbose") command.push_back(word == "-V" ? "--version" : word);
  }
  if (words == Words{"--help"}) fmt::print("{}", driver_help);
  std::fflush(stdout);
  if (!has_input) become(command);

  const Sdk sdk = Sdk::find();
  if (links && is_static_by_default(words)) command.emplace_back("-static");
  // The system's MPIs come as shared libraries.
  const bool is_static = asks_for_static(command);
  const MpiFlags mpi = is_mpi_wrapper ? MpiFlags{} : mpi_flags(language);
  command.insert(command.end(), {"-D__CRAYXE", "-pthread", "-I" + sdk.include.string(),
                                 "-I" + (sdk.include / "gnisim").string()});
  command.insert(command.end(), mpi.compile.begin(), mpi.compile.end());
  const Words hooks = instrumentation.compile_flags(compiler, language == Language::fortran, sdk);
  command.insert(command.end(), hooks.begin(), hooks.end());
  if (links) {
    const Words runtime = instrumentation.link_flags(sdk, is_static);
    command.insert(command.end(), runtime.begin(), runtime.end());
    // Libraries that were built with a sanitizer need it in the program.
    if (std::string_view(GNISIM_SANITIZERS) != "none") command.emplace_back("-fsanitize=" GNISIM_SANITIZERS);
    // Programs are not position-independent, as on a Cray, so that a static address means the same in every
    // PE.
    if (std::find_first_of(command.begin(), command.end(), chooses_position.begin(),
                           chooses_position.end()) == command.end())
      command.emplace_back("-no-pie");
    command.insert(command.end(), {"-L" + sdk.lib.string(), "-Wl,--push-state,--as-needed"});
    if (!is_static) command.insert(command.end(), {"-Xlinker", "-rpath", "-Xlinker", sdk.lib});
    for (const std::string_view library : sdk_libraries) command.push_back("-l" + std::string(library));
    const Words more = is_static ? static_flags(sdk, words) : mpi.link;
    command.insert(command.end(), more.begin(), more.end());
    command.insert(command.end(), {"-lpthread", "-lm", "-Wl,--pop-state"});
  }
  if (is_verbose) fmt::print(stderr, "{}\n", fmt::join(command, " "));
  become(command);
}

int instrument(const Words& words) {
  const bool is_fortran = !words.empty() && words.front() == "--fortran";
  Words given(words.begin() + (is_fortran ? 1 : 0), words.end());
  if (given.empty()) fail("gnisim instrument needs a compiler and its arguments");
  given.emplace_back("-fsanitize=rma");
  const Instrumentation instrumentation(given);
  const Sdk sdk = Sdk::find();
  Words command = instrumentation.other_words();
  const Words more = does_link(command) ? instrumentation.link_flags(sdk, asks_for_static(command))
                                        : instrumentation.compile_flags({command.front()}, is_fortran, sdk);
  command.insert(command.end(), more.begin(), more.end());
  become(command);
}

}  // namespace gnisim::command
