#include "nic_sim/checker/wording.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace gnisim::checker {
namespace {

using observe::counted;
using observe::Finding;

// The function of the C library or of a runtime that has made the access, or nothing.
std::string_view library_call_of(const Access& access) {
  constexpr std::string_view prefix = "__wrap_";
  const std::string_view call = access.site ? std::string_view(access.site->call) : "";
  if (call.starts_with("__wrap__Zd")) return "operator delete";
  if (call.starts_with(prefix)) return call.substr(prefix.size());
  if (call.starts_with("__tsan_mem")) return call.substr(call.find("mem"));
  return access.is_by_runtime ? call : "";
}

// What the programs of one interface have for their synchronisation.
struct Idiom {
  // Of its calls' names.
  std::string_view prefix;
  const char* means;
  const char* remark_on_barriers;
};

constexpr auto idioms = std::to_array<Idiom>({
    {"shmem", "shmem_barrier_all, a lock, or a signal or flag that shmem_wait_until awaits",
     "only a barrier or shmem_clear_lock does that unasked, for the default context"},
    {"gaspi_", "gaspi_barrier, or a notification that gaspi_notify_waitsome awaits",
     "a barrier completes nothing"},
    {"BG", "BGGI_Barrier, BG1S_Lock or a message", "a barrier completes nothing"},
    {"", "PMI_Barrier, a lock, or a flag that is polled with a volatile load", "a barrier completes nothing"},
});

bool is_of(std::string_view prefix, const SharedSite& site) {
  return (site ? std::string_view(site->call) : "").starts_with(prefix);
}

// No call of its initiator completes such a write at its target.
bool awaits_notification(const Access& access) {
  return access.post != nullptr && is_of("gaspi_", access.site) && !is_local(access.use) &&
         !access.post->fetches();
}

std::string noun_for(const Access& access) {
  if (access.post != nullptr) return noun_for(*access.post);
  if (access.is_by_runtime && access.site) return access.site->call;
  constexpr std::array nouns = {"a load", "a store", "an atomic or volatile load",
                                "an atomic or volatile store"};
  return nouns.at(raw(access.use));
}

// Two calls through one wrapper are told apart by its callers.
std::pair<std::string, std::string> places_of(const SharedSite& first, const SharedSite& second) {
  const SourceFrame* one = observe::own_frame(first);
  const SourceFrame* other = observe::own_frame(second);
  const auto name = [](const SourceFrame* frame) {
    return frame != nullptr ? place_of(*frame) : "an unknown place";
  };
  if (one == nullptr || other == nullptr) return {name(one), name(other)};
  const SourceFrame* one_end = std::to_address(first->callers.end());
  const SourceFrame* other_end = std::to_address(second->callers.end());
  const auto [left, right] = std::ranges::mismatch(one, one_end, other, other_end, {}, place_of, place_of);
  return left != one_end && right != other_end ? std::pair(name(left), name(right))
                                               : std::pair(name(one), name(other));
}

// The bytes that a transfer shares are at its target, unless this says otherwise.
std::string party_for(const Access& access) {
  if (!is_local(access.use)) return noun_for(access);
  return (access.use == Use::source ? "the source of " : "the destination of ") + noun_for(access);
}

std::string text_of(Misuse misuse, const Access& earlier, const Access& later, const std::string& where) {
  const std::string first = party_for(earlier);
  const std::string second = party_for(later);
  const Access& transfer = earlier.post != nullptr ? earlier : later;
  switch (misuse) {
    case Misuse::source_changed:
      return fmt::format("the source of {}, {}, may be written while it is in flight", noun_for(transfer),
                         where);
    case Misuse::destination_written:
    case Misuse::destination_read:
      return fmt::format("the destination of {}, {}, may be {} while it is in flight", noun_for(transfer),
                         where, misuse == Misuse::destination_read ? "read" : "written");
    case Misuse::destination_shared: return "two fetches in flight have the same destination, " + where;
    case Misuse::mixed_atomics:
      return fmt::format(
          "{} and {} are not atomic against each other, as {}, and share {}", first,
          second == first ? "another" : second,
          !is_amo(earlier.use) || !is_amo(later.use)   ? "the region has GNI_MEM_RELAXED_PI_ORDERING"
          : earlier.extent.bytes != later.extent.bytes ? "their sizes differ"
                                                       : "one is on an integer and one on a float",
          where);
    default:
      return fmt::format("{} and {} have no order between them, and share {}", first,
                         second == first ? "another" : second, where);
  }
}

std::string cure_of(const Access& earlier, const Access& later, bool is_started_before) {
  const bool is_one_pe = earlier.pe == later.pe;
  const std::string completion = earlier.post != nullptr ? call_that_completes(*earlier.post) : "";
  const auto [first, second] = places_of(earlier.site, later.site);
  const Idiom& idiom = *std::ranges::find_if(idioms, [&](const Idiom& each) {
    return is_of(each.prefix, earlier.site) || is_of(each.prefix, later.site);
  });
  if (awaits_notification(earlier))
    return fmt::format(
        "follow {} with a notification on the same queue, and let {} come only after PE {} has seen that; "
        "gaspi_wait and barriers do not tell that a write has arrived",
        first, second, raw(earlier.post->target));
  if (is_started_before && !completion.empty()) {
    if (is_one_pe && first == second)
      return fmt::format("call {} after {}, before the program comes there again", completion, first);
    if (is_one_pe) return fmt::format("call {} after {} and before {}", completion, first, second);
    return fmt::format("have PE {} call {} after {}, and before it synchronises with PE {}; {}",
                       raw(earlier.pe), completion, first, raw(later.pe), idiom.remark_on_barriers);
  }
  return fmt::format("synchronise the two {} between {} and {}{}, as by {}", is_one_pe ? "threads" : "PEs",
                     first, second,
                     completion.empty() ? "" : fmt::format(", once {} has completed the first", completion),
                     is_one_pe ? "pthread_mutex_lock or a barrier of the threads" : idiom.means);
}

}  // namespace

std::string noun_for(const Post& post) {
  if (post.is_put() && post.has(call_accumulate)) return "an accumulate";
  if (post.is_signal() && is_of("gaspi_", post.site)) return "a notification";
  return post.is_put() ? "a put" : (post.transaction.action == Action::get ? "a get" : "an AMO");
}

Finding::Side side_of(const Post& post) {
  const Action action = post.transaction.action;
  const std::string bytes = counted(post.transaction.program_bytes(), "byte");
  const std::string there = fmt::format("{:#x} on PE {}", raw(post.remote.address), raw(post.target));
  if (post.transaction.has(Transaction::message))
    return {post.pe, post.site, fmt::format(" of a message of {} to PE {}", bytes, raw(post.target))};
  const uint64_t here = raw(post.local.address);
  if (action == Action::put && post.has(call_own_buffer))
    return {post.pe, post.site, fmt::format(" of {} to {}", bytes, there)};
  if (action == Action::put)
    return {post.pe, post.site, fmt::format(" of {} from {:#x} to {}", bytes, here, there)};
  if (action == Action::get)
    return {post.pe, post.site, fmt::format(" of {} from {} to {:#x}", bytes, there, here)};
  return {post.pe, post.site,
          action == Action::amo ? " on " + there : fmt::format(" to PE {}", raw(post.target))};
}

Finding::Side side_of(const Access& access) {
  if (access.post != nullptr) return side_of(*access.post);
  const std::string where =
      fmt::format("{} at {:#x}", counted(access.extent.bytes, "byte"), raw(access.extent.start));
  if (const std::string_view call = library_call_of(access); !call.empty())
    return {access.pe, access.site, (writes(access.use) ? " writes " : " reads ") + where, std::string(call)};
  const std::string noun = noun_for(access);
  return {access.pe, access.site, " of " + where, noun.substr(noun.find(' ') + 1)};
}

std::string call_that_completes(const Post& post) {
  const std::string call = post.site ? post.site->call : "";
  if (is_of("gaspi_", post.site)) return post.context != 0 ? "gaspi_wait" : "";
  if (is_of("BG", post.site))
    return post.fetches() ? "BGML_Messager_advance until its callback" : "BG1S_WaitProc";
  if (is_of("shmem", post.site)) {
    if (post.has(call_blocking) && post.fetches()) return "";
    return call.starts_with("shmem_ctx_") ? "shmem_ctx_quiet" : "shmem_quiet";
  }
  if (post.context != 0 || (!call.starts_with("dmapp_") && !call.starts_with("GNI_")))
    return "the runtime's wait or flush";
  if (call.starts_with("GNI_")) return "GNI_CqWaitEvent for its GNI_CQMODE_GLOBAL_EVENT";
  return call.ends_with("_nbi") ? "dmapp_gsync_wait" : (call.ends_with("_nb") ? "dmapp_syncid_wait" : "");
}

Finding describe_race(Misuse misuse, const Access& earlier, const Access& later,
                      const Finding::Memory& memory, bool is_started_before) {
  const std::string where =
      fmt::format("{} at {:#x} on PE {}{}", counted(memory.bytes, "byte"), raw(memory.address),
                  raw(memory.owner), memory.name.empty() ? "" : ", in " + memory.name);
  Finding finding{misuse, text_of(misuse, earlier, later, where), {side_of(earlier), side_of(later)}, memory};
  finding.cure = cure_of(earlier, later, is_started_before);
  return finding;
}

}  // namespace gnisim::checker
