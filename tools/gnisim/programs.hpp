// Finding and starting other programs.
#pragma once

#include <optional>

#include "tools/gnisim/failure.hpp"

namespace gnisim::command {

// Finds a program as a shell would.
std::optional<std::string> find_program(const std::string& name);
// Throws a Failure with the shell's status if the program is missing, or cannot be run.
void require_program(const std::string& name);

// Replaces this process with the program. If that fails, it exits with a message and the shell's status.
[[noreturn]] void become(const Words& words);

// The start of a command line of gdb that passes gnisim's own signal over in silence.
Words gdb_command();
Words under_gdb(const Words& words);

// Runs a command and gives its standard output, or nothing if it fails.
std::string output_of(const Words& words);

Words split_at_blanks(const std::string& text);

}  // namespace gnisim::command
