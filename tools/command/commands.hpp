// Each takes the words after its name, and returns the exit status.
#pragma once

#include "tools/command/failure.hpp"

namespace gnisim::command {

enum class Language { c, cxx, fortran };

int compile(Language language, const Words& words);
int run(const Words& words);
int aprun(const Words& words);
int print_login_environment(const Words& words);
int stand(const Words& words);
int status(const Words& words);
int fault(const Words& words);
int print_model(const Words& words);
int explore(const Words& words);
int top(const Words& words);
int attach(const Words& words);
int report(const Words& words);
int doctor(const Words& words);
int stop(const Words& words);
// For the library of a program that no `gnisim run` started.
int adopt(const Words& words);

}  // namespace gnisim::command
