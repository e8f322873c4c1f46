#include "nic_sim/daemon/tables/resources.hpp"

#include <fmt/format.h>

#include <utility>

namespace gnisim::daemon {

Lease& Lease::operator=(Lease&& other) noexcept {
  std::swap(from_, other.from_);
  std::swap(holder_, other.holder_);
  std::swap(resource_, other.resource_);
  std::swap(amount_, other.amount_);
  return *this;
}

Lease::~Lease() {
  if (from_ == nullptr) return;
  from_->used_[raw(resource_)] -= amount_;
  from_->held_.find(holder_)->second[raw(resource_)] -= amount_;
}

Lease NicResources::lease(Pe holder, Resource resource, uint64_t amount) {
  const size_t which = raw(resource);
  if (!fits(used_[which], amount, limits_[which])) {
    std::string holders;
    for (const auto& [pe, held] : held_) {
      if (held[which] != 0) holders += fmt::format("; PE {} holds {}", raw(pe), held[which]);
    }
    throw Exhausted(
        resource, fmt::format("node {} has no room for {} more of its {} (limit {}={}){}", raw(node_), amount,
                              resources[which].meaning, resources[which].name, limits_[which], holders));
  }
  held_[holder][which] += amount;
  used_[which] += amount;
  Lease share;
  share.from_ = this;
  share.holder_ = holder;
  share.resource_ = resource;
  share.amount_ = amount;
  return share;
}

std::shared_ptr<Lease> NicResources::lease_fma(Pe holder, bool is_shared) {
  auto fma = is_shared ? shared_fma_.lock() : nullptr;
  if (!fma) fma = std::make_shared<Lease>(lease(holder, Resource::fma));
  if (is_shared) shared_fma_ = fma;
  return fma;
}

}  // namespace gnisim::daemon
