#include "nic_sim/checker/ordered_posts.hpp"

#include <algorithm>
#include <utility>

namespace gnisim::checker {
namespace {

// A runtime's blocking get is over when it returns, and nothing follows it.
bool is_on_path(const Post& post) {
  return post.context != 0 ? !(post.has(call_unfenced) && post.has(call_blocking) && post.fetches())
                           : post.promised_order != Order::none;
}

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
  if (post->has(call_signal) && (post->fetches() || post->is_signal())) {
    auto& [call, fetches] = latest_fetches_[post->context];
    if (std::exchange(call, post->call) != post->call) fetches.clear();
    post->is_signal() ? static_cast<void>(post->announced = std::exchange(fetches, {}))
                      : fetches.push_back(post);
  }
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
  lane.entries.push_back({post->posted.time, post->context_fences, post});
}

void OrderedPosts::prove_predecessors(const Post& post, Epoch epoch) {
  const auto is_earlier = [&](const Entry& entry) { return entry.posted < post.posted.time; };
  for (const auto& announced : post.announced) {
    if (const SharedPost fetch = announced.lock()) fetch->local_end.add(epoch), fetch->remote_end.add(epoch);
  }
  if (is_on_path(post) && (post.context == 0 || post.is_signal()))
    prove(path_of(post), post, epoch, is_earlier);
  if (post.context != 0 && !post.has(call_unfenced))
    prove(path_of(post), post, epoch, [&](const Entry& entry) { return entry.fences < post.context_fences; });
  if (is_fenced(post)) prove(bte_lane, post, epoch, is_earlier);
}

template <class IsCandidate>
void OrderedPosts::prove(LaneName name, const Post& post, Epoch epoch, IsCandidate is_candidate) {
  // A proved post mostly has its own predecessors proved, so the search ends soon after it has met such ones.
  constexpr int misses_max = 256;
  const std::vector<Entry>& entries = lanes_[name].entries;
  auto entry = std::partition_point(entries.begin(), entries.end(), is_candidate);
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
