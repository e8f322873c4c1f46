// One-sided transfers. Puts and gets are the NIC's, and so need nothing of their target. Posts that must keep
// their order take the one path that does.
//
// The NIC has no accumulate, so the origin makes it: it takes a lock at the target, gets the elements,
// combines them, and puts them back. The release of the lock follows those puts on the same path, so the call
// need not wait for them.
#pragma once

#include "callbacks.hpp"
#include "hooks.hpp"
#include "runs.hpp"
#include "types.hpp"

namespace gnisim::bgml {

// What all one-sided calls have.
struct OneSided {
  const char* call;
  int rank;
  unsigned base;
  BGML_Callback_t done;
  bool is_consistent;
};

// Each element becomes (source `scale` operand) `combine` destination. Either may be null, to leave it out.
struct Accumulation {
  size_t element_bytes;
  Combiner scale;
  const void* operand;
  Combiner combine;
};

class Transfers {
 public:
  Transfers(Network& network, Callbacks& callbacks, Hooks& hooks)
      : network_(network), callbacks_(callbacks), hooks_(hooks) {}

  void move(const OneSided& call, Direction direction, Runs runs);
  void accumulate(const OneSided& call, Runs runs, const Accumulation& accumulation);
  // The run's local end is the input. A null combiner swaps.
  void modify(const OneSided& call, Runs element, Combiner combine, void* output);
  // For a lock or an unlock. Unless it is null, `answer` gets the quad that comes back.
  void ask(const OneSided& call, const Hooks::Note& note, void* answer);

  // For the transfers so far with that rank, or with -1 with all. False, with no callback, if all have ended.
  bool await(int rank, const BGML_Callback_t& done);
  void drop_ended();

 private:
  struct Transfer {
    Transfer(int its_rank, uint64_t its_number) : rank(its_rank), number(its_number) {
      posts.on_failure = end_job_for_failure;
    }
    bool has_ended() const { return is_reported && posts.is_finished(); }

    int rank;
    uint64_t number;
    CompletionCounter posts;
    // Null while all its posts have completed within their calls.
    std::shared_ptr<Operation> operation;
    // Its callback has become due.
    bool is_reported = false;
  };
  // One call while it posts.
  struct Posting {
    const OneSided& call;
    uint64_t bytes;
    std::shared_ptr<Transfer> transfer;
    // The target has been told of its arrival, and must hear of its end.
    std::optional<Hooks::Letter> told;
  };

  static bool is_ordered(const OneSided& call) {
    return call.is_consistent && configuration.consistency != BG1S_ConsistencyModel_Relaxed;
  }
  Posting begin(const OneSided& call, Runs& runs);
  void post(Posting& posting, gni_post_descriptor_t& descriptor,
            Operation::Kind kind = Operation::Kind::non_blocking);
  // Gives how many runs it has taken into one post.
  size_t describe(gni_post_descriptor_t& descriptor, gnisim_pieces_t& pieces, int rank, Direction direction,
                  bool in_order, std::span<const Run> runs) const;
  void fetch(const OneSided& call, std::span<const Run> runs);
  void update(Posting& posting, std::vector<Run> batch, const Accumulation& accumulation);
  void store(Posting& posting, std::span<const Run> runs);
  void lock(const OneSided& call);
  void unlock(const Posting& posting);
  // Makes the callback wait for the posts' local completion, unless they have no buffer of the program's.
  void end(Posting& posting, bool needs_buffer, bool fetches = false);
  // Waits until the transfers with that rank have landed.
  void complete(int rank);

  Network& network_;
  Callbacks& callbacks_;
  Hooks& hooks_;
  const bool is_checking_ = gnisim_checking() != 0;
  uint64_t last_number_ = 0;
  int last_ordered_rank_ = -1;
  // Oldest first. Under --check they stay until the program has waited for them.
  std::list<std::shared_ptr<Transfer>> open_;
};

}  // namespace gnisim::bgml
