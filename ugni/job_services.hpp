// What the companion libraries under cray/ need of the process's one port, which lives in libugni. Exported,
// but not installed: it changes with them.
#pragma once

#include <cstddef>
#include <cstdint>

extern "C" {

struct gnisim_job {
  uint32_t id;
  int pe;
  int pes;
  int first_pe_here;
  int pes_here;
  int commands;
  // The arrays that these point at last as long as the process.
  const int* node_of_pe;
  const int* command_sizes;
  uint32_t credential_set;
  bool on_aries;
  // The shape of the network is counted in routers.
  uint32_t shape[3];
  // This is true if gnisim started the PEs itself, and not through another launcher.
  bool is_own;
};

// Each function that returns bool has told the user why when it gives false.
// `job` may be null.
bool gnisim_job_join(gnisim_job* job);
bool gnisim_job_note_pmi(bool open);
// After this call, another process of this PE may count in its barriers.
void gnisim_job_leave_barriers();
// Waits for all PEs. If one of them has ended, the message names `call`.
bool gnisim_job_barrier(const char* call);
// `all` gets the contributions in the order of the PEs; they must add up to `all_bytes`.
bool gnisim_job_gather(const char* call, bool node_only, const void* own, size_t own_bytes, void* all,
                       size_t all_bytes);
bool gnisim_job_put_value(const char* key, const char* value);
// Copies as much as fits, with a final NUL. Returns the value's length, or -1 if there is no such key.
long gnisim_job_get_value(const char* key, char* value, size_t capacity);
// Watches a range for a cache of registrations. From now on its unmapping is recorded, where the system lets
// gnisim notice it.
void gnisim_job_watch_memory(uint64_t start, uint64_t length);

// A cursor says which unmappings a cache has been told of. It is all zero at first.
struct gnisim_unmap_cursor {
  uint32_t news;
  uint64_t count;
};
// Calls `forget` with what has been unmapped since the last call.
void gnisim_job_take_unmappings(gnisim_unmap_cursor* cursor,
                                void (*forget)(void*, uint64_t start, uint64_t length), void* context);

[[noreturn]] void gnisim_job_abort(int code, const char* message);
}
