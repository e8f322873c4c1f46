// The objects behind uGNI's handles. Their memory is never freed, only reused, oldest first, so a stale
// handle is safe to look at and is recognised by its tag.
#pragma once

#include <deque>
#include <memory>
#include <mutex>

#include "ugni/entry.hpp"

namespace gnisim::ugni {

// The tags have unusual values, so that other memory is unlikely to pass for a handle.
enum class Tag : uint32_t { dead = 0, cdm = 0x676E'6901, nic, ep, cq, err, msgq, ce, comp_chan, dqueue };

template <Tag Kind>
struct Handle {
  static constexpr Tag live_tag = Kind;
  Tag tag = Tag::dead;
};

template <class Object>
bool is_live(const Object* handle) {
  return handle != nullptr && handle->tag == Object::live_tag;
}

template <class Object>
class Pool {
 public:
  struct Return {
    void operator()(Object* object) const { destroy(object); }
  };
  // This pointer returns the object to the pool unless it is released, so a call that fails leaks nothing.
  using Owned = std::unique_ptr<Object, Return>;

  static Owned create() {
    Pool& pool = instance();
    const std::lock_guard lock(pool.mutex_);
    Object* object = nullptr;
    if (pool.dead_.size() > quarantine) {
      object = pool.dead_.front();
      pool.dead_.pop_front();
    } else {
      object = &pool.objects_.emplace_back();
    }
    object->tag = Object::live_tag;
    return Owned(object);
  }

  static void destroy(Object* object) {
    std::destroy_at(object);
    std::construct_at(object);
    Pool& pool = instance();
    const std::lock_guard lock(pool.mutex_);
    pool.dead_.push_back(object);
  }

 private:
  static constexpr size_t quarantine = 64;

  // The pool is never destroyed, because other threads may still be making calls while the process exits.
  static Pool& instance() {
    static auto* pool = new Pool;
    return *pool;
  }

  std::mutex mutex_;
  std::deque<Object> objects_;
  std::deque<Object*> dead_;
};

}  // namespace gnisim::ugni

// This returns from the calling entry point unless the handle is live.
#define GNISIM_REQUIRE_HANDLE(handle) \
  if (!gnisim::ugni::is_live(handle)) return gnisim::ugni::reject_handle(__func__, #handle, handle)
