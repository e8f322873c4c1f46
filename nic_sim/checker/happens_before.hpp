// What each thread of a job may know at each point: the checker's happens-before relation.
//
// Events come in an order that the relation agrees with. A thread has a vector clock, and passes it on
// through objects, channels, words and remote events. A transfer starts with its poster's clock. It has no
// place in any clock: each point from which its end may be known leaves an epoch with it, as a witness.
//
// A process whose loads are not seen may have polled whatever has landed in it. Its threads share one clock,
// which takes in the senders' clocks. Two timelines of the process witness the landings. One is for those
// that a flag announces. The other is for glimpses of bare data, which a collective does not pass on, since
// that would let every barrier complete a put.
#pragma once

#include <boost/circular_buffer.hpp>
#include <deque>
#include <map>
#include <unordered_map>

#include "nic_sim/checker/flag_words.hpp"
#include "nic_sim/checker/ordered_posts.hpp"
#include "nic_sim/model/note.h"

namespace gnisim::checker {

struct ThreadId {
  Space process = 0;
  uint32_t number = 0;
};

// What a source event says of its transfer.
enum class Completion : uint8_t { local, global };

class HappensBefore {
  struct Process;

 public:
  // A thread at its latest event.
  struct Thread {
    Epoch epoch() const { return {timeline, clock.of(timeline)}; }
    // With its glimpses.
    VectorClock outlook() const;
    Pe pe() const;

    Process* process;
    Timeline timeline;
    VectorClock clock;
    Time arrival_seen = 0;
  };

  // A point at which a thread has passed its clock on.
  struct Release {
    Time time = 0;
    SharedSite site;
  };

  void add_process(Space process, Pe pe);
  void set_sight(Space process, Sight sight) { processes_.at(process).sight = sight; }
  void remove_process(Space process);

  // Begins the thread's next event.
  Thread& advance(ThreadId id);
  // For the notes of objects, channels, events, threads and contexts.
  void follow(ThreadId id, const gnisim_note& note, const SharedSite& site);
  void read_word(Thread& thread, Extent word);
  void write_word(Thread& thread, Extent word, const SharedSite& site);
  // The thread has polled a part of a larger write, which has landed.
  void read_part(Thread& thread, Post& writer, Extent part);
  void recycle(Space space, Extent extent) { words_.drop(space, extent); }

  void post(Thread& thread, const SharedPost& post);
  // `fetched` is what a fetch of a word has read.
  void land(const SharedPost& post, uint64_t fetched);
  // Its remote event is in that queue.
  void signal(const SharedPost& post, uint64_t queue);
  void complete(Thread& thread, Post& post, Completion completion);

  // Whether the access, as far as it lies in `part`, happens before the point that has this clock.
  bool is_before(Space space, const Access& access, Extent part, const VectorClock& clock) const;
  // For a transfer that is being posted: what its thread knows for certain.
  const VectorClock& without_glimpses(const Access& access) const;
  // The last release of that timeline that the clock knows of, if it is still on record.
  const Release* last_release(Timeline timeline, const VectorClock& clock) const;

  Time now() const { return now_; }
  size_t size() const { return words_.size() + objects_.size() + channels_.size(); }
  // What all threads know.
  VectorClock common_knowledge() const;
  // Drops what can only order accesses that `common` knows, or that began before `horizon`. No transfer of
  // the history has landed before `oldest_landing`.
  void forget(const VectorClock& common, Time horizon, Time oldest_landing);

 private:
  struct Process {
    Space space = 0;
    Pe pe{};
    Sight sight = Sight::none;
    Timeline flagged_landings = 0;
    Timeline glimpses = 0;
    // What the senders of all that has landed in it knew.
    VectorClock arrived;
    Time last_arrival = 0;
    std::map<uint32_t, Thread> threads;
    // The last epochs of threads that have ended, whose timelines new threads may go on with.
    std::vector<Epoch> ended;
    OrderedPosts ordered;
    bool is_gone = false;
  };
  struct Object {
    VectorClock clock;
    Time used = 0;
  };
  struct Channel {
    std::deque<VectorClock> sent;
    Time used = 0;
  };
  struct Releases {
    boost::circular_buffer<Release> latest{16};
    Release collective;
  };

  Timeline add_timeline();
  Thread& add_thread(Process& process, uint32_t number, const VectorClock& clock);
  static VectorClock knowledge_of(const Process& process);
  VectorClock pass_on(const Thread& thread, const SharedSite& site, bool is_collective = false);
  void receive(Thread& thread, const gnisim_note& note);
  void take_event(Thread& thread, const gnisim_note& note);
  void complete_context(Thread& thread, const gnisim_note& note);
  // From `epoch` on it is known that the post has landed, and so has all that it follows.
  void prove(Post& post, Epoch epoch);
  void end(Thread& thread, Post& post, Completion completion);
  void read_word(Post& fetch, uint64_t fetched);
  void write_word(const SharedPost& post, Space space, Extent flag);
  void arrive(Post& post, Process& target);

  Time now_ = 0;
  std::map<Space, Process> processes_;
  FlagWords words_;
  std::unordered_map<uint64_t, Object> objects_;
  std::unordered_map<uint64_t, Channel> channels_;
  // By queue: the transfers whose remote events have yet to be taken.
  std::map<uint64_t, std::deque<SharedPost>> events_;
  // By timeline.
  std::vector<Releases> releases_;
};

}  // namespace gnisim::checker
