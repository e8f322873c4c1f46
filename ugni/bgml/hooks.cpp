#include "hooks.hpp"

#include <algorithm>
#include <utility>

namespace gnisim::bgml {
namespace {

constexpr const char* lock_call = "BG1S_Lock";

struct Heading {
  Hooks::Note note;
  uint64_t number;
};

// Under --check, the target learns what the origin knew, and the origin what the target knew.
uint64_t object_of_note(int from, int to) {
  return gnisim_sync_object("bgml hook", static_cast<uint64_t>(from), static_cast<uint64_t>(to));
}

std::array<unsigned, 4> name_of(const BGQuad& resource) {
  return {resource.w0, resource.w1, resource.w2, resource.w3};
}

}  // namespace

void Hooks::send(const char* call, int rank, Tag tag, uint64_t number, const Letter& letter) {
  const Heading heading{letter.note, number};
  Bytes bytes(sizeof heading + letter.addresses.size() * sizeof(uint64_t));
  std::memcpy(bytes.data(), &heading, sizeof heading);
  std::ranges::copy(std::as_bytes(std::span(letter.addresses)), bytes.begin() + sizeof heading);
  gnisim_release(object_of_note(network_.pe(), rank), 0);
  network_.requests().send(call, rank, tag, std::move(bytes));
}

uint64_t Hooks::ask(const char* call, int rank, const Letter& request) {
  send(call, rank, request_tag, ++last_number_, request);
  return last_number_;
}

std::optional<Hooks::Letter> Hooks::take_answer(const char* call, int rank, uint64_t number) {
  auto answer = answers_.extract(number);
  if (answer) {
    gnisim_acquire(object_of_note(rank, network_.pe()), 0);
    return std::move(answer.mapped());
  }
  if (lost_.contains(rank)) end_job_for_loss(call, rank);
  if (network_.requests().is_lost(rank)) doubted_.insert(rank);
  return std::nullopt;
}

Hooks::Letter Hooks::await_answer(const char* call, int rank, uint64_t number) {
  const WaitScope waiting({"the cb_map or cb_notify of", rank, 1});
  for (;; gnisim_relax()) {
    network_.advance();
    serve();
    if (auto answer = take_answer(call, rank, number)) return std::move(*answer);
  }
}

unsigned Hooks::serve() {
  unsigned count = 0;
  lost_.merge(doubted_);
  while (const auto message = network_.requests().take_any(end_of_tags)) {
    if (message->bytes.size() < sizeof(Heading)) continue;
    Heading heading;
    std::memcpy(&heading, message->bytes.data(), sizeof heading);
    Letter letter{heading.note,
                  std::vector<uint64_t>((message->bytes.size() - sizeof heading) / sizeof(uint64_t))};
    std::copy(message->bytes.begin() + sizeof heading, message->bytes.end(),
              reinterpret_cast<std::byte*>(letter.addresses.data()));
    if (message->tag == answer_tag) {
      answers_[heading.number] = std::move(letter);
    } else {
      gnisim_acquire(object_of_note(message->from, network_.pe()), 0);
      serve({message->from, heading.number, std::move(letter)});
      ++count;
    }
  }
  return count;
}

void Hooks::offer_lock(Request request) {
  if (configuration.cb_lock == nullptr)
    end_job(lock_call, "PE %d asks for a lock, but this rank has no cb_lock", request.origin);
  BGQuad description = request.letter.note.quad;
  BGQuad out{};
  if (configuration.cb_lock(&description, configuration.cb_lock_clientdata, &out) == 0)
    return static_cast<void>(refused_.emplace_back(std::move(request), name_of(out)));
  send(lock_call, request.origin, answer_tag, request.number, {{.quad = out}});
}

void Hooks::serve(Request request) {
  auto& [note, addresses] = request.letter;
  if (note.kind == Kind::lock) return offer_lock(std::move(request));
  if (note.kind == Kind::unlock) {
    if (configuration.cb_unlock == nullptr)
      end_job("BG1S_Unlock", "PE %d gives a lock back, but this rank has no cb_unlock", request.origin);
    const auto resource = name_of(configuration.cb_unlock(&note.quad, configuration.cb_unlock_clientdata));
    for (auto& [waiting, awaited] : std::exchange(refused_, {})) {
      awaited == resource ? offer_lock(std::move(waiting))
                          : static_cast<void>(refused_.emplace_back(std::move(waiting), awaited));
    }
  }
  if (note.kind == Kind::arrival && configuration.cb_map != nullptr) {
    for (uint64_t& address : addresses)
      address = address_of(
          configuration.cb_map(reinterpret_cast<void*>(address), note.base, configuration.cb_map_clientdata));
  }
  if (!addresses.empty() && configuration.cb_notify != nullptr)
    configuration.cb_notify(reinterpret_cast<void*>(addresses.front()), note.bytes,
                            static_cast<unsigned>(request.origin), note.transfer,
                            note.kind == Kind::completion ? 1 : 0, configuration.cb_notify_clientdata);
  send("a BG1S callback", request.origin, answer_tag, request.number, request.letter);
}

}  // namespace gnisim::bgml
