// Contexts, each of which is a stream of DMAPP, and what orders and completes their transfers.
#pragma once

#include "group.hpp"

namespace gnisim::shmem {

struct Context {
  // The checker's number for it.
  uint64_t name() const { return address_of(handle); }

  dmappx_stream_t stream = nullptr;
  // Its team's. A call on the context counts PEs within these.
  Group members;
  shmem_ctx_t handle = nullptr;
  shmem_team_t team = nullptr;
  bool is_private = false;
};

// It has no members unless SHMEM runs.
[[gnu::visibility("hidden")]] inline constinit Context default_context;

// A call of the program on a context, with elements of that many bytes.
struct Call {
  const char* name;
  shmem_ctx_t ctx = SHMEM_CTX_DEFAULT;
  size_t element = 1;
};

const Context& find_context(const char* call, shmem_ctx_t ctx);
[[noreturn, gnu::cold]] void end_job_for_pe(const char* call, const Context& context, int pe);

inline const Context& context_of(const Call& call) {
  return call.ctx == SHMEM_CTX_DEFAULT ? default_context : find_context(call.name, call.ctx);
}

// Gives the job's number for a PE of the context.
inline int target_of(const Call& call, const Context& context, int pe) {
  if (static_cast<unsigned>(pe) >= static_cast<unsigned>(context.members.count)) [[unlikely]]
    end_job_for_pe(call.name, context, pe);
  return context.members.pe_of(pe);
}

// Runs a transfer of DMAPP, and has the checker hold it to SHMEM's model. `flags` are gnisim_call_begin's.
template <class Post>
[[gnu::always_inline]] inline void post_on(const Call& call, const Context& context, uint32_t flags,
                                           Post post) {
  if (job.is_checking) [[unlikely]]
    gnisim_call_begin(nullptr, context.name(), flags);
  require_success(call.name, post());
  if (job.is_checking) [[unlikely]]
    gnisim_call_end();
}

void fence(const Call& call);
void quiet(const Call& call);

void open_contexts(const char* call, const Group& world);
// Gives SHMEM_CTX_INVALID if there is no room.
shmem_ctx_t create_context(const char* call, shmem_team_t team, const Group& members, long options);
void destroy_context(const char* call, shmem_ctx_t ctx);
void destroy_contexts_of(const char* call, shmem_team_t team);
void quiet_all_contexts(const char* call);
void close_contexts(const char* call);

}  // namespace gnisim::shmem
