#include "teams.hpp"

#include <algorithm>
#include <span>

#include "contexts.hpp"
#include "handles.hpp"

namespace gnisim::shmem {
namespace {

struct Team {
  Group members;
  int num_contexts = 0;
  // Its members count alike, which names the new teams.
  uint64_t splits = 0;
};

// One of the teams that a split makes. It counts in members of the parent.
struct NewTeam {
  bool fits_in(const Group& parent) const {
    const int64_t last = start + int64_t{stride} * (int64_t{size} - 1);
    return size >= 1 && (stride != 0 || size == 1) && std::min<int64_t>(start, last) >= 0 &&
           std::max<int64_t>(start, last) < parent.count;
  }
  bool has_valid_config() const {
    return mask == 0 || (mask == SHMEM_TEAM_NUM_CONTEXTS && config->num_contexts >= 0);
  }

  int start;
  int stride;
  int size;
  const shmem_team_config_t* config;
  long mask;
  shmem_team_t* handle;
};

// It has no destructor, since the program's exit handlers may still make calls.
Handles<shmem_team_t, Team>* teams = nullptr;

// Null for SHMEM_TEAM_INVALID.
Team* find_team(const char* call, shmem_team_t handle) {
  require_running(call);
  Team* team = teams->find(handle);
  if (team == nullptr && handle != SHMEM_TEAM_INVALID)
    end_job(call, "the team %p has been destroyed, or is no team", static_cast<void*>(handle));
  return team;
}

// False if the caller is a member, and has no room.
bool make_team(Team& parent, const NewTeam& made) {
  const Group& outer = parent.members;
  Group members{outer.pe_of(made.start), made.size > 1 ? outer.stride * made.stride : 1, made.size};
  members.name = gnisim_sync_object("shmem team", outer.name, ++parent.splits << 32 | members.first);
  if (members.own_member() < 0) return true;
  *made.handle = teams->add({members, made.mask != 0 ? made.config->num_contexts : 0});
  return *made.handle != SHMEM_TEAM_INVALID;
}

int split(const char* call, Team* parent, std::initializer_list<Collective::Argument> arguments,
          std::span<const NewTeam> made) {
  for (const NewTeam& team : made) {
    require_pointer(call, "the new team's address", team.handle);
    if ((team.mask & SHMEM_TEAM_NUM_CONTEXTS) != 0) require_pointer(call, "config", team.config);
    *team.handle = SHMEM_TEAM_INVALID;
  }
  if (parent == nullptr) return -1;
  Collective collective({call, parent->members}, arguments);
  const uint64_t splits = parent->splits;
  const bool is_made =
      gnisim_refusal(call, -1, 0) == 0 && std::all_of(made.begin(), made.end(), [&](const NewTeam& team) {
        return team.fits_in(parent->members) && team.has_valid_config() && make_team(*parent, team);
      });
  if (collective.enter(is_made ? 0 : 1).max == 0) return 0;
  parent->splits = splits;
  for (const NewTeam& team : made) {
    if (*team.handle != SHMEM_TEAM_INVALID) teams->remove(std::exchange(*team.handle, SHMEM_TEAM_INVALID));
  }
  return -1;
}

int create_team_context(const char* call, shmem_team_t handle, long options, shmem_ctx_t* ctx) {
  const Team* team = find_team(call, handle);
  require_pointer(call, "ctx", ctx);
  const bool is_refused = team == nullptr || gnisim_refusal(call, -1, 0) != 0;
  *ctx = is_refused ? SHMEM_CTX_INVALID : create_context(call, handle, team->members, options);
  return *ctx == SHMEM_CTX_INVALID ? -1 : 0;
}

}  // namespace

GroupCall in_team(const char* name, shmem_team_t team, size_t element) {
  const Team* found = find_team(name, team);
  if (found == nullptr) end_job(name, "team is SHMEM_TEAM_INVALID; only its members may make this call");
  return {name, found->members, element};
}

void open_teams() {
  teams = new Handles<shmem_team_t, Team>;
  teams->add({world()});
  // Every byte for another PE crosses the NIC, so a PE shares memory with itself alone.
  teams->add({{job.pe, 1, 1, gnisim_sync_object("shmem shared", job.pe, 0)}});
}

void close_teams() { delete std::exchange(teams, nullptr); }

}  // namespace gnisim::shmem

using namespace gnisim::shmem;

GNISIM_ROUTINE(int, shmem_team_my_pe, (shmem_team_t team)) {
  const Team* found = find_team(GNISIM_CALL, team);
  return found != nullptr ? found->members.own_member() : -1;
}

GNISIM_ROUTINE(int, shmem_team_n_pes, (shmem_team_t team)) {
  const Team* found = find_team(GNISIM_CALL, team);
  return found != nullptr ? found->members.count : -1;
}

GNISIM_ROUTINE(int, shmem_team_get_config,
               (shmem_team_t team, long config_mask, shmem_team_config_t* config)) {
  const Team* found = find_team(GNISIM_CALL, team);
  if (found == nullptr || (config_mask & ~SHMEM_TEAM_NUM_CONTEXTS) != 0) return -1;
  if (config_mask == 0) return 0;
  require_pointer(GNISIM_CALL, "config", config);
  config->num_contexts = found->num_contexts;
  return 0;
}

GNISIM_ROUTINE(int, shmem_team_translate_pe, (shmem_team_t src_team, int src_pe, shmem_team_t dest_team)) {
  const Team* from = find_team(GNISIM_CALL, src_team);
  const Team* to = find_team(GNISIM_CALL, dest_team);
  if (from == nullptr || to == nullptr || src_pe < 0 || src_pe >= from->members.count) return -1;
  return to->members.member_of(from->members.pe_of(src_pe));
}

GNISIM_ROUTINE(void*, shmem_team_ptr, (shmem_team_t team, const void* dest, int pe)) {
  const Team* found = find_team(GNISIM_CALL, team);
  return found != nullptr && pe == found->members.own_member() ? pshmem_ptr(dest, job.pe) : nullptr;
}

GNISIM_ROUTINE(int, shmem_team_split_strided,
               (shmem_team_t parent_team, int start, int stride, int count, SHMEM_NEW_TEAM_(new))) {
  using Argument = Collective::Argument;
  const std::array made = {NewTeam{start, stride, count, new_config, new_mask, new_team}};
  return split(
      GNISIM_CALL, find_team(GNISIM_CALL, parent_team),
      {Argument::number("start", start), Argument::number("stride", stride), Argument::number("size", count)},
      made);
}

GNISIM_ROUTINE(int, shmem_team_split_2d,
               (shmem_team_t parent_team, int xrange, SHMEM_NEW_TEAM_(xaxis), SHMEM_NEW_TEAM_(yaxis))) {
  Team* parent = find_team(GNISIM_CALL, parent_team);
  const int count = parent != nullptr ? parent->members.count : 1;
  const int own = parent != nullptr ? parent->members.own_member() : 0;
  const int width = std::clamp(xrange, 1, count);
  const int x = own % width;
  const std::array made = {
      NewTeam{own - x, 1, std::min(xrange, count - (own - x)), xaxis_config, xaxis_mask, xaxis_team},
      NewTeam{x, width, (count - x + width - 1) / width, yaxis_config, yaxis_mask, yaxis_team}};
  return split(GNISIM_CALL, parent, {Collective::Argument::number("xrange", xrange)}, made);
}

GNISIM_ROUTINE(void, shmem_team_destroy, (shmem_team_t team)) {
  const Team* found = find_team(GNISIM_CALL, team);
  if (found == nullptr) return;
  if (team == SHMEM_TEAM_WORLD || team == SHMEM_TEAM_SHARED)
    end_job(GNISIM_CALL, "team is predefined, and cannot be destroyed");
  tell_of_call(GNISIM_CALL, found->members);
  destroy_contexts_of(GNISIM_CALL, team);
  teams->remove(team);
}

GNISIM_ROUTINE(int, shmem_team_sync, (shmem_team_t team)) {
  team == SHMEM_TEAM_WORLD ? sync_all(GNISIM_CALL) : sync_group(in_team(GNISIM_CALL, team));
  return 0;
}

GNISIM_ROUTINE(int, shmem_ctx_create, (long options, shmem_ctx_t* ctx)) {
  return create_team_context(GNISIM_CALL, SHMEM_TEAM_WORLD, options, ctx);
}

GNISIM_ROUTINE(int, shmem_team_create_ctx, (shmem_team_t team, long options, shmem_ctx_t* ctx)) {
  return create_team_context(GNISIM_CALL, team, options, ctx);
}
