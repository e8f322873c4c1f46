#include "nic_sim/checker/flag_words.hpp"

#include <algorithm>

namespace gnisim::checker {
namespace {

bool was_seen(const FlagWords::Word& word, Time landed, const VectorClock& clock) {
  for (const auto& [reader, sightings] : word.sightings) {
    for (const auto& [read, known] : sightings) {
      if (read > landed && clock.knows({reader, std::max(known, landed)})) return true;
    }
  }
  return false;
}

}  // namespace

FlagWords::Word& FlagWords::at(Space space, Extent extent, Time now) {
  Word& word = words_[{space, extent.start}];
  word.bytes = std::max(word.bytes, extent.bytes);
  word.used = now;
  return word;
}

SharedPost FlagWords::add_herald(Word& word, SharedPost post) {
  constexpr size_t heralds_max = 64;
  std::erase_if(word.heralds, [&](const SharedPost& earlier) {
    return post->follows(*earlier) || earlier->remote_end.is_known_to(word.clock);
  });
  word.heralds.push_back(std::move(post));
  if (word.heralds.size() <= heralds_max) return nullptr;
  SharedPost oldest = word.heralds.front();
  word.heralds.erase(word.heralds.begin());
  return oldest;
}

void FlagWords::add_sighting(Word& word, Time read, Epoch known) {
  auto& sightings = word.sightings[known.timeline];
  // The two oldest become one that tells no less than both, so that no false alarm comes of it.
  if (sightings.size() == sightings.capacity()) {
    sightings[1] = {std::max(sightings[0].read, sightings[1].read), sightings[0].known};
    sightings.erase(sightings.begin());
  }
  sightings.push_back({read, known.time});
}

bool FlagWords::were_seen(Space space, Extent extent, Time landed, const VectorClock& clock) const {
  Address unseen = extent.start;
  for_each(space, extent, [&](Extent own, const Word& word) {
    if (own.start <= unseen && was_seen(word, landed, clock)) unseen = std::max(unseen, own.end());
  });
  return unseen >= extent.end();
}

}  // namespace gnisim::checker
