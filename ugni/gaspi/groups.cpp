#include "groups.hpp"

#include <numeric>

namespace gnisim::gaspi {
namespace {

uint64_t signature_of(const Collective& collective) {
  return gnisim_sync_object(collective.call, collective.arguments, collective.send.size());
}

}  // namespace

Groups::Groups(Network& network, const gaspi_config_t& config)
    : network_(network), groups_max_(std::min<size_t>(config.group_max, groups_.size())) {
  if (config.build_infrastructure == GASPI_TOPOLOGY_NONE) return;
  std::vector<int> all(static_cast<size_t>(network.pes()));
  std::iota(all.begin(), all.end(), 0);
  Group& group = *(groups_[GASPI_GROUP_ALL] = std::make_shared<Group>());
  group.members = std::make_shared<std::vector<int>>(std::move(all));
  group.is_committed = true;
}

const std::shared_ptr<Groups::Group>& Groups::find(gaspi_group_t id) const {
  if (groups_[id]) return groups_[id];
  if (id == GASPI_GROUP_ALL)
    reject(GASPI_ERR_INV_GROUP, "under GASPI_TOPOLOGY_NONE there is no GASPI_GROUP_ALL");
  reject(GASPI_ERR_INV_GROUP, "there is no group %u", id);
}

gaspi_group_t Groups::create() {
  const std::lock_guard lock(mutex_);
  for (size_t id = GASPI_GROUP_ALL + 1; id < groups_max_; ++id) {
    if (groups_[id]) continue;
    groups_[id] = std::make_shared<Group>();
    return static_cast<gaspi_group_t>(id);
  }
  reject(GASPI_ERR_MANY_GRP, "all %zu groups exist; delete some, or raise group_max", groups_max_);
}

void Groups::remove(gaspi_group_t id) {
  const std::lock_guard lock(mutex_);
  find(id);
  if (id == GASPI_GROUP_ALL) reject(GASPI_ERR_INV_GROUP, "GASPI_GROUP_ALL cannot be deleted");
  groups_[id].reset();
}

void Groups::add(gaspi_group_t id, gaspi_rank_t rank) {
  const std::lock_guard lock(mutex_);
  Group& group = *find(id);
  network_.require_rank(rank);
  std::vector<int> members = *group.members;
  const auto place = std::ranges::lower_bound(members, rank);
  if (place != members.end() && *place == rank)
    reject(GASPI_ERR_INV_RANK, "rank %u is in group %u already", rank, id);
  if (group.running)
    reject(GASPI_ERR_ACTIVE_COLL, "%s is under way on group %u", group.running->task().call, id);
  members.insert(place, rank);
  group.members = std::make_shared<std::vector<int>>(std::move(members));
  group.name = group.rounds = 0;
  group.is_committed = false;
}

gaspi_number_t Groups::count() const {
  const std::lock_guard lock(mutex_);
  return 1 + static_cast<gaspi_number_t>(std::count_if(groups_.begin() + 1, groups_.end(),
                                                       [](const auto& group) { return group != nullptr; }));
}

Groups::Members Groups::members_of(gaspi_group_t id) const {
  const std::lock_guard lock(mutex_);
  return find(id)->members;
}

void Groups::require_ready(const Group& group, gaspi_group_t id, const Collective& collective) const {
  if (!std::ranges::binary_search(*group.members, network_.pe()))
    reject(GASPI_ERR_INV_GROUP, "this rank is not in group %u", id);
  if (group.running && group.running->task().signature != signature_of(collective))
    reject(GASPI_ERR_ACTIVE_COLL,
           "%s has timed out on group %u; repeat it, with the same arguments, until it ends",
           group.running->task().call, id);
}

void Groups::require_ready(gaspi_group_t id, const Collective& collective) const {
  const std::lock_guard lock(mutex_);
  require_ready(*find(id), id, collective);
}

void Groups::start(Group& group, gaspi_group_t id, const Collective& collective) {
  if (group.name == 0) {
    for (const int member : *group.members)
      group.name = gnisim_sync_object("gaspi group", group.name + id, static_cast<uint64_t>(member));
  }
  // An earlier group with this name may have been deleted in the middle of a collective. Its messages lie
  // before those of the commit, which has a tag of its own and so drops them.
  const Mailboxes::Tag tag = (Mailboxes::tag_of(group.name) & ~1U) | (collective.is_commit ? 1 : 0);
  gnisim_access(collective.send.data(), collective.send.size(), GNISIM_ACCESS_LOAD);
  group.running = std::make_shared<TreeCollective>(
      network_.mailboxes(), network_.pe(),
      TreeCollective::Task{.call = collective.call,
                           .members = group.members,
                           .tag = tag,
                           .superseded = tag ^ 1,
                           .signature = signature_of(collective),
                           .object = group.name + ++group.rounds,
                           .values = {collective.send.begin(), collective.send.end()},
                           .combine = collective.combine});
}

gaspi_return_t Groups::run(gaspi_group_t id, const Collective& collective, Deadline& deadline) {
  std::unique_lock lock(mutex_);
  const std::shared_ptr<Group> group = find(id);
  lock.unlock();
  const Hold hold(network_, group->is_taken, deadline);
  if (!hold) return GASPI_TIMEOUT;
  lock.lock();
  if (collective.is_commit && group->is_committed) return GASPI_SUCCESS;
  require_ready(*group, id, collective);
  if (!group->running) start(*group, id, collective);
  const std::shared_ptr<TreeCollective> running = group->running;
  lock.unlock();
  if (!network_.wait(running->awaited("the other members of its group"), deadline,
                     [&] { return running->advance(); }))
    return GASPI_TIMEOUT;
  const gaspi_return_t result = judge(*running, collective);
  lock.lock();
  group->running.reset();
  group->is_committed |= collective.is_commit && result == GASPI_SUCCESS;
  return result;
}

gaspi_return_t Groups::judge(const TreeCollective& ended, const Collective& collective) {
  using Kind = TreeCollective::Outcome::Kind;
  const auto [kind, rank] = ended.outcome();
  if (kind == Kind::success) {
    std::copy_n(ended.result().begin(), std::min(ended.result().size(), collective.send.size()),
                static_cast<std::byte*>(collective.receive));
    gnisim_access(collective.receive, collective.send.size(), GNISIM_ACCESS_STORE);
    return GASPI_SUCCESS;
  }
  const std::string cause =
      text_of(kind == Kind::member_lost ? "rank %d has ended, or cannot be reached"
              : kind == Kind::calls_differ
                  ? "rank %d and another member make different collective calls, or pass different arguments"
                  : "the reduction's function has failed on rank %d",
              rank);
  if (kind == Kind::member_lost) network_.note_failure(rank);
  if (kind == Kind::calls_differ) gnisim_report("collectives-differ", cause.c_str(), nullptr);
  return explain(collective.call, GASPI_ERROR, cause.c_str());
}

}  // namespace gnisim::gaspi
