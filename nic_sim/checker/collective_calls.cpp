#include "nic_sim/checker/collective_calls.hpp"

#include <fmt/format.h>

namespace gnisim::checker {
namespace {

bool is_member(Pe pe, const CollectiveCall& call) {
  const int64_t distance = int64_t{raw(pe)} - call.first;
  return call.stride != 0 && distance % call.stride == 0 &&
         static_cast<uint64_t>(distance / call.stride) < call.count;
}

std::string members_of(const CollectiveCall& call) {
  return fmt::format(" for {} from PE {}, with a stride of {}", observe::counted(call.count, "PE"),
                     call.first, call.stride);
}

}  // namespace

uint64_t MatchedCalls::compare(observe::Findings& findings, Misuse misuse, Pe pe, uint32_t members,
                               const std::string& text, const SharedSite& site) {
  const uint64_t number = ++made_[pe];
  // After the first difference, all are out of step.
  if (have_differed_ || number <= done_) return number;
  const observe::Finding::Side side{pe, site, ""};
  if (number > done_ + calls_.size()) calls_.push_back({side, text});
  Call& call = calls_.at(number - done_ - 1);
  ++call.members_seen;
  have_differed_ = call.text != text;
  if (have_differed_) {
    findings.add({misuse,
                  fmt::format("as their call number {}, PE {} makes {} and PE {} makes {}", number,
                              raw(call.first.pe), call.text, raw(pe), text),
                  {call.first, side}});
  }
  for (; !calls_.empty() && calls_.front().members_seen == members; ++done_) calls_.pop_front();
  return number;
}

void CollectiveCalls::enter(Pe pe, const CollectiveCall& call, const std::string& text,
                            const SharedSite& site, const VectorClock& clock) {
  const uint64_t number =
      groups_[call.group].compare(findings_, Misuse::collectives_differ, pe, call.count, text, site);
  if (call.work == 0 || have_sets_differed_) return;
  auto& uses = uses_[call.work];
  // The caller may write to each member's work space from now on.
  for (uint32_t index = 0; index < call.count; ++index) {
    const auto member = static_cast<Pe>(call.first + int64_t{index} * call.stride);
    const auto& [latest, former] = uses[member];
    const Use& earlier = latest.call.group == call.group && latest.number == number ? former : latest;
    const bool is_repeat = call.may_repeat && earlier.call.may_repeat && earlier.call.group == call.group;
    if (earlier.number == 0 || is_repeat || (earlier.left && clock.knows(*earlier.left))) continue;
    report_reuse(pe, call, site, member, earlier);
    break;
  }
  Uses& own = uses[pe];
  own.former = std::exchange(own.latest, {call, number, site});
}

void CollectiveCalls::report_reuse(Pe pe, const CollectiveCall& call, const SharedSite& site, Pe member,
                                   const Use& earlier) {
  if (is_member(pe, earlier.call) && groups_[earlier.call.group].made_by(pe) < earlier.number) {
    have_sets_differed_ = true;
    return findings_.add(
        {Misuse::collectives_differ,
         fmt::format("PE {} and PE {} use one pSync for different active sets", raw(member), raw(pe)),
         {{member, earlier.site, members_of(earlier.call)}, {pe, site, members_of(call)}}});
  }
  findings_.add(Misuse::psync_reused, pe, earlier.site, site, [&] {
    return observe::Finding{
        Misuse::psync_reused,
        fmt::format(
            "PE {} uses a pSync again while PE {} may still be in the last collective that has used it",
            raw(pe), raw(member)),
        {{member, earlier.site, " used it"}, {pe, site, " uses it again"}}};
  });
}

}  // namespace gnisim::checker
