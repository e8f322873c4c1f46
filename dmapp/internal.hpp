// The library's own posts, from which collectives, locks and the active-message queue build their protocols.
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

// A group of posts that are waited for together. Their buffers must last until that wait ends.
class InternalPosts {
 public:
  explicit InternalPosts(const ControlPath& path) : path_(path) {}

  void get(const char* call, const RemoteAddress& remote, void* local, uint64_t bytes);
  // Writes the data, then the flag, and wakes the target.
  void signal(const char* call, const RemoteAddress& remote, std::span<const std::byte> data,
              uint64_t flag_address, uint64_t flag, Step step = Step::ordinary);
  void fetch(const char* call, gni_fma_cmd_type_t command, const RemoteAddress& word, uint64_t first,
             uint64_t second, uint64_t& old, Step step = Step::ordinary);

  bool is_finished() const { return counter_.is_finished(); }
  bool has_failed() const { return counter_.failed; }
  dmapp_return_t take_result() { return dmapp::take_result(counter_); }
  dmapp_return_t wait();
  // Makes the step, and makes it again as a repair if it has failed.
  template <class Post>
  dmapp_return_t post_or_repair(Post post) {
    post(Step::ordinary);
    if (wait() == DMAPP_RC_SUCCESS) return DMAPP_RC_SUCCESS;
    post(Step::repair);
    return wait();
  }

 private:
  void post(const char* call, const RemoteAddress& remote, gni_post_descriptor_t& descriptor, Step step);

  ControlPath path_;
  CompletionCounter counter_;
};

}  // namespace gnisim::dmapp
