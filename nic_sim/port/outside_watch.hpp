// Notices when a process of one thread consults the world outside its memory: by a system call, or by reading
// the processor's counter. Either traps once, and then goes on as if nothing had happened.
#pragma once

namespace gnisim::port {

// False where that cannot be done: on arm64, before Linux 5.11, under a debugger or Valgrind, or if the
// program has its own use for SIGSYS.
bool start_outside_watch();
bool is_outside_watched();
// Our own system calls are made while the watch is paused, as it is at first.
void pause_outside_watch();
void resume_outside_watch();
// Pauses it for as long as this object lives. These do not nest.
struct OwnSystemCalls {
  OwnSystemCalls() {
    if (is_outside_watched()) pause_outside_watch();
  }
  OwnSystemCalls(const OwnSystemCalls&) = delete;
  ~OwnSystemCalls() { resume_outside_watch(); }
};
// Gives whether anything was noticed.
bool end_outside_watch();

}  // namespace gnisim::port
