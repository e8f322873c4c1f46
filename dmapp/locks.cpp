#include "locks.hpp"

#include <link.h>

#include <algorithm>
#include <optional>
#include <string_view>

namespace gnisim::dmapp {
namespace {

constexpr uint64_t waiters_per_pe = locks_max + 1;
// In a lock's word. No waiter has this name.
constexpr uint64_t broken = waiters_per_pe;

dmapp_pe_t pe_of(uint64_t waiter) { return static_cast<dmapp_pe_t>((waiter - 1) / waiters_per_pe); }

uint64_t object_of(dmapp_pe_t host, const RemoteAddress& word) {
  return gnisim_sync_object("dmapp_lock", static_cast<uint64_t>(host), word.address);
}

// Gives a variable of a shared library a key that is the same in every process and is not 0.
std::optional<uint64_t> key_in_library(const void* variable) {
  struct Search {
    uint64_t address;
    std::optional<uint64_t> key;
  } search{address_of(variable), {}};
  dl_iterate_phdr(
      [](dl_phdr_info* library, size_t /*size*/, void* context) {
        auto& [address, key] = *static_cast<Search*>(context);
        const uint64_t offset = address - library->dlpi_addr;
        for (const auto& header : std::span(library->dlpi_phdr, library->dlpi_phnum)) {
          if (header.p_type != PT_LOAD || (header.p_flags & PF_W) == 0 ||
              offset - header.p_vaddr >= header.p_memsz)
            continue;
          const std::string_view path = library->dlpi_name;
          key = (std::hash<std::string_view>()(path.substr(path.rfind('/') + 1)) +
                 offset / sizeof(dmapp_lock_desc_t)) |
                uint64_t{1} << 63;
        }
        return key ? 1 : 0;
      },
      &search);
  return search.key;
}

}  // namespace

uint64_t Locks::name_of(size_t index) const {
  return static_cast<uint64_t>(path_.network.job().pe) * waiters_per_pe + index + 1;
}

dmapp_return_t Locks::find_proxy(const char* call, uint64_t key, dmapp_pe_t host, RemoteAddress& word) {
  InternalPosts posts(path_);
  for (size_t probe = 0; probe < proxy_locks_max; ++probe) {
    // The odd step spreads the locks of one array.
    const Control::ProxyLock& proxy =
        path_.network.control().proxy_locks[(key + probe * (key >> 20 | 1)) % proxy_locks_max];
    uint64_t holder = 0;
    posts.fetch(call, GNI_FMA_ATOMIC_CSWAP, path_.network.in_control(host, &proxy.key), 0, key, holder);
    if (const dmapp_return_t result = posts.wait(); result != DMAPP_RC_SUCCESS) return result;
    if (holder != 0 && holder != key) continue;
    word = path_.network.in_control(host, &proxy.lock);
    return DMAPP_RC_SUCCESS;
  }
  return reject(call, DMAPP_RC_NO_SPACE, "PE %d hosts %zu locks of shared libraries already", host,
                proxy_locks_max);
}

dmapp_return_t Locks::locate(const char* call, dmapp_lock_desc_t* lock, const dmapp_seg_desc_t* segment,
                             dmapp_pe_t host, RemoteAddress& word) {
  const Network& network = path_.network;
  if (const dmapp_return_t result = network.check_pe(call, host); result != DMAPP_RC_SUCCESS) return result;
  if (address_of(lock) % sizeof *lock != 0)
    return reject(call, DMAPP_RC_ALIGNMENT_ERROR, "the lock at %p is not 8-byte aligned",
                  static_cast<void*>(lock));
  // Programs pass the data segment for any static variable, as they could when all was linked statically.
  const bool is_outside_data = segment != nullptr &&
                               static_cast<SegmentKind>(segment->flags) == SegmentKind::data &&
                               address_of(lock) - address_of(segment->addr) >= segment->len;
  if (is_outside_data) {
    if (gnisim_checking() != 0 && key_in_library(lock))
      gnisim_report("lock-outside-segment",
                    "the lock is a variable of a shared library, and a Cray's data segment holds only the "
                    "executable's",
                    nullptr);
    std::unique_lock guard(mutex_);
    if (const auto known = proxies_.find({lock, host}); known != proxies_.end()) {
      word = known->second;
      return DMAPP_RC_SUCCESS;
    }
    guard.unlock();
    if (const auto key = key_in_library(lock)) {
      const dmapp_return_t result = find_proxy(call, *key, host, word);
      guard.lock();
      if (result == DMAPP_RC_SUCCESS) proxies_[{lock, host}] = word;
      return result;
    }
  }
  return network.locate(call, lock, sizeof *lock, segment, host, word);
}

dmapp_return_t Locks::notify(const char* call, uint64_t waiter,
                             std::atomic<uint64_t> Control::LockWaiter::*field, uint64_t value) {
  if (waiter > static_cast<uint64_t>(path_.network.job().npes) * waiters_per_pe ||
      (waiter - 1) % waiters_per_pe >= locks_max) {
    return reject(call, DMAPP_RC_INVALID_PARAM,
                  "the lock holds %#" PRIx64
                  "; a lock must start as zero and be changed only by the lock calls",
                  waiter);
  }
  const auto* word = &(path_.network.control().lock_waiters[(waiter - 1) % waiters_per_pe].*field);
  InternalPosts posts(path_);
  // Every later waiter depends on this word, so a failed write is repaired.
  return posts.post_or_repair([&](Step step) {
    posts.signal(call, path_.network.in_control(pe_of(waiter), word), {}, address_of(word), value, step);
  });
}

dmapp_return_t Locks::require_unbroken(const char* call, size_t index) {
  uint64_t last = 0;
  InternalPosts posts(path_);
  const dmapp_return_t result = posts.post_or_repair(
      [&](Step step) { posts.fetch(call, GNI_FMA_ATOMIC_FADD, requests_[index].word, 0, 0, last, step); });
  if (result != DMAPP_RC_SUCCESS || last != broken) return result;
  return reject(call, DMAPP_RC_TRANSACTION_ERROR, "a PE has ended while it held or awaited the lock");
}

dmapp_return_t Locks::break_lock(const char* call, size_t index) {
  requests_[index].is_abandoned = true;
  uint64_t last = 0;
  InternalPosts posts(path_);
  posts.fetch(call, GNI_FMA_ATOMIC_FAX, requests_[index].word, 0, broken, last, Step::repair);
  posts.wait();
  return reject(call, DMAPP_RC_TRANSACTION_ERROR, "a PE has ended while it held, awaited or hosted the lock");
}

dmapp_return_t Locks::await(const char* call, const char* what, size_t index, dmapp_pe_t pe,
                            const std::atomic<uint64_t>& word) {
  bool has_ended = false;
  const auto is_written = [&] {
    has_ended = gnisim_pe_ended(pe) != 0;
    return word != 0;
  };
  path_.progress.wait_for({what, pe}, [&] { return is_written() || has_ended || gnisim_losses() != 0; });
  if (word != 0) return DMAPP_RC_SUCCESS;
  if (gnisim_losses() == 0) gnisim_stranded(call, pe);
  const WaitScope waiting({what, pe});
  while (!path_.progress.poll(is_written)) {
    if (has_ended || require_unbroken(call, index) != DMAPP_RC_SUCCESS) return break_lock(call, index);
  }
  return DMAPP_RC_SUCCESS;
}

dmapp_return_t Locks::enqueue(const char* call, size_t index, bool may_wait) {
  Control::LockWaiter& own = path_.network.control().lock_waiters[index];
  own.successor = 0;
  own.granted = 0;
  if (const dmapp_return_t result = gnisim_losses() != 0 ? require_unbroken(call, index) : DMAPP_RC_SUCCESS;
      result != DMAPP_RC_SUCCESS)
    return result;
  uint64_t predecessor = 0;
  InternalPosts posts(path_);
  // And-xor with a mask of 0 is a swap.
  posts.fetch(call, may_wait ? GNI_FMA_ATOMIC_FAX : GNI_FMA_ATOMIC_CSWAP, requests_[index].word, 0,
              name_of(index), predecessor);
  if (const dmapp_return_t result = posts.wait(); result != DMAPP_RC_SUCCESS || predecessor == 0)
    return result;
  if (predecessor == broken ||
      (!may_wait && gnisim_losses() != 0 && gnisim_pe_ended(pe_of(predecessor)) != 0))
    return break_lock(call, index);
  if (!may_wait) {
    path_.progress.poll([] { return false; });
    return DMAPP_RC_NOT_DONE;
  }
  if (const dmapp_return_t result =
          notify(call, predecessor, &Control::LockWaiter::successor, name_of(index));
      result != DMAPP_RC_SUCCESS)
    return result == DMAPP_RC_TRANSACTION_ERROR ? break_lock(call, index) : result;
  // Waiting for a lock that this PE holds is no error, because another thread may release it.
  const bool is_held_here = find_held(requests_[index].lock, requests_[index].host) != nullptr;
  return await(call, is_held_here ? "a lock that it holds already, behind" : "a lock, behind", index,
               pe_of(predecessor), own.granted);
}

dmapp_return_t Locks::hand_over(const char* call, size_t index) {
  const Control::LockWaiter& own = path_.network.control().lock_waiters[index];
  if (own.successor == 0) {
    uint64_t last = 0;
    InternalPosts posts(path_);
    const dmapp_return_t result = posts.post_or_repair([&](Step step) {
      posts.fetch(call, GNI_FMA_ATOMIC_CSWAP, requests_[index].word, name_of(index), 0, last, step);
    });
    if (result != DMAPP_RC_SUCCESS || last == name_of(index)) return result;
    if (last == 0) return reject(call, DMAPP_RC_INVALID_PARAM, "the lock was zeroed while it was held");
    if (last == broken) return break_lock(call, index);
    if (const dmapp_return_t linked =
            await(call, "its successor at a lock,", index, pe_of(last), own.successor);
        linked != DMAPP_RC_SUCCESS)
      return linked;
  }
  const dmapp_return_t result = notify(call, own.successor, &Control::LockWaiter::granted, 1);
  return result == DMAPP_RC_TRANSACTION_ERROR ? break_lock(call, index) : result;
}

dmapp_return_t Locks::acquire(const char* call, dmapp_lock_desc_t* lock, const dmapp_seg_desc_t* segment,
                              dmapp_pe_t host, bool may_wait, dmapp_lock_handle_t& handle) {
  RemoteAddress word{};
  if (const dmapp_return_t result = locate(call, lock, segment, host, word); result != DMAPP_RC_SUCCESS)
    return result;
  std::unique_lock guard(mutex_);
  const auto request = std::find_if(requests_.begin(), requests_.end(),
                                    [](const LockRequest& known) { return !known.in_use; });
  if (request == requests_.end())
    return reject(call, DMAPP_RC_NO_SPACE, "this PE holds or awaits %zu locks; raise DMAPP_MAX_LOCKS",
                  requests_.size());
  *request = {true, false, nullptr, lock, host, word};
  const auto index = static_cast<size_t>(request - requests_.begin());
  guard.unlock();
  const dmapp_return_t result = enqueue(call, index, may_wait);
  if (result == DMAPP_RC_SUCCESS) gnisim_acquire(object_of(host, word), 0);
  guard.lock();
  request->in_use = result == DMAPP_RC_SUCCESS || request->is_abandoned;
  if (result == DMAPP_RC_SUCCESS)
    handle = request->handle = reinterpret_cast<dmapp_lock_handle_t>(++last_serial_ * waiters_per_pe + index);
  return result;
}

dmapp_return_t Locks::release(const char* call, dmapp_lock_handle_t handle) {
  const size_t index = address_of(handle) % waiters_per_pe;
  std::unique_lock guard(mutex_);
  if (handle == nullptr || index >= requests_.size() || requests_[index].handle != handle)
    return reject(call, DMAPP_RC_INVALID_PARAM, "this PE does not hold that lock");
  requests_[index].handle = nullptr;
  guard.unlock();
  gnisim_release(object_of(requests_[index].host, requests_[index].word), 0);
  const dmapp_return_t result = hand_over(call, index);
  guard.lock();
  requests_[index].in_use = requests_[index].is_abandoned;
  return result;
}

dmapp_lock_handle_t Locks::find_held(const dmapp_lock_desc_t* lock, dmapp_pe_t host) {
  const std::lock_guard guard(mutex_);
  const auto request = std::find_if(requests_.begin(), requests_.end(), [&](const LockRequest& known) {
    return known.handle != nullptr && known.lock == lock && known.host == host;
  });
  return request != requests_.end() ? request->handle : nullptr;
}

}  // namespace gnisim::dmapp
