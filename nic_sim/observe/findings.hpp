// What --check has found in a job, once for each place.
#pragma once

#include <functional>
#include <map>
#include <nlohmann/json_fwd.hpp>
#include <optional>

#include "nic_sim/model/call_stack.hpp"
#include "nic_sim/model/finding.hpp"
#include "nic_sim/observe/words.hpp"

namespace gnisim::observe {

struct Finding {
  // One of the calls that have a part in it.
  struct Side {
    Pe pe{};
    SharedSite site;
    // Follows the call's name.
    std::string text;
    // In place of the site's call, as for a load.
    std::string call;

    std::string name() const;
  };

  struct Memory {
    Pe owner{};
    Address address{};
    uint64_t bytes = 0;
    // Of the variable or the heap block, if it is known.
    std::string name;
  };

  const MisuseInfo& info() const { return misuses.at(raw(misuse)); }
  const char* severity() const { return info().is_error ? "error" : "warning"; }
  std::string_view advice() const { return cure.empty() ? info().cure : cure; }
  Lines lines() const;
  nlohmann::ordered_json json() const;

  Misuse misuse{};
  std::string text;
  std::vector<Side> sides;
  std::optional<Memory> memory;
  // Empty where that of its kind will do.
  std::string cure;
  std::optional<Side> last_synchronisation;
  uint64_t count = 1;
  std::set<uint32_t> pes;
};

// The innermost frame of the program's own source, or null. A system header may have been inlined into it.
const SourceFrame* own_frame(const SharedSite& site);

class Findings {
 public:
  explicit Findings(std::function<void(const Finding&)> on_new,
                    std::function<bool(const Finding&)> is_suppressed = nullptr)
      : on_new_(std::move(on_new)), is_suppressed_(std::move(is_suppressed)) {}

  // `make` runs only if the misuse is new at these two sites, of which either may be null.
  void add(Misuse misuse, Pe pe, const SharedSite& first, const SharedSite& second,
           const std::function<Finding()>& make);
  void add(const Finding& finding);

  const std::vector<Finding>& all() const { return all_; }
  bool has_errors() const;
  // For each error, its kind and its places.
  Lines errors() const;
  std::string tally() const;
  nlohmann::ordered_json json() const;

 private:
  std::function<void(const Finding&)> on_new_;
  std::function<bool(const Finding&)> is_suppressed_;
  std::vector<Finding> all_;
  // The index in `all_`, or nothing for one that is suppressed. Stacks that end at one place may differ in
  // that.
  std::map<std::tuple<Misuse, SharedSite, SharedSite>, std::optional<size_t>> by_sites_;
  std::map<std::tuple<Misuse, std::string, std::string>, size_t> by_place_;
};

}  // namespace gnisim::observe
