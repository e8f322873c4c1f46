// Random sequences of every transfer, against a plain copy of all PEs' memory. All PEs draw the same
// sequence, and take turns to act on it.
#include <numeric>
#include <random>

#include "tests/dmapp/rig.hpp"

using namespace test;

// Calls the function in the form that was drawn, and waits for it.
#define IN_SOME_FORM(name, ...)                                                   \
  act([&] { return name(__VA_ARGS__); }, [&] { return name##_nbi(__VA_ARGS__); }, \
      [&](dmapp_syncid_handle_t* syncid) { return name##_nb(__VA_ARGS__, syncid); })

namespace {

using Bytes = std::vector<uint8_t>;

class Trial {
 public:
  Trial(Rig& rig, Target& target, uint64_t seed)
      : rig_(rig), target_(target), random_(seed), model_(rig.npes, Bytes(Target::bytes)) {}

  void step(int actor) {
    acts_ = actor == rig_.pe;
    form_ = below(3);
    pe_ = static_cast<dmapp_pe_t>(below(rig_.npes));
    type_ = static_cast<dmapp_type_t>(below(4));
    element_ = std::array<size_t, 4>{16, 8, 4, 1}[type_];
    local_.resize(Target::bytes);
    std::iota(local_.begin(), local_.end(), static_cast<uint8_t>(random_()));
    expected_ = local_;
    const std::array shapes = {&Trial::contiguous, &Trial::strided, &Trial::indexed,
                               &Trial::listed,     &Trial::flagged, &Trial::atomic};
    (this->*shapes[below(shapes.size())])(below(2) == 0);
    if (acts_) CHECK(local_ == expected_);
  }

  void compare() const { CHECK(std::memcmp(target_.own, model_[rig_.pe].data(), Target::bytes) == 0); }

 private:
  size_t below(size_t limit) { return random_() % limit; }
  // Mostly small; now and then past the offload threshold, and past what one post takes.
  size_t some_count(size_t most) { return 1 + below(below(4) == 0 ? most : std::min<size_t>(most, 12)); }
  uint8_t* far(size_t offset) const { return target_.at<uint8_t>(pe_) + offset; }
  dmapp_seg_desc_t* segment() const { return &target_.segments[pe_]; }

  void model_copy(bool is_put, dmapp_pe_t pe, size_t remote, size_t local, size_t bytes) {
    is_put ? std::memcpy(&model_[pe][remote], &local_[local], bytes)
           : std::memcpy(&expected_[local], &model_[pe][remote], bytes);
  }

  template <class Blocking, class Implicit, class Explicit>
  void act(Blocking blocking, Implicit implicit, Explicit with_syncid) const {
    dmapp_syncid_handle_t syncid = nullptr;
    if (!acts_) return;
    OK(form_ == 0 ? blocking() : form_ == 1 ? implicit() : with_syncid(&syncid));
    if (form_ != 0) OK(form_ == 1 ? dmapp_gsync_wait() : dmapp_syncid_wait(&syncid));
  }

  void contiguous(bool is_put) {
    const size_t count = some_count(30000 / element_);
    const size_t remote = below(30000);
    const size_t local = below(30000);
    model_copy(is_put, pe_, remote, local, count * element_);
    is_put ? IN_SOME_FORM(dmapp_put, far(remote), segment(), pe_, &local_[local], count, type_)
           : IN_SOME_FORM(dmapp_get, &local_[local], far(remote), segment(), pe_, count, type_);
  }

  void strided(bool is_put) {
    const size_t alignment = is_put ? 1 : 4;
    const size_t count = some_count(14000 / element_ / alignment) * alignment;
    const size_t remote = below(100) * alignment;
    const auto here = static_cast<ptrdiff_t>(1 + below(4));
    const auto there = static_cast<ptrdiff_t>(1 + below(4));
    for (size_t index = 0; index < count; ++index)
      model_copy(is_put, pe_, remote + index * there * element_, index * here * element_, element_);
    is_put ? IN_SOME_FORM(dmapp_iput, far(remote), segment(), pe_, local_.data(), there, here, count, type_)
           : IN_SOME_FORM(dmapp_iget, local_.data(), far(remote), segment(), pe_, here, there, count, type_);
  }

  void indexed(bool is_put) {
    std::vector<ptrdiff_t> indexes(3000);
    std::iota(indexes.begin(), indexes.end(), 0);
    std::shuffle(indexes.begin(), indexes.end(), random_);
    indexes.resize(some_count(indexes.size()));
    is_put |= type_ == DMAPP_BYTE;
    for (size_t index = 0; index < indexes.size(); ++index)
      model_copy(is_put, pe_, 8 + indexes[index] * element_, index * element_, element_);
    is_put ? IN_SOME_FORM(dmapp_ixput, far(8), segment(), pe_, local_.data(), indexes.data(), indexes.size(),
                          type_)
           : IN_SOME_FORM(dmapp_ixget, local_.data(), far(8), segment(), pe_, indexes.data(), indexes.size(),
                          type_);
  }

  void listed(bool is_put) {
    if (!target_.is_symmetric) return;
    std::vector<dmapp_pe_t> pes(rig_.npes);
    std::iota(pes.begin(), pes.end(), 0);
    std::shuffle(pes.begin(), pes.end(), random_);
    const auto listed = static_cast<uint32_t>(1 + below(pes.size()));
    const size_t count = some_count(10000 / element_);
    const size_t remote = below(30000);
    const bool one_block = is_put && below(2) == 0;
    for (size_t index = 0; index < listed; ++index)
      model_copy(is_put, pes[index], remote, one_block ? 0 : index * count * element_, count * element_);
    if (!is_put)
      return IN_SOME_FORM(dmapp_gather_ixpe, local_.data(), far(remote), segment(), pes.data(), listed, count,
                          type_);
    one_block ? IN_SOME_FORM(dmapp_put_ixpe, far(remote), segment(), pes.data(), listed, local_.data(), count,
                             type_)
              : IN_SOME_FORM(dmapp_scatter_ixpe, far(remote), segment(), pes.data(), listed, local_.data(),
                             count, type_);
  }

  void flagged(bool /*is_put*/) {
    const size_t count = some_count(30000 / element_) - 1;
    const size_t remote = 8 + below(30000);
    const uint64_t flag = random_();
    model_copy(true, pe_, remote, 0, count * element_);
    std::memcpy(model_[pe_].data(), &flag, 8);
    IN_SOME_FORM(dmapp_put_flag, far(remote), segment(), pe_, local_.data(), count, type_, far(0), flag);
  }

  void atomic(bool fetches) {
    const size_t remote = below(64) * 8;
    auto& word = *reinterpret_cast<int64_t*>(&model_[pe_][remote]);
    const size_t op = below(fetches ? 6 : 4);
    const auto a = op == 5 && below(2) == 0 ? word : static_cast<int64_t>(random_());
    const auto b = static_cast<int64_t>(random_());
    if (fetches) model_copy(false, pe_, remote, 0, 8);
    word = std::array{static_cast<int64_t>(static_cast<uint64_t>(word) + a),
                      word & a,
                      word | a,
                      word ^ a,
                      (word & a) ^ b,
                      word == a ? b : word}[op];
    void* old = local_.data();
    switch (op) {
      case 0:
        return fetches ? IN_SOME_FORM(dmapp_afadd_qw, old, far(remote), segment(), pe_, a)
                       : IN_SOME_FORM(dmapp_aadd_qw, far(remote), segment(), pe_, a);
      case 1:
        return fetches ? IN_SOME_FORM(dmapp_afand_qw, old, far(remote), segment(), pe_, a)
                       : IN_SOME_FORM(dmapp_aand_qw, far(remote), segment(), pe_, a);
      case 2:
        return fetches ? IN_SOME_FORM(dmapp_afor_qw, old, far(remote), segment(), pe_, a)
                       : IN_SOME_FORM(dmapp_aor_qw, far(remote), segment(), pe_, a);
      case 3:
        return fetches ? IN_SOME_FORM(dmapp_afxor_qw, old, far(remote), segment(), pe_, a)
                       : IN_SOME_FORM(dmapp_axor_qw, far(remote), segment(), pe_, a);
      case 4: return IN_SOME_FORM(dmapp_afax_qw, old, far(remote), segment(), pe_, a, b);
      default: return IN_SOME_FORM(dmapp_acswap_qw, old, far(remote), segment(), pe_, a, b);
    }
  }

  Rig& rig_;
  Target& target_;
  std::mt19937_64 random_;
  std::vector<Bytes> model_;
  bool acts_ = false;
  size_t form_ = 0;
  dmapp_pe_t pe_ = 0;
  dmapp_type_t type_ = DMAPP_BYTE;
  size_t element_ = 1;
  Bytes local_;
  Bytes expected_;
};

}  // namespace

JOB_TEST("random transfers of all shapes, types, forms and memory kinds match a model", .pes = 3) {
  // TEST_SEED tries other sequences.
  const char* seed = getenv("TEST_SEED");
  Rig rig;
  for (const Target::Kind kind : all_kinds) {
    Target::Storage storage;
    Target target(rig, kind, storage);
    Trial trial(rig, target, (seed != nullptr ? std::stoull(seed) : 1) * all_kinds.size() + kind);
    for (int turn = 0; turn < 30; ++turn) {
      for (int step = 0; step < 15; ++step) trial.step(turn % rig.npes);
      barrier();
      trial.compare();
      barrier();
    }
  }
}
