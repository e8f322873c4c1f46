#include "contexts.hpp"

#include "handles.hpp"

namespace gnisim::shmem {
namespace {

// It has no destructor, since the program's exit handlers may still make calls.
Handles<shmem_ctx_t, Context>* contexts = nullptr;

std::vector<shmem_ctx_t> all_contexts() {
  return contexts->select([](const Context& /*context*/) { return true; });
}

}  // namespace

const Context& find_context(const char* call, shmem_ctx_t ctx) {
  require_running(call);
  if (ctx == SHMEM_CTX_INVALID) end_job(call, "ctx is SHMEM_CTX_INVALID");
  const Context* context = contexts->find(ctx);
  if (context == nullptr)
    end_job(call, "ctx (%p) has been destroyed, or is no context", static_cast<void*>(ctx));
  return *context;
}

void end_job_for_pe(const char* call, const Context& context, int pe) {
  require_running(call);
  end_job(call, "pe is %d, but the %s has the PEs 0 to %d", pe,
          context.team == SHMEM_TEAM_WORLD ? "job" : "context's team", context.members.count - 1);
}

void fence(const Call& call) {
  require_running(call.name);
  if (call.ctx == SHMEM_CTX_INVALID) return;
  const Context& context = context_of(call);
  require_success(call.name, dmappx_stream_fence(call.name, context.stream));
  if (job.is_checking) gnisim_fence(context.name());
}

void quiet(const Call& call) {
  require_running(call.name);
  if (call.ctx == SHMEM_CTX_INVALID) return;
  const Context& context = context_of(call);
  require_success(call.name, dmappx_stream_wait(call.name, context.stream));
  if (job.is_checking) gnisim_complete(context.name(), -1, 1);
}

void open_contexts(const char* call, const Group& world) {
  contexts = new Handles<shmem_ctx_t, Context>;
  default_context = *contexts->find(create_context(call, SHMEM_TEAM_WORLD, world, 0));
}

shmem_ctx_t create_context(const char* call, shmem_team_t team, const Group& members, long options) {
  Context made{nullptr, members, nullptr, team, (options & SHMEM_CTX_PRIVATE) != 0};
  require_success(call, dmappx_stream_create(0, end_job_for_failure, &made.stream));
  shmem_ctx_t ctx = contexts->add(made);
  if (ctx == SHMEM_CTX_INVALID) {
    dmappx_stream_destroy(call, made.stream);
  } else {
    contexts->find(ctx)->handle = ctx;
  }
  return ctx;
}

void destroy_context(const char* call, shmem_ctx_t ctx) {
  quiet({call, ctx});
  require_success(call, dmappx_stream_destroy(call, find_context(call, ctx).stream));
  contexts->remove(ctx);
}

void destroy_contexts_of(const char* call, shmem_team_t team) {
  for (shmem_ctx_t ctx : contexts->select([=](const Context& context) { return context.team == team; })) {
    if (find_context(call, ctx).is_private)
      end_job(call, "team still has a context with SHMEM_CTX_PRIVATE; have its thread destroy that first");
    destroy_context(call, ctx);
  }
}

void quiet_all_contexts(const char* call) {
  for (shmem_ctx_t ctx : all_contexts()) quiet({call, ctx});
}

void close_contexts(const char* call) {
  for (shmem_ctx_t ctx : all_contexts()) destroy_context(call, ctx);
  default_context = {};
  delete std::exchange(contexts, nullptr);
}

}  // namespace gnisim::shmem

using namespace gnisim::shmem;

GNISIM_ROUTINE(void, shmem_fence, ()) { fence({GNISIM_CALL}); }
GNISIM_ROUTINE(void, shmem_quiet, ()) { quiet({GNISIM_CALL}); }
GNISIM_ROUTINE(void, shmem_ctx_fence, (shmem_ctx_t ctx)) { fence({GNISIM_CALL, ctx}); }
GNISIM_ROUTINE(void, shmem_ctx_quiet, (shmem_ctx_t ctx)) { quiet({GNISIM_CALL, ctx}); }

GNISIM_ROUTINE(int, shmem_ctx_get_team, (shmem_ctx_t ctx, shmem_team_t* team)) {
  require_pointer(GNISIM_CALL, "team", team);
  *team = ctx == SHMEM_CTX_INVALID ? SHMEM_TEAM_INVALID : find_context(GNISIM_CALL, ctx).team;
  return ctx == SHMEM_CTX_INVALID ? -1 : 0;
}

GNISIM_ROUTINE(void, shmem_ctx_destroy, (shmem_ctx_t ctx)) {
  if (ctx == SHMEM_CTX_DEFAULT) end_job(GNISIM_CALL, "ctx is SHMEM_CTX_DEFAULT, which cannot be destroyed");
  if (ctx != SHMEM_CTX_INVALID) destroy_context(GNISIM_CALL, ctx);
}
