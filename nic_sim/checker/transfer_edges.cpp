// The transfers' side of happens-before: what a landing carries, and who may know of it.
#include <algorithm>

#include "nic_sim/checker/happens_before.hpp"
#include "nic_sim/model/cq_entry.hpp"

namespace gnisim::checker {
namespace {

uint64_t value_after(const Post& post, uint64_t before) {
  const Transaction& transaction = post.transaction;
  if (transaction.has(Transaction::sync_flag)) return transaction.second;
  if (post.is_put()) return post.value;
  const Operator op = AmoCommand(transaction.command).op();
  if (transaction.length == sizeof(uint64_t))
    return combine(op, before, transaction.first, transaction.second);
  if (transaction.length == sizeof(uint16_t))
    return combine<uint16_t>(op, before, transaction.first, transaction.second);
  return combine<uint32_t>(op, before, transaction.first, transaction.second);
}

}  // namespace

void HappensBefore::post(Thread& thread, const SharedPost& post) {
  post->posted = thread.epoch();
  post->clock = pass_on(thread, post->site);
  thread.process->ordered.add(post);
  const bool is_buffered = post->context != 0 && post->has(call_blocking);
  if (post->is_put() && (is_buffered || (post->transaction.unit == Unit::fma && !post->is_awaited)))
    post->local_end.add(post->posted);
}

void HappensBefore::prove(Post& post, Epoch epoch) {
  prove_landing(post, epoch);
  if (OrderedPosts::may_have_predecessors(post))
    processes_.at(post.process).ordered.prove_predecessors(post, epoch);
}

void HappensBefore::land(const SharedPost& post, uint64_t fetched) {
  post->landed = ++now_;
  const Transaction& transaction = post->transaction;
  if (post->is_word && post->fetches()) read_word(*post, fetched);
  if (const auto flag = post->flag()) write_word(post, post->remote.space, *flag);
  if (transaction.has(Transaction::response_flag)) {
    const Extent flag{post->local.address + transaction.length, sizeof(uint32_t)};
    FlagWords::add_herald(words_.at(post->local.space, flag, now_), post);
    if (Process& own = processes_.at(post->process); own.sight != Sight::full) {
      own.arrived.join(post->learnt);
      post->local_end.add({own.flagged_landings, now_});
      arrive(*post, own);
    }
  }
  // A PE that writes to itself has no need to poll for that.
  const auto target = processes_.find(post->target_process);
  if (target != processes_.end() && transaction.writes_remote() && post->target_process != post->process)
    arrive(*post, target->second);
}

void HappensBefore::arrive(Post& post, Process& target) {
  const bool is_flagged =
      (post.transaction.flags & (Transaction::sync_flag | Transaction::response_flag)) != 0;
  // Plain code beside instrumented code is taken to poll only flags.
  if (target.sight == Sight::full || (target.sight == Sight::partial && !post.flag() && !is_flagged)) return;
  const Epoch flagged{target.flagged_landings, now_};
  target.last_arrival = now_;
  target.arrived.join(post.clock);
  target.arrived.raise(flagged);
  if (is_flagged) return prove(post, flagged);
  if (target.sight == Sight::none) prove_landing(post, {target.glimpses, now_});
  if (OrderedPosts::may_have_predecessors(post))
    processes_.at(post.process).ordered.prove_predecessors(post, flagged);
}

void HappensBefore::read_word(Post& fetch, uint64_t fetched) {
  const Extent extent{fetch.remote.address, fetch.transaction.length};
  words_.for_each(fetch.remote.space, extent, [&](Extent /*own*/, const FlagWords::Word& written) {
    fetch.learnt.join(written.clock);
    fetch.heralds.insert(fetch.heralds.end(), written.heralds.begin(), written.heralds.end());
  });
  FlagWords::Word& word = words_.at(fetch.remote.space, extent, now_);
  const auto owner = processes_.find(fetch.target_process);
  if (std::exchange(word.value, fetched) != fetched && owner != processes_.end() &&
      owner->second.sight != Sight::full) {
    fetch.has_seen_owner = true;
    word.clock.join(knowledge_of(owner->second));
    fetch.learnt.join(word.clock);
  }
}

void HappensBefore::write_word(const SharedPost& post, Space space, Extent flag) {
  FlagWords::Word& word = words_.at(space, flag, now_);
  word.clock.join(post->clock);
  word.value = value_after(*post, word.value);
  if (!post->transaction.has(Transaction::sync_flag) && !OrderedPosts::may_have_predecessors(*post)) return;
  // Whoever reads the word learns of this post, which so speaks for the herald that has had to go.
  if (const SharedPost dropped = FlagWords::add_herald(word, post)) prove(*dropped, post->posted);
}

void HappensBefore::read_part(Thread& thread, Post& writer, Extent part) {
  const Transaction& transaction = writer.transaction;
  thread.clock.join(writer.clock);
  const bool lands_in_order =
      writer.context == 0 && transaction.pieces == 0 &&
      (writer.promised_order == Order::strict || transaction.has(Transaction::ordered_tail));
  if (lands_in_order && part.end() >= writer.remote.address + transaction.length)
    prove_landing(writer, thread.epoch());
  if (OrderedPosts::may_have_predecessors(writer))
    processes_.at(writer.process).ordered.prove_predecessors(writer, thread.epoch());
}

void HappensBefore::signal(const SharedPost& post, uint64_t queue) { events_[queue].push_back(post); }

void HappensBefore::take_event(Thread& thread, const gnisim_note& note) {
  const auto queue = events_.find(note.subject);
  if (queue == events_.end()) return;
  std::deque<SharedPost>& posts = queue->second;
  const auto taken = std::find_if(posts.begin(), posts.end(), [&](const SharedPost& post) {
    return cq_entry::Data::get(post->transaction.event) == note.amount;
  });
  if (taken == posts.end()) return;
  thread.clock.join((*taken)->clock);
  prove(**taken, thread.epoch());
  posts.erase(taken);
}

void HappensBefore::complete(Thread& thread, Post& post, Completion completion) {
  // A runtime's context completes its transfers, whatever the calls below it have waited for.
  if (post.context == 0) return end(thread, post, completion);
  if (post.has(call_blocking)) end(thread, post, Completion::local);
}

void HappensBefore::complete_context(Thread& thread, const gnisim_note& note) {
  const bool is_global = note.kind == GNISIM_NOTE_COMPLETE;
  thread.process->ordered.for_each_in_context(
      note.subject, static_cast<Pe>(note.amount), is_global,
      [&](Post& post) { end(thread, post, is_global ? Completion::global : Completion::local); });
  // Another thread may complete the context too, and then learns of those posts from this one.
  Object& completed = objects_[gnisim_mix(thread.process->space, gnisim_mix(note.kind, note.subject))];
  completed.clock.join(thread.clock);
  completed.used = now_;
  thread.clock.join(completed.clock);
}

void HappensBefore::end(Thread& thread, Post& post, Completion completion) {
  const Epoch epoch = thread.epoch();
  post.local_end.add(epoch);
  // The NIC's AMO has only one kind of completion, but a runtime's may return before it lands.
  if (completion == Completion::local && (post.context != 0 ? !post.fetches() : post.is_put())) return;
  prove(post, epoch);
  if (!post.is_word || !post.fetches() || post.landed == 0) return;
  FlagWords::Word& word = words_.at(post.remote.space, {post.remote.address, post.transaction.length}, now_);
  // In real time the owner's last events before its store may have come only now.
  if (post.has_seen_owner) {
    post.learnt = knowledge_of(processes_.at(post.target_process));
    word.clock.join(post.learnt);
    post.learnt.join(word.clock);
  }
  thread.clock.join(std::exchange(post.learnt, {}));
  for (const SharedPost& herald : std::exchange(post.heralds, {})) prove(*herald, epoch);
  FlagWords::add_sighting(word, post.landed, epoch);
}

bool HappensBefore::is_before(Space space, const Access& access, Extent part,
                              const VectorClock& clock) const {
  if (access.post == nullptr) return clock.knows(access.epoch);
  const Post& post = *access.post;
  if (post.has_failed || (is_local(access.use) ? post.local_end : post.remote_end).is_known_to(clock))
    return true;
  if (post.landed == 0 || access.use == Use::destination || !post.transaction.writes_remote()) return false;
  if (const auto flag = post.flag()) return words_.were_seen(post.remote.space, *flag, post.landed, clock);
  if (access.use == Use::put) return words_.were_seen(space, part, post.landed, clock);
  return post.transaction.pieces == 0 &&
         words_.were_seen(post.remote.space, {post.remote.address, post.transaction.length}, post.landed,
                          clock);
}

const VectorClock& HappensBefore::without_glimpses(const Access& access) const {
  const Process& process = processes_.at(access.post->process);
  return process.sight == Sight::none ? process.threads.at(0).clock : access.post->clock;
}

}  // namespace gnisim::checker
