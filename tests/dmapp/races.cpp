// Every shape of put and get, against a stream of AMOs on the same words. The AMOs flip only the low half of
// each word, so its high half must stay what was last written, and its low half must be all zeros or all
// ones.
#include <atomic>
#include <random>

#include "tests/dmapp/rig.hpp"

using namespace test;

namespace {

constexpr size_t hot_words = 4;
constexpr size_t long_words = 1024;
constexpr uint64_t low_half = 0xFFFF'FFFF;
constexpr uint64_t rounds = 150;

using Words = std::vector<uint64_t>;

// Some PE's memory, whose first words are under the AMOs.
struct Place {
  uint64_t* words;
  dmapp_seg_desc_t* segment;
  dmapp_pe_t pe;
};

// Each writes or reads all hot words. `near` has `long_words`.
using Shape = void (*)(const Place& far, uint64_t* near);

constexpr std::array<ptrdiff_t, hot_words> indexes = {0, 1, 2, 3};
ptrdiff_t* index_list() { return const_cast<ptrdiff_t*>(indexes.data()); }

constexpr auto put_shapes = std::to_array<Shape>({
    [](const Place& far, uint64_t* near) {
      for (size_t word = 0; word < hot_words; ++word)
        OK(dmapp_put(far.words + word, far.segment, far.pe, near, 1, DMAPP_QW));
    },
    [](const Place& far, uint64_t* near) {
      OK(dmapp_put(far.words, far.segment, far.pe, near, hot_words, DMAPP_QW));
    },
    [](const Place& far, uint64_t* near) {
      OK(dmapp_put(far.words, far.segment, far.pe, near, 8 * hot_words + 3, DMAPP_BYTE));
    },
    [](const Place& far, uint64_t* near) {
      OK(dmapp_put(far.words, far.segment, far.pe, near, long_words, DMAPP_QW));
    },
    [](const Place& far, uint64_t* near) {
      OK(dmapp_put_flag(far.words, far.segment, far.pe, near, hot_words - 1, DMAPP_QW,
                        far.words + hot_words - 1, *near));
    },
    [](const Place& far, uint64_t* near) {
      OK(dmapp_iput(far.words, far.segment, far.pe, near, 1, 2, hot_words, DMAPP_QW));
    },
    [](const Place& far, uint64_t* near) {
      OK(dmapp_ixput(far.words, far.segment, far.pe, near, index_list(), hot_words, DMAPP_QW));
    },
    [](const Place& far, uint64_t* near) {
      OK(dmapp_put_nbi(far.words, far.segment, far.pe, near, long_words, DMAPP_QW));
      OK(dmapp_gsync_wait());
    },
});

constexpr auto get_shapes = std::to_array<Shape>({
    [](const Place& far, uint64_t* near) {
      for (size_t word = 0; word < hot_words; ++word)
        OK(dmapp_get(near + word, far.words + word, far.segment, far.pe, 1, DMAPP_QW));
    },
    [](const Place& far, uint64_t* near) {
      OK(dmapp_get(near, far.words, far.segment, far.pe, hot_words, DMAPP_QW));
    },
    [](const Place& far, uint64_t* near) {
      OK(dmapp_get(near, far.words, far.segment, far.pe, long_words, DMAPP_QW));
    },
    [](const Place& far, uint64_t* near) {
      for (size_t word = 0; word < 2; ++word)
        OK(dmapp_iget(near + word, far.words + word, far.segment, far.pe, 2, 2, 2, DMAPP_QW));
    },
    [](const Place& far, uint64_t* near) {
      OK(dmapp_ixget(near, far.words, far.segment, far.pe, index_list(), hot_words, DMAPP_QW));
    },
    [](const Place& far, uint64_t* near) {
      for (size_t word = 0; word < hot_words; ++word)
        OK(dmapp_afadd_qw(near + word, far.words + word, far.segment, far.pe, 0));
    },
});

void check_hot_words(const Place& place, Shape get, uint64_t round) {
  Words seen(long_words);
  get(place, seen.data());
  for (size_t word = 0; word < hot_words; ++word) {
    CHECK_EQ(seen[word] >> 32, round);
    CHECK_EQ(seen[word] & low_half, (seen[word] & 1) * low_half);
  }
}

// PE 1 makes the AMOs on PE 0's memory, for as long as `writer` runs `write` in rounds.
template <class Write>
void race(dmapp_pe_t writer, Write write) {
  Rig rig;
  std::mt19937 random(17);  // NOLINT(cert-msc32-c,cert-msc51-cpp): a test must repeat
  for (const Target::Kind kind : all_kinds) {
    Target::Storage on_stack{};
    Target target(rig, kind, on_stack);
    const Place place{target.at(0), &target.segments[0], 0};
    const std::atomic_ref is_over(rig.heap[long_words + kind]);
    for (size_t word = 0; rig.pe == 1 && is_over == 0; ++word)
      OK(dmapp_axor_qw(place.words + word % hot_words, place.segment, 0, low_half));
    for (uint64_t round = 1; rig.pe == writer && round <= rounds; ++round) {
      write(rig, place, round << 32, random);
      check_hot_words(place, get_shapes[random() % get_shapes.size()], round);
    }
    uint64_t one = 1;
    if (rig.pe == writer) OK(dmapp_put(&rig.heap[long_words + kind], &rig.sheap_seg, 1, &one, 1, DMAPP_QW));
    barrier();
  }
}

}  // namespace

JOB_TEST("no AMO undoes a put of any shape, on any kind of memory", .pes = 3) {
  race(2, [](Rig& /*rig*/, const Place& place, uint64_t value, std::mt19937& random) {
    Words source(long_words, value);
    put_shapes[random() % put_shapes.size()](place, source.data());
  });
}

JOB_TEST("no AMO undoes what a get of any shape has fetched, into any kind of memory", .pes = 3) {
  race(0, [](Rig& rig, const Place& place, uint64_t value, std::mt19937& random) {
    const Place origin{rig.heap, &rig.sheap_seg, 2};
    Words source(hot_words, value);
    OK(dmapp_put(origin.words, origin.segment, origin.pe, source.data(), hot_words, DMAPP_QW));
    get_shapes[random() % get_shapes.size()](origin, place.words);
  });
}
