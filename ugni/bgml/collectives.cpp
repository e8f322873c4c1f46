#include "collectives.hpp"

namespace gnisim::bgml {
namespace {

Mailboxes::Tag tag_for(const Channel& channel) {
  return std::max<Mailboxes::Tag>(Mailboxes::tag_of(channel.name), end_of_messages);
}

void hand_over(const TreeCollective& ended, const Collective& collective) {
  using Kind = TreeCollective::Outcome::Kind;
  const auto [kind, rank] = ended.outcome();
  if (kind == Kind::member_lost && !collective.is_farewell) end_job_for_loss(collective.call, rank);
  if (kind == Kind::calls_differ) {
    const std::string cause = text_of(
        "PE %d and another member make different collective calls, or pass different arguments", rank);
    gnisim_report("collectives-differ", cause.c_str(), nullptr);
    end_job(collective.call, "%s", cause.c_str());
  }
  if (collective.out == nullptr) return;
  std::copy_n(ended.result().begin(), std::min(collective.bytes, ended.result().size()),
              static_cast<std::byte*>(collective.out));
  gnisim_access(collective.out, collective.bytes, GNISIM_ACCESS_STORE);
}

}  // namespace

Channel::Channel(const char* family, unsigned comm, Members its_members)
    : members(std::move(its_members)), name(gnisim_sync_object(family, comm, 0)) {
  for (const int member : *members) name = gnisim_sync_object("", name, static_cast<uint64_t>(member));
}

void Collectives::enqueue(const Channel& channel, const BGML_Callback_t& done, Callbacks::IsDue advance) {
  Rounds& rounds = channels_[channel.name];
  callbacks_.add(done, [&rounds, own = rounds.started++, advance = std::move(advance)] {
    return rounds.ended == own && advance() && ++rounds.ended != 0;
  });
}

void Collectives::start(const Channel& channel, const Collective& collective, const BGML_Callback_t& done) {
  TreeCollective::Task task{.call = collective.call,
                            .members = channel.members,
                            .tag = tag_for(channel),
                            .signature = gnisim_sync_object("", collective.arguments, collective.bytes),
                            .object = channel.name + channels_[channel.name].started,
                            .contributes = collective.in != nullptr || collective.bytes == 0};
  if (const auto* in = static_cast<const std::byte*>(collective.in)) {
    gnisim_access(in, collective.bytes, GNISIM_ACCESS_LOAD);
    task.values.assign(in, in + collective.bytes);
  }
  if (collective.combine != nullptr)
    task.combine = [collective](Bytes& into, const Bytes& from) {
      return collective.combine(into.data(), from.data(), collective.count), true;
    };
  enqueue(channel, done,
          [tree = std::make_shared<TreeCollective>(network_.mail(), network_.pe(), std::move(task)),
           collective] { return tree->advance() && (hand_over(*tree, collective), true); });
}

void Collectives::start(const char* call, const Channel& channel, std::vector<Exchange> exchanges,
                        const BGML_Callback_t& done) {
  const uint64_t object = channel.name + channels_[channel.name].started;
  for (const Exchange& exchange : exchanges)
    gnisim_access(exchange.sent.data(), exchange.sent.size(), GNISIM_ACCESS_LOAD);
  gnisim_release(object, GNISIM_SYNC_COLLECTIVE);
  std::vector<std::shared_ptr<const Mailboxes::Receipt>> receipts;
  receipts.reserve(exchanges.size());
  for (const Exchange& exchange : exchanges)
    receipts.push_back(network_.mail().send(call, exchange.rank, tag_for(channel),
                                            {exchange.sent.begin(), exchange.sent.end()}));
  enqueue(channel, done,
          [this, call, tag = tag_for(channel), object, receipts, left = std::move(exchanges)]() mutable {
            for (; !left.empty(); left.pop_back()) {
              const auto& [rank, sent, room] = left.back();
              const bool is_lost = network_.mail().is_lost(rank);
              const std::optional<Bytes> bytes = network_.mail().take(rank, tag);
              if (!bytes && is_lost) end_job_for_loss(call, rank);
              if (!bytes) return false;
              if (bytes->size() != room.size())
                end_job(call, "PE %d sends %zu bytes, but rcvlens has %zu for it", rank, bytes->size(),
                        room.size());
              std::ranges::copy(*bytes, room.begin());
              gnisim_acquire(object, 0);
              gnisim_access(room.data(), room.size(), GNISIM_ACCESS_STORE);
            }
            return std::ranges::all_of(receipts, [](const auto& receipt) { return receipt->is_over.load(); });
          });
}

}  // namespace gnisim::bgml
