// The threads' side of the relation. transfer_edges.cpp has that of the transfers.
#include "nic_sim/checker/happens_before.hpp"

#include <algorithm>

namespace gnisim::checker {

VectorClock HappensBefore::Thread::outlook() const {
  VectorClock all = clock;
  if (process->sight == Sight::none) all.raise({process->glimpses, arrival_seen});
  return all;
}

Pe HappensBefore::Thread::pe() const { return process->pe; }

Timeline HappensBefore::add_timeline() {
  releases_.emplace_back();
  return static_cast<Timeline>(releases_.size() - 1);
}

VectorClock HappensBefore::knowledge_of(const Process& process) {
  VectorClock all = process.arrived;
  for (const auto& [number, thread] : process.threads) all.join(thread.clock);
  if (process.sight == Sight::none) all.raise({process.glimpses, process.last_arrival});
  return all;
}

// The processes of one PE fork and wait for each other unseen.
void HappensBefore::add_process(Space process, Pe pe) {
  Process added{process, pe, Sight::none, add_timeline(), add_timeline()};
  for (const auto& [space, other] : processes_) {
    if (other.pe == pe) added.arrived.join(knowledge_of(other));
  }
  processes_.insert_or_assign(process, std::move(added));
}

void HappensBefore::remove_process(Space process) {
  Process& gone = processes_.at(process);
  gone.is_gone = true;
  const VectorClock known = knowledge_of(gone);
  for (auto& [space, other] : processes_) {
    if (other.pe != gone.pe) continue;
    for (auto& [number, thread] : other.threads) thread.clock.join(known);
  }
}

HappensBefore::Thread& HappensBefore::add_thread(Process& process, uint32_t number,
                                                 const VectorClock& clock) {
  // Beyond so many, a timeline is shared with a thread that need not have come first, which only hides races.
  constexpr size_t ended_max = 64;
  auto former =
      std::find_if(process.ended.begin(), process.ended.end(), [&](Epoch last) { return clock.knows(last); });
  if (former == process.ended.end() && process.ended.size() >= ended_max) former = process.ended.begin();
  const Timeline timeline = former != process.ended.end() ? former->timeline : add_timeline();
  if (former != process.ended.end()) process.ended.erase(former);
  return process.threads.insert_or_assign(number, Thread{&process, timeline, clock}).first->second;
}

HappensBefore::Thread& HappensBefore::advance(ThreadId id) {
  Process& process = processes_.at(id.process);
  const uint32_t number = process.sight == Sight::none ? 0 : id.number;
  const auto known = process.threads.find(number);
  // A thread whose start was not seen may have been started by any other.
  Thread& thread =
      known != process.threads.end()
          ? known->second
          : add_thread(process, number, process.threads.empty() ? process.arrived : knowledge_of(process));
  thread.clock.raise({thread.timeline, ++now_});
  if (thread.arrival_seen != process.last_arrival) {
    thread.arrival_seen = process.last_arrival;
    thread.clock.join(process.arrived);
  }
  return thread;
}

VectorClock HappensBefore::pass_on(const Thread& thread, const SharedSite& site, bool is_collective) {
  Releases& releases = releases_[thread.timeline];
  releases.latest.push_back({now_, site});
  if (is_collective) releases.collective = releases.latest.back();
  return is_collective ? thread.clock : thread.outlook();
}

const HappensBefore::Release* HappensBefore::last_release(Timeline timeline, const VectorClock& clock) const {
  const Releases& releases = releases_[timeline];
  const auto is_known = [&](const Release& release) { return clock.knows({timeline, release.time}); };
  const auto found = std::find_if(releases.latest.rbegin(), releases.latest.rend(), is_known);
  if (found != releases.latest.rend()) return &*found;
  return releases.collective.time != 0 && is_known(releases.collective) ? &releases.collective : nullptr;
}

void HappensBefore::follow(ThreadId id, const gnisim_note& note, const SharedSite& site) {
  const bool is_private = (note.flags & GNISIM_NOTE_AMONG_THREADS) != 0;
  const uint64_t name = is_private ? gnisim_mix(id.process, note.subject) : note.subject;
  if (note.kind == GNISIM_NOTE_START_THREAD && objects_.contains(name))
    add_thread(processes_.at(id.process), id.number, objects_.extract(name).mapped().clock);
  Thread& thread = advance(id);
  switch (note.kind) {
    case GNISIM_NOTE_RELEASE: {
      Object& object = objects_[name];
      object.clock.join(pass_on(thread, site, (note.flags & GNISIM_NOTE_COLLECTIVE) != 0));
      object.used = now_;
      break;
    }
    case GNISIM_NOTE_ACQUIRE:
      if (const auto found = objects_.find(name); found != objects_.end())
        thread.clock.join(found->second.clock);
      break;
    case GNISIM_NOTE_SEND: {
      Channel& channel = channels_[name];
      channel.sent.push_back(pass_on(thread, site));
      channel.used = now_;
      break;
    }
    case GNISIM_NOTE_RECEIVE:
    case GNISIM_NOTE_PROBE: return receive(thread, note);
    case GNISIM_NOTE_TAKE_EVENT: return take_event(thread, note);
    case GNISIM_NOTE_END_THREAD:
      thread.process->ended.push_back(thread.epoch());
      thread.process->threads.erase(id.number);
      break;
    case GNISIM_NOTE_FENCE: return thread.process->ordered.add_fence(note.subject);
    case GNISIM_NOTE_COMPLETE:
    case GNISIM_NOTE_COMPLETE_LOCALLY: return complete_context(thread, note);
    default: break;
  }
}

void HappensBefore::receive(Thread& thread, const gnisim_note& note) {
  const auto channel = channels_.find(note.subject);
  if (channel == channels_.end()) return;
  std::deque<VectorClock>& sent = channel->second.sent;
  const size_t passed = std::min<size_t>(note.amount, sent.size() - 1);
  thread.clock.join(sent[passed]);
  if (note.kind == GNISIM_NOTE_PROBE) return;
  sent.erase(sent.begin() + static_cast<ptrdiff_t>(passed));
  if (sent.empty()) channels_.erase(channel);
}

void HappensBefore::read_word(Thread& thread, Extent word) {
  const Space space = thread.process->space;
  words_.for_each(space, word, [&](Extent /*own*/, const FlagWords::Word& written) {
    thread.clock.join(written.clock);
    for (const SharedPost& herald : written.heralds) {
      prove(*herald, thread.epoch());
      if (herald->transaction.has(Transaction::response_flag)) end(thread, *herald, Completion::global);
    }
  });
  FlagWords::add_sighting(words_.at(space, word, now_), now_, thread.epoch());
}

void HappensBefore::write_word(Thread& thread, Extent word, const SharedSite& site) {
  words_.at(thread.process->space, word, now_).clock.join(pass_on(thread, site));
}

VectorClock HappensBefore::common_knowledge() const {
  std::optional<VectorClock> common;
  for (const auto& [space, process] : processes_) {
    if (process.is_gone) continue;
    if (process.threads.empty()) return {};
    for (const auto& [number, thread] : process.threads)
      common = common ? VectorClock::common(*common, thread.clock) : thread.clock;
  }
  return common.value_or(VectorClock());
}

void HappensBefore::forget(const VectorClock& common, Time horizon, Time oldest_landing) {
  std::erase_if(objects_, [&](const auto& object) {
    return object.second.used < horizon || common.knows(object.second.clock);
  });
  std::erase_if(channels_, [&](const auto& channel) { return channel.second.used < horizon; });
  words_.drop([&](const FlagWords::Word& word) {
    return word.used < horizon || (word.used < oldest_landing && common.knows(word.clock));
  });
}

}  // namespace gnisim::checker
