#include "network.hpp"

namespace gnisim::bgml {
namespace {

constexpr Domain::Settings domain_settings{
    .first_instance = 0xB631'0000, .posts_max = 4096, .has_local_events = true};

}  // namespace

// A transfer's counter ends the job if it fails, and the mailboxes mend their own failures.
Network::Network(bool has_hooks)
    : Domain(domain_settings), transport_(*this, [](const char*, int, const char*) {}) {
  cards_ = start<RankCard>("BGML_Messager_Init", [&](RankCard& own) {
    own.has_hooks = has_hooks;
    open_memory(own);
  });
}

void Network::open_memory(RankCard& own) {
  // The two parts are registered apart, so they share no page.
  constexpr size_t page = 65536;
  const size_t mailboxes = Mailboxes::memory_bytes(static_cast<size_t>(pes()), Mailboxes::Slots::also_long);
  const size_t part = (sizeof(Words) + mailboxes + page - 1) / page * page;
  memory_ = map_memory(2 * part);
  std::byte* second = memory_.get() + part;
  words_ = reinterpret_cast<Words*>(memory_.get());
  doorbell_ = reinterpret_cast<uint64_t*>(second);
  mail_.emplace(*this, transport_, words_ + 1, Mailboxes::Slots::also_long,
                [this](int rank, const void* at) { return in(rank, &RankCard::mail, at); });
  requests_.emplace(*this, transport_, second + sizeof(Words), Mailboxes::Slots::also_long,
                    [this](int rank, const void* at) { return in(rank, &RankCard::requests, at); });
  request_events_.open(nic());
  own.mail = expose("the library's memory", words_, part, &wake_ups());
  own.requests = expose("the library's memory", second, part, &request_events_);
  require(gnisim_mem_register_all(nic(), &own.everything), "register the process's memory");
}

bool Network::has_hooks(int rank) const {
  const Hooks told = words_->hooks.at(static_cast<size_t>(rank)).load(std::memory_order_acquire);
  return told == Hooks::as_on_card ? cards_[rank].has_hooks : told == Hooks::some;
}

void Network::announce_hooks(const char* call, bool has_hooks) {
  const Hooks hooks = has_hooks ? Hooks::some : Hooks::none;
  // Only the post to a rank that has ended can fail, and that rank need not know.
  CompletionCounter posts;
  for (int rank = 0; rank < pes(); ++rank) {
    const RemoteAddress theirs = in(rank, &RankCard::mail, &words_->hooks.at(static_cast<size_t>(pe())));
    gni_post_descriptor_t descriptor{};
    describe_post(descriptor, GNI_POST_FMA_PUT, GNI_DLVMODE_PERFORMANCE, theirs, &hooks, sizeof hooks);
    require(transport_.post_step(call, theirs.endpoint, descriptor, posts, Step::repair), "post");
  }
  wait(posts, -1);
}

void Network::wake_own_thread(const char* call) {
  transport_.credit(call, in(pe(), &RankCard::requests, doorbell_), 1);
}

void Network::advance() {
  take_wake_ups();
  transport_.reap();
  mail_->advance();
  requests_->advance();
}

void Network::wait(const CompletionCounter& posts, int rank) {
  if (posts.is_finished()) return;
  const WaitScope waiting({rank < 0 ? "its transfers to complete" : "its transfers with", rank, 1});
  for (advance(); !posts.is_finished(); advance()) doze();
}

void Network::post_step(const char* call, gni_ep_handle_t endpoint, gni_post_descriptor_t& descriptor,
                        CompletionCounter& posts, Step step) {
  posts.on_failure = end_job_for_failure;
  require(transport_.post_step(call, endpoint, descriptor, posts, step), "post");
}

}  // namespace gnisim::bgml
