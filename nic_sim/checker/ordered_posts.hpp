// The posts of one process whose landing a later one can prove, by its delivery mode or by a fence.
#pragma once

#include <algorithm>
#include <array>
#include <map>
#include <vector>

#include "nic_sim/checker/access.hpp"

namespace gnisim::checker {

class OrderedPosts {
 public:
  // Counts the fences before the post.
  void add(const SharedPost& post);
  void add_fence(uint64_t context) { ++context_fences_[context]; }
  static bool may_have_predecessors(const Post& post);

  // From `epoch` on it is known that all which the post follows has landed.
  void prove_predecessors(const Post& post, Epoch epoch);

  // Visits the posts of a runtime's context, to one PE or with no_pe to any. It visits each once for its
  // local completion, and once for its global one. They stay in their lanes, since a peer may yet read a flag
  // that follows them.
  template <class Visit>
  void for_each_in_context(uint64_t context, Pe target, bool is_global, Visit visit) {
    for (auto lane = lanes_.lower_bound({context, target == no_pe ? 0 : raw(target)});
         lane != lanes_.end() && lane->first.first == context &&
         (target == no_pe || lane->first.second == raw(target));
         ++lane) {
      std::vector<Entry>& entries = lane->second.entries;
      Time& visited_until = lane->second.visited_until[is_global ? 1 : 0];
      const auto is_visited = [until = visited_until](const Entry& entry) { return entry.posted <= until; };
      for (auto entry = std::partition_point(entries.begin(), entries.end(), is_visited);
           entry != entries.end(); ++entry) {
        if (const SharedPost post = entry->post.lock()) visit(*post);
        visited_until = entry->posted;
      }
    }
  }

 private:
  // A post that the history has dropped needs no proof.
  struct Entry {
    Time posted;
    uint64_t fences;
    std::weak_ptr<Post> post;
  };
  struct Lane {
    std::vector<Entry> entries;
    size_t size_at_purge = 0;
    std::array<Time, 2> visited_until{};
  };
  // A context and a PE; without a context, a NIC or the BTE.
  using LaneName = std::pair<uint64_t, uint64_t>;
  static constexpr LaneName bte_lane{0, unlimited};

  static LaneName path_of(const Post& post);
  void add(LaneName name, const SharedPost& post);
  // The candidates are the first entries of the lane.
  template <class IsCandidate>
  void prove(LaneName name, const Post& post, Epoch epoch, IsCandidate is_candidate);

  std::map<LaneName, Lane> lanes_;
  uint64_t fences_ = 0;
  std::map<uint64_t, uint64_t> context_fences_;
  // By context: its latest call that has a signal, and that call's gets.
  std::map<uint64_t, std::pair<uint64_t, std::vector<std::weak_ptr<Post>>>> latest_fetches_;
};

// From `epoch` on it is known that the post has been at its target. A put has then read its source.
inline bool prove_landing(Post& post, Epoch epoch) {
  if (!post.fetches()) post.local_end.add(epoch);
  return post.remote_end.add(epoch);
}

}  // namespace gnisim::checker
