#include "nic_sim/daemon/simulation/threads.hpp"

namespace gnisim::daemon {

Thread* Threads::add(const faults::ThreadName& name, const Process& process, uint32_t seat) {
  const auto [entry, is_new] = by_name_.try_emplace(name, Thread{name, &process, seat});
  if (!is_new) return nullptr;
  Thread& thread = entry->second;
  by_seat_[{process.token, seat}] = &thread;
  by_node_.emplace(process.nic().index(), &thread);
  filings_[&thread] = file(thread);
  return &thread;
}

void Threads::remove(Thread& thread) {
  unfile(thread, filings_.extract(&thread).mapped());
  by_node_.erase({thread.process->nic().index(), &thread});
  by_seat_.erase({thread.process->token, thread.index});
  by_name_.erase(faults::ThreadName(thread.name));
}

Threads::Filing Threads::file(Thread& thread) {
  if (thread.state == State::ready) order_.add(thread.name, thread.last_turn);
  const Filing filing{by_state_[raw(thread.state)]
                          .emplace(thread.is_resting() ? thread.until : ModelTime(), thread.name, &thread)
                          .first,
                      thread.is_resting() && thread.has(Seat::timed),
                      thread.state >= State::meeting || thread.has(Seat::has_real_business)};
  timed_rests_ += filing.is_timed_rest ? 1 : 0;
  with_real_business_ += filing.has_real_business ? 1 : 0;
  return filing;
}

void Threads::unfile(const Thread& thread, const Filing& filing) {
  if (thread.state == State::ready) order_.remove(thread.name);
  by_state_[raw(thread.state)].erase(filing.entry);
  timed_rests_ -= filing.is_timed_rest ? 1 : 0;
  with_real_business_ -= filing.has_real_business ? 1 : 0;
}

void Threads::enter(Thread& thread, State state) {
  Filing& filing = filings_.at(&thread);
  unfile(thread, filing);
  thread.state = state;
  filing = file(thread);
}

void Threads::wake(Thread& thread) {
  thread.has_news = true;
  if (thread.state != State::waiting) return;
  enter(thread, State::ready);
  thread.has_woken = !thread.has(Seat::for_sibling);
}

void Threads::note_landing(Thread& thread) {
  if (thread.state != State::waiting || !(thread.has(Seat::in_barrier) || thread.has(Seat::on_bell)))
    wake(thread);
}

void Threads::wake_all() {
  for (auto& [name, thread] : by_name_) wake(thread);
}

void Threads::end_rests(ModelTime now) {
  for (const State state : {State::waiting, State::sleeping}) {
    while (next_waking(state) <= now) enter(*std::get<Thread*>(*by_state_[raw(state)].begin()), State::ready);
  }
}

Thread* Threads::find(const faults::ThreadName& name) {
  const auto found = by_name_.find(name);
  return found != by_name_.end() ? &found->second : nullptr;
}

Thread* Threads::at_seat(const Process& process, uint32_t seat) const {
  const auto found = by_seat_.find({process.token, seat});
  return found != by_seat_.end() ? found->second : nullptr;
}

Threads::List Threads::of_process(uint32_t token) const {
  List list;
  for (auto each = by_seat_.lower_bound({token, 0}); each != by_seat_.end() && each->first.first == token;
       ++each)
    list.push_back(each->second);
  return list;
}

Threads::List Threads::of_pe(Pe pe) {
  List list;
  for (auto each = by_name_.lower_bound({pe}); each != by_name_.end() && each->first.pe == pe; ++each)
    list.push_back(&each->second);
  return list;
}

Threads::List Threads::on_node(uint32_t index) const {
  List list;
  for (auto each = by_node_.lower_bound({index, nullptr}); each != by_node_.end() && each->first == index;
       ++each)
    list.push_back(each->second);
  return list;
}

Threads::List Threads::in(State state) const {
  List list;
  for (const Entry& entry : by_state_[raw(state)]) list.push_back(std::get<Thread*>(entry));
  return list;
}

const Thread* Threads::first_to_wake(State state) const {
  return count(state) != 0 ? std::get<Thread*>(*by_state_[raw(state)].begin()) : nullptr;
}

const Thread* Threads::last_to_wake(State state) const {
  return count(state) != 0 ? std::get<Thread*>(*by_state_[raw(state)].rbegin()) : nullptr;
}

ModelTime Threads::next_waking(State state) const {
  return count(state) != 0 ? first_to_wake(state)->until : end_of_time;
}

}  // namespace gnisim::daemon
