// The start and the end of SHMEM, and what a program can ask about its job.
#pragma once

namespace gnisim::shmem {

// With `may_repeat`, SHMEM may run already.
void initialize(const char* call, bool may_repeat = false);
void finalize(const char* call);

int own_pe(const char* call);
int pe_count(const char* call);

}  // namespace gnisim::shmem
