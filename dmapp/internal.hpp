// The library's own traffic, for collectives, locks and queues.
#pragma once

#include <span>

#include "progress.hpp"

namespace gnisim::dmapp {

// The lower parts through which a protocol of the library reaches its peers and waits for them.
struct ControlPath {
  const Network& network;
  Transport& transport;
  Progress& progress;
};

// A step fails whole or not at all. Once peers depend on it, as they do on a ticket that has been drawn or on
// a place in a line, a step that fails is made up for by a repair, which no rule hits.
enum class Step : uint8_t { ordinary, repair };

// Posts that are waited for together. Their buffers must last until then.
class InternalPosts {
 public:
  explicit InternalPosts(const ControlPath& path) : path_(path) {}

  void get(const char* call, const Remote& remote, void* local, uint64_t bytes);
  // Writes the data, then the flag, and wakes the target.
  void signal(const char* call, const Remote& remote, std::span<const std::byte> data, uint64_t flag_address,
              uint64_t flag, Step step = Step::ordinary);
  void fetch(const char* call, gni_fma_cmd_type_t command, const Remote& word, uint64_t first,
             uint64_t second, uint64_t& old, Step step = Step::ordinary);

  bool is_finished() const { return tracker_.is_finished(); }
  bool has_failed() const { return tracker_.failed; }
  dmapp_return_t take_result() { return tracker_.take_result(); }
  dmapp_return_t wait();
  // Makes the step, and makes it again as a repair if it has failed.
  template <class Post>
  dmapp_return_t insist(Post post) {
    post(Step::ordinary);
    if (wait() == DMAPP_RC_SUCCESS) return DMAPP_RC_SUCCESS;
    post(Step::repair);
    return wait();
  }

 private:
  void post(const char* call, const Remote& remote, gni_post_descriptor_t& descriptor, Step step);

  ControlPath path_;
  Tracker tracker_;
};

}  // namespace gnisim::dmapp
