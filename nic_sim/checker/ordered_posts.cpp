#include "nic_sim/checker/ordered_posts.hpp"

#include <algorithm>

namespace gnisim::checker {
namespace {

bool is_on_path(const Post& post) { return post.context != 0 || post.promised_order != Order::none; }

bool is_fenced(const Post& post) {
  return post.transaction.unit == Unit::bte &&
         (post.fences_before != 0 || post.transaction.has(Transaction::fence));
}

}  // namespace

OrderedPosts::LaneName OrderedPosts::path_of(const Post& post) {
  return {post.context, post.context != 0 ? raw(post.target) : raw(post.transaction.target)};
}

bool OrderedPosts::may_have_predecessors(const Post& post) { return is_on_path(post) || is_fenced(post); }

void OrderedPosts::add(const SharedPost& post) {
  post->fences_before = fences_;
  fences_ += post->transaction.has(Transaction::fence) ? 1 : 0;
  if (post->context != 0) post->context_fences = context_fences_[post->context];
  if (is_on_path(*post)) add(path_of(*post), post);
  if (post->transaction.unit == Unit::bte) add(bte_lane, post);
}

void OrderedPosts::add(LaneName name, const SharedPost& post) {
  constexpr size_t slack = 16;
  Lane& lane = lanes_[name];
  if (lane.entries.size() >= 2 * lane.size_at_purge + slack) {
    std::erase_if(lane.entries, [](const Entry& entry) { return entry.post.expired(); });
    lane.size_at_purge = lane.entries.size();
  }
  lane.entries.push_back({post->posted.time, post});
}

void OrderedPosts::prove_predecessors(const Post& post, Epoch epoch) {
  if (is_on_path(post)) prove(path_of(post), post, epoch);
  if (is_fenced(post)) prove(bte_lane, post, epoch);
}

void OrderedPosts::prove(LaneName name, const Post& post, Epoch epoch) {
  // A proved post mostly has its own predecessors proved, so the search ends soon after it has met such ones.
  constexpr int misses_max = 256;
  const std::vector<Entry>& entries = lanes_[name].entries;
  auto entry = std::partition_point(entries.begin(), entries.end(),
                                    [&](const Entry& each) { return each.posted < post.posted.time; });
  for (int misses = 0; entry != entries.begin() && misses < misses_max;) {
    const SharedPost earlier = (--entry)->post.lock();
    if (earlier == nullptr) continue;
    // A fence waits for the response too.
    const bool follows = post.follows(*earlier);
    if (follows && name == bte_lane) earlier->local_end.add(epoch);
    misses += follows && prove_landing(*earlier, epoch) ? 0 : 1;
  }
}

}  // namespace gnisim::checker
