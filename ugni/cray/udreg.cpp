#include <sys/mman.h>
#include <udreg_pub.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "nic_sim/model/types.hpp"
#include "ugni/job_services.hpp"

struct udreg_cache {
  struct Entry : udreg_entry_t {
    uint32_t references = 0;
    // A stale entry's memory was unmapped, so the entry is never given out again.
    bool is_stale = false;
    // While the entry is idle, this is its place in the cache's idle list.
    std::list<Entry*>::iterator idle_place;
  };

  explicit udreg_cache(const udreg_cache_attr_t& its_attributes) : attributes(its_attributes) {}

  bool has_mode(uint32_t mode) const { return (attributes.modes & mode) != 0; }

  udreg_return_t take(uint64_t start, uint64_t length, udreg_entry_t*& taken) {
    forget_unmapped();
    Entry* entry = find(start, length);
    ++statistics[entry != nullptr ? UDREG_STAT_CACHE_HIT : UDREG_STAT_CACHE_MISS];
    if (entry == nullptr) {
      if (is_full() && !evict()) return UDREG_RC_NO_SPACE;
      gnisim_job_watch_memory(start, length);
      void* device_data = attributes.device_reg_func(gnisim::pointer_to(gnisim::Address{start}), length,
                                                     attributes.reg_context);
      if (device_data == nullptr) return UDREG_RC_NO_SPACE;
      if (device_data == UDREG_DEVICE_REG_FAILED) return UDREG_RC_INVALID_PARAM;
      entry = &entries.emplace(start, Entry{{start, length, device_data}, 0, false, {}})->second;
      longest = std::max(longest, length);
    } else if (entry->references == 0) {
      idle.erase(entry->idle_place);
    }
    ++entry->references;
    taken = entry;
    return UDREG_RC_SUCCESS;
  }

  udreg_return_t give_back(const udreg_entry_t* given) {
    const auto place = place_of(given);
    if (place == entries.end() || place->second.references == 0) return UDREG_RC_INVALID_PARAM;
    Entry& entry = place->second;
    if (--entry.references != 0) return UDREG_RC_SUCCESS;
    entry.idle_place = idle.insert(idle.end(), &entry);
    if (entry.is_stale || !has_mode(UDREG_CC_MODE_USE_LAZY_DEREG)) drop_idle(entry);
    return UDREG_RC_SUCCESS;
  }

  bool evict() {
    if (idle.empty()) return false;
    ++statistics[UDREG_STAT_CACHE_EVICTED];
    drop_idle(*idle.front());
    return true;
  }

  void drop_all() {
    for (auto& [start, entry] : entries)
      attributes.device_dereg_func(entry.device_data, attributes.dreg_context);
    if (attributes.destructor_callback != nullptr)
      attributes.destructor_callback(attributes.destructor_context);
  }

  udreg_cache_attr_t attributes;
  std::array<uint64_t, 3> statistics{};
  uint32_t accesses = 0;

 private:
  using Entries = std::multimap<uint64_t, Entry>;

  bool is_full() const { return attributes.max_entries != 0 && entries.size() >= attributes.max_entries; }

  Entries::iterator place_of(const udreg_entry_t* entry) {
    auto [place, end] = entries.equal_range(entry->addr);
    while (place != end && &place->second != entry) ++place;
    return place != end ? place : entries.end();
  }

  void drop_idle(Entry& entry) {
    idle.erase(entry.idle_place);
    void* device_data = entry.device_data;
    entries.erase(place_of(&entry));
    attributes.device_dereg_func(device_data, attributes.dreg_context);
  }

  void forget_unmapped() {
    gnisim_job_take_unmappings(
        &unmappings,
        [](void* cache, uint64_t start, uint64_t length) {
          static_cast<udreg_cache*>(cache)->forget(start, length);
        },
        this);
  }

  void forget(uint64_t start, uint64_t length) {
    const auto first = [&] { return entries.lower_bound(start - std::min(start, longest)); };
    for (auto next = first(); next != entries.end() && next->first < start + length;) {
      Entry& entry = (next++)->second;
      if (entry.addr + entry.len <= start) continue;
      entry.is_stale = true;
      if (entry.references != 0) continue;
      drop_idle(entry);
      // The search starts again, because the callback may have evicted other entries.
      next = first();
    }
  }

  // Asks the kernel whether the entry is still mapped, for a system that does not let gnisim notice an
  // unmapping.
  static bool is_mapped(const Entry& entry) {
    return msync(gnisim::pointer_to(gnisim::Address{entry.addr}), entry.len, MS_ASYNC) == 0;
  }

  Entry* find(uint64_t start, uint64_t length) {
    for (auto next = entries.lower_bound(start - std::min(start, longest));
         next != entries.end() && next->first <= start;) {
      Entry& entry = (next++)->second;
      if (entry.is_stale || !gnisim::fits(start - entry.addr, length, entry.len)) continue;
      if (!has_mode(UDREG_CC_MODE_USE_KERNEL_CACHE) || is_mapped(entry)) return &entry;
      if (entry.references == 0) drop_idle(entry);
    }
    return nullptr;
  }

  Entries entries;
  // The entry that has been idle longest stands first.
  std::list<Entry*> idle;
  // The length of the longest entry bounds the search for one that covers a range.
  uint64_t longest = 0;
  gnisim_unmap_cursor unmappings{};
};

namespace {

struct Caches {
  // The mutex is recursive, because a callback may evict.
  std::recursive_mutex mutex;
  std::map<std::string, std::unique_ptr<udreg_cache>> by_name;
};

// The caches are never destroyed, because programs release them in exit handlers.
Caches& all_caches() {
  static auto* caches = new Caches;
  return *caches;
}

// Runs `body` under the lock, with exceptions kept in.
template <class Body>
udreg_return_t with_caches(Body body) try {
  const std::lock_guard lock(all_caches().mutex);
  return body(all_caches().by_name);
} catch (const std::bad_alloc&) {
  return UDREG_RC_ERROR_RESOURCE;
}

template <class Body>
udreg_return_t with_cache(const udreg_cache* handle, Body body) {
  return with_caches([&](auto& caches) {
    const auto found = std::find_if(caches.begin(), caches.end(),
                                    [=](const auto& named) { return named.second.get() == handle; });
    return found == caches.end() ? UDREG_RC_INVALID_PARAM : body(*found->second);
  });
}

std::string name_in(const char* text) { return {text, strnlen(text, UDREG_MAX_CACHENAME_LEN)}; }

}  // namespace

udreg_return_t UDREG_CacheCreate(udreg_cache_attr_t* attributes) {
  if (attributes == nullptr || attributes->device_reg_func == nullptr ||
      attributes->device_dereg_func == nullptr)
    return UDREG_RC_INVALID_PARAM;
  return with_caches([&](auto& caches) {
    return caches.try_emplace(name_in(attributes->cache_name), std::make_unique<udreg_cache>(*attributes))
                   .second
               ? UDREG_RC_SUCCESS
               : UDREG_RC_BUSY;
  });
}

udreg_return_t UDREG_CacheAccess(const char* name, udreg_cache_handle_t* cache) {
  if (name == nullptr || cache == nullptr) return UDREG_RC_INVALID_PARAM;
  return with_caches([&](auto& caches) {
    const auto found = caches.find(name_in(name));
    if (found == caches.end()) return UDREG_RC_NO_MATCH;
    ++found->second->accesses;
    *cache = found->second.get();
    return UDREG_RC_SUCCESS;
  });
}

udreg_return_t UDREG_CacheRelease(udreg_cache_handle_t cache) {
  return with_cache(cache, [](udreg_cache& found) {
    if (found.accesses == 0) return UDREG_RC_INVALID_PARAM;
    --found.accesses;
    return UDREG_RC_SUCCESS;
  });
}

udreg_return_t UDREG_CacheDestroy(udreg_cache_handle_t cache) {
  return with_cache(cache, [](udreg_cache& found) {
    if (found.accesses != 0) return UDREG_RC_BUSY;
    all_caches().by_name.extract(name_in(found.attributes.cache_name)).mapped()->drop_all();
    return UDREG_RC_SUCCESS;
  });
}

udreg_return_t UDREG_Register(udreg_cache_handle_t cache, void* addr, uint64_t length,
                              udreg_entry_t** entry) {
  const auto page = static_cast<uint64_t>(getpagesize());
  const uint64_t address = gnisim::raw(gnisim::address_of(addr));
  if (length == 0 || entry == nullptr || !gnisim::fits(address, length, UINT64_MAX - page))
    return UDREG_RC_INVALID_PARAM;
  const uint64_t start = gnisim::round_down(address, page);
  return with_cache(cache, [&](udreg_cache& found) {
    return found.take(start, gnisim::round_up(address + length, page) - start, *entry);
  });
}

udreg_return_t UDREG_Unregister(udreg_cache_handle_t cache, udreg_entry_t* entry) {
  return with_cache(cache, [&](udreg_cache& found) {
    return entry != nullptr ? found.give_back(entry) : UDREG_RC_INVALID_PARAM;
  });
}

udreg_return_t UDREG_DecrRefcount(udreg_cache_handle_t cache, udreg_entry_t* entry) {
  return UDREG_Unregister(cache, entry);
}

udreg_return_t UDREG_Evict(udreg_cache_handle_t cache) {
  return with_cache(cache,
                    [](udreg_cache& found) { return found.evict() ? UDREG_RC_SUCCESS : UDREG_RC_NO_MATCH; });
}

udreg_return_t UDREG_GetStat(udreg_cache_handle_t cache, udreg_stat_t statistic, uint64_t* value) {
  if (value == nullptr || statistic > UDREG_STAT_CACHE_EVICTED) return UDREG_RC_INVALID_PARAM;
  return with_cache(cache, [&](const udreg_cache& found) {
    *value = found.statistics[statistic];
    return UDREG_RC_SUCCESS;
  });
}

udreg_return_t UDREG_ResetStat(udreg_cache_handle_t cache, udreg_stat_t statistic) {
  if (statistic > UDREG_STAT_CACHE_EVICTED) return UDREG_RC_INVALID_PARAM;
  return with_cache(cache, [&](udreg_cache& found) {
    found.statistics[statistic] = 0;
    return UDREG_RC_SUCCESS;
  });
}
