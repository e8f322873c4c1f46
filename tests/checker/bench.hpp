// A checker that a test feeds by hand. PE n is process n + 1, and each site is a line of one file.
#pragma once

#include <set>
#include <string>
#include <utility>

#include "nic_sim/checker/checker.hpp"
#define CATCH_CONFIG_ENABLE_PAIR_STRINGMAKER
#include "tests/support/catch.hpp"

namespace test {

using namespace gnisim;
using namespace gnisim::checker;

struct Bench {
  Bench(uint32_t pes, Sight sight) {
    for (uint32_t pe = 0; pe < pes; ++pe) {
      checker.add_process(pe + 1, Pe{pe});
      checker.set_sight(pe + 1, sight);
    }
  }

  const SharedSite& site(uint32_t line) {
    SharedSite& known = sites[line];
    if (!known) known = std::make_shared<Site>(CallStack{{"main", "app.c", line, "/app"}}, line);
    return known;
  }

  // It has yet to be posted. An AMO is a fetch-add of 1.
  SharedPost describe(uint32_t line, uint32_t pe, Action action, uint64_t local, uint32_t target,
                      Extent remote) {
    auto post = std::make_shared<Post>();
    post->process = pe + 1;
    post->pe = Pe{pe};
    post->target = Pe{target};
    post->target_process = target + 1;
    post->local = {pe + 1, Address{local}};
    post->remote = {target + 1, remote.start};
    post->site = site(line);
    post->transaction.action = action;
    post->transaction.target = NicAddress{target};
    post->transaction.length = remote.bytes;
    post->transaction.command = 0x8;
    post->transaction.first = 1;
    post->is_word = remote.bytes == sizeof(uint64_t);
    post->is_awaited = true;
    return post;
  }

  void carry_out(const SharedPost& post) {
    checker.post({post->process}, post, {});
    checker.land(post, 0);
    checker.complete({post->process}, *post, Completion::global);
  }

  void note(ThreadId id, gnisim_note_kind kind, uint64_t subject, uint64_t amount = 0, uint32_t line = 0,
            uint16_t flags = 0) {
    checker.note(id, {static_cast<uint16_t>(kind), flags, 0, subject, amount},
                 line != 0 ? site(line) : nullptr);
  }

  void barrier(uint32_t pes, uint64_t round) {
    for (uint32_t pe = 0; pe < pes; ++pe)
      note({pe + 1}, GNISIM_NOTE_RELEASE, round % 2, 0, 0, GNISIM_NOTE_COLLECTIVE);
    for (uint32_t pe = 0; pe < pes; ++pe) note({pe + 1}, GNISIM_NOTE_ACQUIRE, round % 2);
  }

  std::set<std::pair<uint32_t, uint32_t>> racing_lines() const {
    std::set<std::pair<uint32_t, uint32_t>> lines;
    for (const observe::Finding& finding : findings.all())
      lines.insert(std::minmax(finding.sides.at(0).site->number, finding.sides.at(1).site->number));
    return lines;
  }

  std::string kinds() const {
    std::string names;
    for (const observe::Finding& finding : findings.all())
      names.append(names.empty() ? "" : " ") += finding.info().name;
    return names;
  }

  std::map<uint32_t, SharedSite> sites;
  std::vector<std::string> said;
  observe::Findings findings{[](const observe::Finding& /*finding*/) {}};
  Checker checker{
      findings,
      {[](Place /*place*/) { return ""; }, [this](std::string line) { said.push_back(std::move(line)); }}};
};

}  // namespace test
