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
  };

  struct Memory {
    Pe owner{};
    Address address{};
    uint64_t bytes = 0;
  };

  Lines lines() const;
  nlohmann::ordered_json json() const;

  Misuse misuse{};
  std::string text;
  std::vector<Side> sides;
  std::optional<Memory> memory;
  uint64_t count = 1;
  std::set<uint32_t> pes;
};

class Findings {
 public:
  explicit Findings(std::function<void(const Finding&)> on_new) : on_new_(std::move(on_new)) {}

  // `make` runs only if the misuse is new at these two sites, of which either may be null.
  void add(Misuse misuse, Pe pe, const SharedSite& first, const SharedSite& second,
           const std::function<Finding()>& make);
  void add(const Finding& finding);

  bool has_errors() const;
  // For each error, its kind and its places.
  Lines errors() const;
  std::string tally() const;
  nlohmann::ordered_json json() const;

 private:
  std::function<void(const Finding&)> on_new_;
  std::vector<Finding> all_;
  std::map<std::tuple<Misuse, std::string, std::string>, size_t> by_place_;
};

}  // namespace gnisim::observe
