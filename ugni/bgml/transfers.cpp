#include "transfers.hpp"

#include <algorithm>
#include <cstdlib>

namespace gnisim::bgml {
namespace {

// An accumulate works on about this much at a time. It is a multiple of every element's size.
constexpr size_t batch_bytes_max = size_t{1} << 20;

void split_runs(std::vector<Run>& runs, size_t bytes_max) {
  if (std::ranges::none_of(runs, [=](const Run& run) { return run.bytes > bytes_max; })) return;
  for (const Run& run : std::exchange(runs, {})) {
    for (size_t done = 0; done < run.bytes; done += bytes_max)
      runs.push_back({run.local + done, run.remote + done, std::min(bytes_max, run.bytes - done)});
  }
}

// The first runs that do not overlap at the target, where each must see what the earlier one has left.
std::vector<Run> next_batch(std::span<const Run> runs) {
  std::map<uint64_t, uint64_t> ends;
  std::vector<Run> batch;
  for (size_t bytes = 0; const Run& run : runs) {
    const auto behind = ends.lower_bound(run.remote + run.bytes);
    if ((bytes += run.bytes) > batch_bytes_max ||
        (behind != ends.begin() && std::prev(behind)->second > run.remote))
      break;
    ends.emplace_hint(behind, run.remote, run.remote + run.bytes);
    batch.push_back(run);
  }
  return batch;
}

// Lays the runs' local ends side by side in the buffer.
void pack_into(std::byte* buffer, std::vector<Run>& runs) {
  for (Run& run : runs) run.local = std::exchange(buffer, buffer + run.bytes);
}

// The library's own memory comes from cb_alloc, if the program has one.
class Scratch {
 public:
  Scratch(const char* call, size_t bytes) : source_(configuration) {
    if (source_.cb_alloc == nullptr || source_.cb_free == nullptr) source_.cb_alloc = nullptr;
    memory_ = source_.cb_alloc != nullptr
                  ? source_.cb_alloc(static_cast<unsigned>(bytes), source_.cb_alloc_clientdata)
                  : std::malloc(bytes);
    if (memory_ == nullptr)
      end_job_for_failure(call, text_of("there is no memory for %zu bytes", bytes).c_str());
  }
  Scratch(const Scratch&) = delete;
  ~Scratch() {
    source_.cb_alloc != nullptr ? source_.cb_free(memory_, source_.cb_free_clientdata) : std::free(memory_);
  }

  std::byte* data() const { return static_cast<std::byte*>(memory_); }

 private:
  BG1S_Configuration_t source_;
  void* memory_;
};

}  // namespace

Transfers::Posting Transfers::begin(const OneSided& call, Runs& runs) {
  // One path keeps the order only to one rank.
  if (is_ordered(call) && configuration.consistency == BG1S_ConsistencyModel_Sequential) {
    if (const int former = std::exchange(last_ordered_rank_, call.rank); former != call.rank)
      complete(former);
  }
  Posting posting{call, runs.bytes(), std::make_shared<Transfer>(call.rank, ++last_number_)};
  if (!runs.all.empty() && network_.has_hooks(call.rank)) {
    const Hooks::Note note{Hooks::Kind::arrival, call.base, static_cast<unsigned>(posting.bytes),
                           static_cast<unsigned>(last_number_)};
    posting.told =
        hooks_.await_answer(call.call, call.rank, hooks_.ask(call.call, call.rank, {note, runs.anchors()}));
    runs.move_anchors(posting.told->addresses);
  }
  for (const Run& run : runs.all)
    require_pointer(call.call, "the address at the target", reinterpret_cast<void*>(run.remote));
  return posting;
}

void Transfers::post(Posting& posting, gni_post_descriptor_t& descriptor, Operation::Kind kind) {
  Transfer& transfer = *posting.transfer;
  gni_ep_handle_t endpoint = network_.endpoint_to(transfer.rank);
  if (!transfer.operation) {
    // Under --check none completes at once, since it is in flight until the program may know better.
    const gni_return_t offered = is_checking_ ? GNI_RC_NOT_DONE : post_to(endpoint, descriptor);
    if (offered != GNI_RC_NOT_DONE) return require(offered, "post the transfer");
    transfer.operation = std::make_shared<Operation>(posting.call.call, posting.bytes, kind);
  }
  if (descriptor.type == GNI_POST_FMA_PUT || descriptor.type == GNI_POST_RDMA_PUT)
    descriptor.cq_mode |= GNI_CQMODE_LOCAL_EVENT;
  require(network_.transport().post(endpoint, descriptor, transfer.posts, transfer.operation),
          "post the transfer");
}

size_t Transfers::describe(gni_post_descriptor_t& descriptor, gnisim_pieces_t& pieces, int rank,
                           Direction direction, bool in_order, std::span<const Run> runs) const {
  const Run& first = runs.front();
  describe_move(descriptor, direction, first.bytes >= offload_bytes,
                in_order ? GNI_DLVMODE_IN_ORDER : GNI_DLVMODE_PERFORMANCE, network_.at(rank, first.remote),
                first.local, first.bytes, network_.local_handle());
  if (first.bytes > GNISIM_PIECE_BYTES_MAX || runs.size() == 1 || runs[1].local < first.local + first.bytes ||
      runs[1].remote < first.remote + first.bytes)
    return 1;
  pieces = {1, static_cast<uint64_t>(runs[1].local - first.local), runs[1].remote - first.remote};
  for (const Run& run : runs.subspan(1, std::min<size_t>(runs.size(), GNISIM_PIECES_MAX) - 1)) {
    if (run.bytes != first.bytes ||
        address_of(run.local) != address_of(first.local) + pieces.count * pieces.local_stride ||
        run.remote != first.remote + pieces.count * pieces.remote_stride)
      break;
    ++pieces.count;
  }
  // Any two runs have a stride, but may lie in different objects.
  if (pieces.count < 3) return 1;
  descriptor.cq_mode |= GNISIM_CQMODE_PIECES;
  descriptor.next_descr = &pieces;
  return pieces.count;
}

void Transfers::end(Posting& posting, bool needs_buffer, bool fetches) {
  const OneSided& call = posting.call;
  const std::shared_ptr<Transfer>& transfer = posting.transfer;
  if (posting.told) {
    network_.wait(transfer->posts, call.rank);
    if (transfer->operation) transfer->operation->retire();
    posting.told->note.kind = Hooks::Kind::completion;
    posting.told->addresses.resize(1);
    hooks_.await_answer(call.call, call.rank, hooks_.ask(call.call, call.rank, *posting.told));
  }
  if (!transfer->operation && transfer->posts.is_finished()) return callbacks_.add(call.done);
  open_.push_back(transfer);
  network_.transport().reap();
  callbacks_.add(call.done, [transfer, needs_buffer, fetches] {
    if (needs_buffer && transfer->posts.unreleased != 0) return false;
    if (needs_buffer)
      fetches ? transfer->operation->retire() : gnisim_operation_release(&transfer->operation->mark);
    return transfer->is_reported = true;
  });
}

void Transfers::move(const OneSided& call, Direction direction, Runs runs) {
  Posting posting = begin(call, runs);
  split_runs(runs.all, post_bytes_max);
  for (std::span<const Run> rest = runs.all; !rest.empty();) {
    gni_post_descriptor_t descriptor{};
    gnisim_pieces_t pieces{};
    rest = rest.subspan(describe(descriptor, pieces, call.rank, direction, is_ordered(call), rest));
    post(posting, descriptor);
  }
  end(posting, true, direction == Direction::get);
}

void Transfers::lock(const OneSided& call) {
  const RemoteAddress word = network_.lock_word_of(call.rank);
  for (uint64_t holder = 0;; gnisim_relax()) {
    // All that a rank has posted lands before it counts as ended.
    const uint64_t ended = holder != 0 && gnisim_pe_ended(static_cast<int>(holder - 1)) != 0 ? holder : 0;
    CompletionCounter posts;
    gni_post_descriptor_t descriptor{};
    describe_amo(descriptor, {GNI_FMA_ATOMIC_CSWAP, 0, network_.pe() + uint64_t{1}}, GNI_DLVMODE_IN_ORDER,
                 word, &holder, network_.local_handle());
    network_.post_step(call.call, word.endpoint, descriptor, posts);
    network_.wait(posts, call.rank);
    if (holder == 0) return;
    if (holder == ended) end_job_for_loss(call.call, static_cast<int>(holder - 1));
  }
}

void Transfers::unlock(const Posting& posting) {
  const RemoteAddress word = network_.lock_word_of(posting.call.rank);
  gni_post_descriptor_t descriptor{};
  describe_amo(descriptor, {GNI_FMA_ATOMIC_AND, 0}, GNI_DLVMODE_IN_ORDER, word, nullptr,
               network_.local_handle());
  network_.post_step(posting.call.call, word.endpoint, descriptor, posting.transfer->posts, Step::repair);
}

void Transfers::fetch(const OneSided& call, std::span<const Run> runs) {
  CompletionCounter posts;
  while (!runs.empty()) {
    gni_post_descriptor_t descriptor{};
    gnisim_pieces_t pieces{};
    runs = runs.subspan(describe(descriptor, pieces, call.rank, Direction::get, true, runs));
    network_.post_step(call.call, network_.endpoint_to(call.rank), descriptor, posts);
  }
  network_.wait(posts, call.rank);
}

void Transfers::store(Posting& posting, std::span<const Run> runs) {
  const CallScope terms(GNISIM_CALL_ACCUMULATE | GNISIM_CALL_OWN_BUFFER);
  while (!runs.empty()) {
    gni_post_descriptor_t descriptor{};
    gnisim_pieces_t pieces{};
    runs = runs.subspan(describe(descriptor, pieces, posting.call.rank, Direction::put, true, runs));
    descriptor.cq_mode |= GNISIM_CQMODE_BUFFERED;
    post(posting, descriptor);
  }
}

void Transfers::update(Posting& posting, std::vector<Run> batch, const Accumulation& accumulation) {
  const size_t bytes = Runs{batch}.bytes();
  const size_t count = bytes / accumulation.element_bytes;
  const Scratch scratch(posting.call.call, 2 * bytes);
  std::byte* values = scratch.data();
  std::byte* operands = values + bytes;
  for (std::byte* next = values; const Run& run : batch) {
    gnisim_access(run.local, run.bytes, GNISIM_ACCESS_LOAD);
    next = std::copy_n(run.local, run.bytes, next);
  }
  if (accumulation.scale != nullptr) {
    for (size_t offset = 0; offset < bytes; offset += accumulation.element_bytes)
      std::memcpy(operands + offset, accumulation.operand, accumulation.element_bytes);
    accumulation.scale(values, operands, count);
  }
  if (accumulation.combine != nullptr) {
    pack_into(operands, batch);
    fetch(posting.call, batch);
    accumulation.combine(values, operands, count);
  }
  pack_into(values, batch);
  store(posting, batch);
}

void Transfers::accumulate(const OneSided& call, Runs runs, const Accumulation& accumulation) {
  for (const Run& run : runs.all) {
    if (run.bytes % accumulation.element_bytes != 0)
      end_job(call.call, "a run of %zu bytes is no whole number of elements of %zu", run.bytes,
              accumulation.element_bytes);
  }
  Posting posting = begin(call, runs);
  split_runs(runs.all, batch_bytes_max);
  if (!runs.all.empty()) lock(call);
  for (std::span<const Run> rest = runs.all; !rest.empty();) {
    std::vector<Run> batch = next_batch(rest);
    rest = rest.subspan(batch.size());
    update(posting, std::move(batch), accumulation);
  }
  if (!runs.all.empty()) unlock(posting);
  end(posting, false);
}

void Transfers::modify(const OneSided& call, Runs element, Combiner combine, void* output) {
  using Value = std::array<uint64_t, 2>;
  Posting posting = begin(call, element);
  const auto [input, address, bytes] = element.all.front();
  const auto run_at = [address = address, bytes = bytes](Value& value) {
    return std::array{Run{reinterpret_cast<std::byte*>(&value), address, bytes}};
  };
  gnisim_access(input, bytes, GNISIM_ACCESS_LOAD);
  Value old{};
  lock(call);
  fetch(call, run_at(old));
  for (Value expected = {~old[0]}; expected != old;) {
    Value next{};
    std::memcpy(&next, input, bytes);
    expected = old;
    if (combine != nullptr) combine(&next, &old, 1);
    if ((bytes != sizeof(uint32_t) && bytes != sizeof(uint64_t)) || address % bytes != 0) {
      store(posting, run_at(next));
      break;
    }
    // Puts take no lock, so a word is changed by an AMO, and again if a put has come in between.
    const uint32_t command =
        (bytes == sizeof(uint32_t) ? GNI_FMA_ATOMIC2_FCSWAP_S : GNI_FMA_ATOMIC2_FCSWAP) | GNISIM_AMO_ANY_CHIP;
    gni_post_descriptor_t descriptor{};
    describe_amo(descriptor, {command, expected[0], next[0], static_cast<uint32_t>(bytes)},
                 GNI_DLVMODE_IN_ORDER, network_.at(call.rank, address), &old, network_.local_handle());
    descriptor.cq_mode |= GNISIM_CQMODE_RESEND;
    const CallScope terms(GNISIM_CALL_OWN_BUFFER);
    post(posting, descriptor, Operation::Kind::blocking);
    network_.wait(posting.transfer->posts, call.rank);
  }
  network_.wait(posting.transfer->posts, call.rank);
  if (posting.transfer->operation) posting.transfer->operation->retire();
  unlock(posting);
  std::memcpy(output, &old, bytes);
  gnisim_access(output, bytes, GNISIM_ACCESS_STORE);
  end(posting, false);
}

void Transfers::ask(const OneSided& call, const Hooks::Note& note, void* answer) {
  Runs none;
  const std::shared_ptr<Transfer> transfer = begin(call, none).transfer;
  // The request is a message, which takes another way than the transfers before it.
  if (is_ordered(call)) complete(call.rank);
  const uint64_t number = hooks_.ask(call.call, call.rank, {note});
  open_.push_back(transfer);
  callbacks_.add(call.done, [this, call, transfer, number, answer] {
    const std::optional<Hooks::Letter> letter = hooks_.take_answer(call.call, call.rank, number);
    if (letter && answer != nullptr) std::memcpy(answer, &letter->note.quad, sizeof(BGQuad));
    return transfer->is_reported = letter.has_value();
  });
}

void Transfers::complete(int rank) {
  for (const std::shared_ptr<Transfer>& transfer : open_) {
    if (transfer->rank != rank) continue;
    network_.wait(transfer->posts, rank);
    if (transfer->operation) transfer->operation->retire();
  }
}

bool Transfers::await(int rank, const BGML_Callback_t& done) {
  const auto have_ended = [this, rank, last = last_number_] {
    const auto is_awaited = [=](const auto& transfer) {
      return (rank < 0 || transfer->rank == rank) && transfer->number <= last;
    };
    if (std::ranges::any_of(
            open_, [&](const auto& transfer) { return is_awaited(transfer) && !transfer->has_ended(); }))
      return false;
    // That retires their operations.
    open_.remove_if(is_awaited);
    return true;
  };
  network_.transport().reap();
  if (have_ended()) return false;
  callbacks_.add(done, have_ended);
  return true;
}

void Transfers::drop_ended() {
  // A program need never wait, so the checker takes the oldest for complete.
  const size_t kept = is_checking_ ? 16384 : 0;
  while (open_.size() > kept && open_.front()->has_ended()) open_.pop_front();
}

}  // namespace gnisim::bgml
