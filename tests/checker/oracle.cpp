// Random programs, run in a random order, against an oracle that has no clocks: it builds the whole graph of
// a run, and looks for a path between each two accesses.
#include <array>
#include <bitset>
#include <deque>
#include <random>

#include "tests/checker/bench.hpp"

namespace test {
namespace {

// A process's memory is three blocks of data, then two words for flags.
constexpr uint64_t block_bytes = 16;
constexpr uint64_t first_block = 0x100;
constexpr uint64_t first_flag = first_block + 3 * block_bytes;
constexpr uint32_t pes = 3;
constexpr size_t nodes_max = 512;

class Oracle {
 public:
  using Node = size_t;
  enum class Nature : uint8_t { plain, atomic, buffer, bulk, word, amo };

  struct Touch {
    uint32_t line;
    uint32_t owner;
    Extent extent;
    bool writes;
    Nature nature;
    Node start;
    // Nothing for a destination whose fetch is never completed.
    std::optional<Node> end;
    // Puts on the same path keep their order.
    std::optional<std::pair<uint32_t, uint32_t>> path;
  };

  Node add_node(const std::vector<Node>& before) {
    ancestors_.emplace_back().set(ancestors_.size() - 1);
    for (const Node node : before) ancestors_.back() |= ancestors_[node];
    return ancestors_.size() - 1;
  }

  std::set<std::pair<uint32_t, uint32_t>> racing_lines() const {
    std::set<std::pair<uint32_t, uint32_t>> lines;
    for (const Touch& first : touches) {
      for (const Touch& second : touches) {
        const bool share_path = first.path && first.path == second.path;
        if (first.line < second.line && clash(first, second) && !is_before(first, second) && !share_path)
          lines.emplace(first.line, second.line);
      }
    }
    return lines;
  }

  std::vector<Touch> touches;

 private:
  static bool clash(const Touch& first, const Touch& second) {
    using enum Nature;
    if (first.owner != second.owner || !first.extent.overlaps(second.extent) ||
        !(first.writes || second.writes))
      return false;
    const auto& [lower, upper] =
        std::minmax(first, second, [](auto& a, auto& b) { return a.nature < b.nature; });
    if (upper.nature <= atomic || lower.nature >= word) return false;
    // An atomic load may poll for a write, and a get of a word for an atomic store.
    return lower.nature != atomic || (lower.writes && (upper.nature != word || upper.writes));
  }

  bool is_before(const Touch& first, const Touch& second) const {
    return first.end && ancestors_[second.start].test(*first.end);
  }

  std::vector<std::bitset<nodes_max>> ancestors_;
};

class RandomRun {
 public:
  // Without sight the last PE is the only target and does nothing, so that no PE has anything to poll.
  RandomRun(uint32_t seed, Sight sight) : bench(pes, sight), random_(seed), has_sight_(sight == Sight::full) {
    for (uint32_t index = 0; index < (has_sight_ ? 2 * pes : pes - 1); ++index) {
      threads_.push_back({{index % pes + 1, index / pes}, oracle.add_node({})});
      // A thread that turned up later would be taken to follow its siblings.
      bench.note(threads_.back().id, GNISIM_NOTE_RELEASE, 99, 0, 0, GNISIM_NOTE_AMONG_THREADS);
    }
    for (int step = 0; step < 70; ++step) take_step(threads_[pick(threads_.size())]);
  }

  Bench bench;
  Oracle oracle;

 private:
  using Node = Oracle::Node;
  using Nature = Oracle::Nature;
  using Word = std::pair<uint32_t, Address>;

  struct Flight {
    SharedPost post;
    Node start;
    std::optional<Node> landed;
    // The landings and atomic stores that it has fetched.
    std::vector<Node> seen;
    // Its indexes among the oracle's touches.
    std::vector<size_t> over_at_landing;
    std::optional<size_t> destination;
  };
  struct Thread {
    uint32_t pe() const { return static_cast<uint32_t>(id.process - 1); }

    ThreadId id;
    Node last;
    std::vector<std::shared_ptr<Flight>> open;
    std::map<Word, int> reads;
  };

  size_t pick(size_t count) { return random_() % count; }
  Extent any_block() { return {Address{first_block + block_bytes * pick(3)}, block_bytes}; }
  Extent any_flag() { return {Address{first_flag + 8 * pick(2)}, 8}; }
  Node step(Thread& thread, std::vector<Node> before = {}) {
    before.push_back(thread.last);
    return thread.last = oracle.add_node(before);
  }

  void take_step(Thread& thread) {
    const size_t choice = pick(has_sight_ ? 16 : 13);
    if (choice < 3) return post(thread);
    if (choice < 5) return land_one();
    if (choice < 8) return complete_one(thread);
    if (choice < 13) return synchronise(thread);
    access(thread);
  }

  void synchronise(Thread& thread) {
    const uint64_t object = pick(2);
    std::deque<Node>& channel = channels_[object];
    const size_t choice = pick(6);
    if (choice < 2) {
      bench.note(thread.id, GNISIM_NOTE_RELEASE, object);
      releases_[object].push_back(step(thread));
    } else if (choice < 4) {
      bench.note(thread.id, GNISIM_NOTE_ACQUIRE, object);
      step(thread, releases_[object]);
    } else if (choice == 4 || channel.empty()) {
      bench.note(thread.id, GNISIM_NOTE_SEND, object);
      channel.push_back(step(thread));
    } else {
      bench.note(thread.id, GNISIM_NOTE_RECEIVE, object);
      step(thread, {channel.front()});
      channel.pop_front();
    }
  }

  // The checker is exact for a thread's last four reads of a word.
  static bool may_read(Thread& thread, const Word& word) { return ++thread.reads[word] <= 4; }

  void access(Thread& thread) {
    const auto kind = static_cast<gnisim_note_kind>(pick(4));
    const bool is_atomic = kind >= GNISIM_NOTE_ATOMIC_LOAD;
    const Extent extent = is_atomic || pick(3) == 0 ? any_flag() : Extent{any_block().start + 8 * pick(2), 8};
    const Word word{thread.pe(), extent.start};
    if (kind == GNISIM_NOTE_ATOMIC_LOAD && !may_read(thread, word)) return;
    bench.note(thread.id, kind, raw(extent.start), extent.bytes, ++line_);
    const Node node = step(thread, kind == GNISIM_NOTE_ATOMIC_LOAD ? writes_[word] : std::vector<Node>());
    if (kind == GNISIM_NOTE_ATOMIC_STORE) writes_[word].push_back(node);
    oracle.touches.push_back(
        {line_, thread.pe(), extent, kind % 2 == 1, is_atomic ? Nature::atomic : Nature::plain, node, node});
  }

  void post(Thread& thread) {
    const auto action = static_cast<Action>(pick(3));
    const auto target = static_cast<uint32_t>(has_sight_ ? pick(pes) : pes - 1);
    const bool is_word = action == Action::amo || pick(2) == 0;
    // A get may cover the flags too.
    const Extent remote =
        is_word ? any_flag()
                : (action == Action::get && pick(4) == 0 ? Extent{Address{first_flag}, 16} : any_block());
    if (is_word && action != Action::put && !may_read(thread, {target, remote.start})) return;
    const Extent local{any_block().start, remote.bytes};
    const SharedPost post = bench.describe(++line_, thread.pe(), action, raw(local.start), target, remote);
    const auto flight = thread.open.emplace_back(std::make_shared<Flight>(Flight{post, step(thread)}));
    std::optional<std::pair<uint32_t, uint32_t>> path;
    if (action == Action::put && thread.id.number == 0 && pick(2) == 0) {
      post->promised_order = Order::strict;
      path = {thread.pe(), target};
    }
    const auto touch = [&](uint32_t owner, Extent extent, bool writes, Nature nature) {
      oracle.touches.push_back({line_, owner, extent, writes, nature, flight->start, {}, path});
      return oracle.touches.size() - 1;
    };
    flight->over_at_landing = {
        touch(target, remote, action != Action::get,
              !is_word ? Nature::bulk : (action == Action::amo ? Nature::amo : Nature::word))};
    const size_t buffer = touch(thread.pe(), local, action != Action::put, Nature::buffer);
    action == Action::put ? flight->over_at_landing.push_back(buffer) : void(flight->destination = buffer);
    if (action == Action::put && !is_word && pick(2) == 0) {
      post->transaction.flags = Transaction::sync_flag;
      post->remote_flag = any_flag().start;
      flight->over_at_landing.push_back(touch(target, *post->flag(), true, Nature::word));
    }
    bench.checker.post(thread.id, post, {});
    flying_.push_back(flight);
  }

  void land_one() {
    if (!flying_.empty()) land(*flying_[pick(flying_.size())]);
  }

  void land(Flight& flight) {
    if (flight.landed) return;
    const Post& post = *flight.post;
    std::vector<Node> before = {flight.start};
    for (const auto& earlier : flying_) {
      if (earlier.get() == &flight) break;
      const Post& other = *earlier->post;
      if (post.promised_order == Order::none || other.promised_order == Order::none || other.pe != post.pe ||
          other.target != post.target)
        continue;
      land(*earlier);
      before.push_back(*earlier->landed);
    }
    flight.landed = oracle.add_node(before);
    for (const size_t touch : flight.over_at_landing) oracle.touches[touch].end = flight.landed;
    const bool is_flagged = post.transaction.has(Transaction::sync_flag);
    const Word word{raw(post.target), is_flagged ? post.remote_flag : post.remote.address};
    if (post.is_word && post.fetches()) flight.seen = writes_[word];
    bench.checker.land(flight.post, values_[word]);
    if (!is_flagged && (!post.is_word || post.transaction.action == Action::get)) return;
    writes_[word].push_back(*flight.landed);
    values_[word] = post.is_put() ? 0 : values_[word] + 1;
  }

  void complete_one(Thread& thread) {
    if (thread.open.empty()) return;
    const auto place = thread.open.begin() + static_cast<ptrdiff_t>(pick(thread.open.size()));
    Flight& flight = **place;
    land(flight);
    bench.checker.complete(thread.id, *flight.post, Completion::global);
    flight.seen.push_back(*flight.landed);
    const Node node = step(thread, flight.seen);
    if (flight.destination) oracle.touches[*flight.destination].end = node;
    thread.open.erase(place);
  }

  std::mt19937 random_;
  bool has_sight_;
  uint32_t line_ = 0;
  std::vector<Thread> threads_;
  std::vector<std::shared_ptr<Flight>> flying_;
  std::array<std::vector<Node>, 2> releases_;
  std::array<std::deque<Node>, 2> channels_;
  std::map<Word, std::vector<Node>> writes_;
  std::map<Word, uint64_t> values_;
};

}  // namespace

TEST_CASE("the checker finds just the races that the oracle does, in random programs") {
  const Sight sight = GENERATE(Sight::full, Sight::none);
  size_t races = 0;
  for (uint32_t seed = 0; seed < 1000; ++seed) {
    CAPTURE(sight, seed);
    const RandomRun run(seed, sight);
    const auto expected = run.oracle.racing_lines();
    REQUIRE(run.bench.racing_lines() == expected);
    races += expected.size();
  }
  CHECK(races > 1000);
}

}  // namespace test
