// Groups and their collectives. Members meet by the group's id and membership, so disjoint groups may share
// an id. A collective that times out stays with its group, and the same call continues it.
#pragma once

#include "network.hpp"
#include "ugni/conduit/tree_collective.hpp"

namespace gnisim::gaspi {

struct Collective {
  const char* call;
  // What all members must pass alike, beside the size.
  uint64_t arguments = 0;
  std::span<const std::byte> send;
  void* receive = nullptr;
  std::function<bool(Bytes&, const Bytes&)> combine;
  bool is_commit = false;
};

class Groups {
 public:
  using Members = std::shared_ptr<const std::vector<int>>;

  Groups(Network& network, const gaspi_config_t& config);

  gaspi_group_t create();
  void remove(gaspi_group_t id);
  void add(gaspi_group_t id, gaspi_rank_t rank);
  gaspi_number_t count() const;
  // Sorted.
  Members members_of(gaspi_group_t id) const;

  // It throws unless the caller can begin or continue that collective on the group.
  void require_ready(gaspi_group_t id, const Collective& collective) const;
  gaspi_return_t run(gaspi_group_t id, const Collective& collective, Deadline& deadline);

 private:
  struct Group {
    Members members = std::make_shared<std::vector<int>>();
    // It stands for the id and the members, and is 0 until a collective needs it.
    uint64_t name = 0;
    bool is_committed = false;
    uint64_t rounds = 0;
    std::shared_ptr<TreeCollective> running;
    // See Hold.
    std::atomic<bool> is_taken{false};
  };

  // These three need the lock.
  const std::shared_ptr<Group>& find(gaspi_group_t id) const;
  void require_ready(const Group& group, gaspi_group_t id, const Collective& collective) const;
  void start(Group& group, gaspi_group_t id, const Collective& collective);
  gaspi_return_t judge(const TreeCollective& ended, const Collective& collective);

  Network& network_;
  size_t groups_max_;
  mutable std::mutex mutex_;
  std::array<std::shared_ptr<Group>, 256> groups_;
};

}  // namespace gnisim::gaspi
