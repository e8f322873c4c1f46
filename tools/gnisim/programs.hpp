// Finding and starting other programs.
#pragma once

#include <optional>

#include "tools/gnisim/failure.hpp"

namespace gnisim::command {

// As a shell would find it.
std::optional<std::string> find_program(const std::string& name);
// Throws a Failure with the shell's status if the program is missing, or cannot be run.
void require_program(const std::string& name);

// Returns only by ending the process, with a message and the shell's status.
[[noreturn]] void become(const Words& words);

// The start of a command line of gdb that passes gnisim's own signal over in silence.
Words gdb_command();
Words under_gdb(const Words& words);

// What it writes to standard output; nothing if it fails.
std::string output_of(const Words& words);

Words split_at_blanks(const std::string& text);

}  // namespace gnisim::command
