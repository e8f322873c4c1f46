#include "nic_sim/engine/locking.hpp"

#include <algorithm>

namespace gnisim::engine {
namespace {

// One range for all private bytes from `offset` to `end`, and so perhaps for more.
LockRequest request_for(const Window& window, uint64_t offset, uint64_t end) {
  uint64_t lowest = unlimited;
  uint64_t highest = 0;
  for (Run run; offset < end; offset += run.length) {
    run = window.from(offset);
    if (run.length == 0 && window.runs != nullptr) {
      const auto next = window.runs->upper_bound(offset);
      if (next == window.runs->end()) break;
      run.length = next->first - offset;
      continue;
    }
    if (run.length == 0) break;
    run.length = std::min(run.length, end - offset);
    if (run.kind != Run::Kind::private_memory && !window.is_exposed) continue;
    lowest = std::min(lowest, raw(run.address));
    highest = std::max(highest, raw(run.address) + run.length);
  }
  return {window.scope, Address{lowest}, highest > lowest ? highest - lowest : 0};
}

LockRequest local_request(const Transaction& transaction, const Window& local) {
  if (!transaction.writes_local() && transaction.action != Action::reduce) return {};
  return request_for(local, transaction.local_offset, transaction.local_offset + transaction.local_reach());
}

LockRequest remote_request(const Transaction& transaction, const Route& route) {
  uint64_t offset = transaction.remote_offset;
  uint64_t end = offset + transaction.remote_span(route.offsets);
  if (transaction.has(Transaction::sync_flag)) {
    // A flag alone has no data whose place would count.
    if (offset == end) offset = end = transaction.first;
    offset = std::min(offset, transaction.first);
    end = std::max(end, transaction.first + sizeof(uint64_t));
  }
  LockRequest request = request_for(route.remote, offset, end);
  request.is_exclusive = is_exclusive(transaction, request.start, request.length);
  return request;
}

}  // namespace

bool lock_any_shape(Transaction transaction, Route route, RangeLocks& locks) {
  return locks.acquire(route.locker,
                       {remote_request(transaction, route), local_request(transaction, route.local)});
}

bool lock_local_end(const Transaction& transaction, const Window& local, const Locker& locker,
                    RangeLocks& locks) {
  return locks.acquire(locker, {local_request(transaction, local), {}});
}

}  // namespace gnisim::engine
