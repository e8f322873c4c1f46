// Counts what a job does at each call site, and what becomes of the operation that a sweep's fault has
// failed. Of an operation with several transactions to one target, the first stands for all.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <tuple>

#include "nic_sim/daemon/traffic/events.hpp"
#include "nic_sim/model/census.hpp"

namespace gnisim::daemon {

class CensusTaker {
 public:
  // `fault` is the text of the rule to watch.
  explicit CensusTaker(std::string fault) : fault_(std::move(fault)) {}

  const Census& census() const { return census_; }

  void on(const event::Called& called, ModelTime time);
  void on(const event::RuleHit& hit, ModelTime time);
  void on(const event::Posted& posted, ModelTime time);
  void on(const event::Landed& landed, ModelTime time);
  void on(const event::Completed& completed, ModelTime time);
  void on(const event::CompletionSeen& seen, ModelTime time);

 private:
  using Place = std::pair<decltype(Transaction::remote_region), uint64_t>;

  struct Visit {
    // In the census.
    size_t site;
    // Empty for a datagram or a letter.
    std::optional<Transaction> transaction;
    bool is_since_fault;
  };

  // Empty for a call that no rule could name.
  std::optional<size_t> visit(const faults::Subject& subject, std::string_view call,
                              std::optional<Traffic> traffic);
  void note_done(const Visit& done);
  void note_making_up(size_t site, const Transaction& put);

  std::string fault_;
  Census census_;
  std::map<std::tuple<std::string, std::string, Pe, Pe, std::optional<Traffic>>, size_t> indexes_;
  // The site of each unretired operation, by its process's token, its id and each of its targets.
  std::map<std::pair<uint32_t, uint64_t>, std::map<Pe, std::optional<size_t>>> operations_;
  // By site.
  std::map<size_t, std::set<Place>> written_;
  std::map<TransferId, Visit> under_way_;
  // A hit comes just before its call or its post.
  bool is_next_failed_ = false;
  std::optional<Visit> failed_;
  bool has_followed_failed_ = false;
};

}  // namespace gnisim::daemon
