// The call sites of a job. PEs share those that they have in common, so a site can be known by its address.
#pragma once

#include <fmt/format.h>

#include <map>
#include <memory>
#include <span>
#include <string>

#include "nic_sim/observe/symbolizer.hpp"

namespace gnisim::daemon {

class Sites {
 public:
  // Null for one that has not been added.
  SharedSite find(std::span<const CodePlace> returns) const {
    const auto found = sites_.find(key_of(returns));
    return found != sites_.end() ? found->second : nullptr;
  }
  // If the site has been added meanwhile, that one stays.
  SharedSite add(std::span<const CodePlace> returns, const CallStack& stack) {
    return sites_.try_emplace(key_of(returns), std::make_shared<Site>(stack)).first->second;
  }
  // Reading debug information takes long, so the daemon's own thread never uses it.
  const std::shared_ptr<observe::Symbolizer>& symbolizer() const { return symbolizer_; }

 private:
  static std::string key_of(std::span<const CodePlace> returns) {
    std::string key;
    for (const CodePlace& place : returns) key += fmt::format("{} {} ", place.module, place.offset);
    return key;
  }

  std::shared_ptr<observe::Symbolizer> symbolizer_ = std::make_shared<observe::Symbolizer>();
  std::map<std::string, SharedSite> sites_;
};

}  // namespace gnisim::daemon
