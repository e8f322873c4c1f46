// The call sites of a job. PEs share those that they have in common, so a site can be known by its address.
#pragma once

#include <fmt/format.h>

#include <map>
#include <memory>
#include <string>

#include "nic_sim/observe/symbolizer.hpp"
#include "nic_sim/protocol/job_messages.hpp"

namespace gnisim::daemon {

class Sites {
 public:
  // Null for one that has not been added.
  SharedSite find(const protocol::NoteSite& site) const {
    const auto found = sites_.find(key_of(site));
    return found != sites_.end() ? found->second : nullptr;
  }
  // If the site has been added meanwhile, that one stays.
  SharedSite add(const protocol::NoteSite& site, CallStack stack) {
    if (!site.call.empty()) name_call(stack, site.call);
    const auto number = static_cast<uint32_t>(sites_.size() + 1);
    return sites_.try_emplace(key_of(site), std::make_shared<Site>(stack, number)).first->second;
  }
  // Reading debug information takes long, so the daemon's own thread never uses it.
  const std::shared_ptr<observe::Symbolizer>& symbolizer() const { return symbolizer_; }

 private:
  static std::string key_of(const protocol::NoteSite& site) {
    std::string key = site.call;
    for (const CodePlace& place : site.returns) key += fmt::format("{} {} ", place.module, place.offset);
    return key;
  }

  std::shared_ptr<observe::Symbolizer> symbolizer_ = std::make_shared<observe::Symbolizer>();
  std::map<std::string, SharedSite> sites_;
};

}  // namespace gnisim::daemon
