// The words by which a program synchronises: those that AMOs, flags, puts of one word and atomic stores
// write. Whoever reads one atomically learns what its writers knew, and that their writes have landed.
#pragma once

#include <map>

#include "nic_sim/checker/access.hpp"

namespace gnisim::checker {

class FlagWords {
 public:
  struct Word {
    uint64_t bytes = 0;
    VectorClock clock;
    // The latest writes whose landing also tells of other data.
    std::vector<SharedPost> heralds;
    // What it holds, unless its owner has stored to it unseen.
    uint64_t value = 0;
    Time used = 0;
    // By thread, oldest first: when it has read the word, and from when on it has known the result.
    struct Sighting {
      Time read;
      Time known;
    };
    std::map<Timeline, boost::container::static_vector<Sighting, 4>> sightings;
  };

  size_t size() const { return words_.size(); }
  Word& at(Space space, Extent extent, Time now);
  // Gives the oldest, if that has had to make room.
  static SharedPost add_herald(Word& word, SharedPost post);
  static void add_sighting(Word& word, Time read, Epoch known);

  template <class Visit>
  void for_each(Space space, Extent extent, Visit visit) const {
    constexpr uint64_t bytes_max = 16;
    const Address lowest{raw(extent.start) - std::min(raw(extent.start), bytes_max - 1)};
    for (auto word = words_.lower_bound({space, lowest});
         word != words_.end() && word->first < Place{space, extent.end()}; ++word) {
      if (const Extent own{word->first.address, word->second.bytes}; own.overlaps(extent))
        visit(own, word->second);
    }
  }

  // Whether the clock knows of atomic reads of all these bytes that came after `landed`.
  bool were_seen(Space space, Extent extent, Time landed, const VectorClock& clock) const;

  template <class IsOver>
  void drop(IsOver is_over) {
    std::erase_if(words_, [&](const auto& word) { return is_over(word.second); });
  }
  void drop(Space space, Extent extent) {
    words_.erase(words_.lower_bound({space, extent.start}), words_.lower_bound({space, extent.end()}));
  }

 private:
  std::map<Place, Word> words_;
};

}  // namespace gnisim::checker
