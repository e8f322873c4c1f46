// The executable and the shared libraries of this process.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace gnisim {

// A place in the code that means the same in every process.
struct CodePlace {
  // Empty for code that no file holds.
  std::string module;
  // The address as the file has it.
  uint64_t offset = 0;
};

CodePlace locate_code(const void* address);

// Whether this process has an MPI library loaded.
bool has_mpi();
bool awaits_mpi_init();
bool is_mpi_running();

// Whether the file is one of gnisim's libraries.
bool is_own_library(std::string_view path);
// Where a program that is linked statically has their code.
inline constexpr std::string_view own_section = "gnisim_text";
bool is_own_code(const void* address);
// Whether it is code of ours in a static program.
bool is_linked_in(const void* address);
// A symbol of ours without the marks of profiling names and of Fortran's.
std::string documented_name(std::string symbol);
// Whether that name is of a library that is built on uGNI.
bool is_of_runtime(std::string_view call);
// The function of ours that the program has called on the way here. Empty in a static program.
std::string outermost_own_call();

}  // namespace gnisim
