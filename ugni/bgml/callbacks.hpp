// The critical section, which is the library's one lock, and the callbacks that wait for something.
#pragma once

#include <deque>
#include <functional>
#include <list>

#include "errors.hpp"

namespace gnisim::bgml {

// Every call holds the section, and so does whoever runs a callback. It nests.
class Section {
 public:
  Section() { enter(); }
  Section(const Section&) = delete;
  ~Section() { leave(); }

  static void enter();
  static bool try_enter();
  // Without `has_acted`, the checker is not told that other threads may learn anything from this one.
  static void leave(bool has_acted = true);
  static bool is_held();
};

inline BGML_Callback_t copy_of(const BGML_Callback_t* callback) {
  return callback != nullptr ? *callback : BGML_Callback_t{};
}

class Callbacks {
 public:
  // It is asked until it gives true, and must not run the program's code.
  using IsDue = std::function<bool()>;

  // The callback runs within this call if it is due, unless the caller is a callback itself.
  void add(const BGML_Callback_t& callback, IsDue is_due = {});
  // Gives how many have run. Those that they add wait for the next time, so that a chain cannot keep it.
  unsigned run_due();
  bool is_empty() const { return waiting_.empty() && due_.empty(); }

 private:
  unsigned run(size_t most);

  std::list<std::pair<BGML_Callback_t, IsDue>> waiting_;
  std::deque<BGML_Callback_t> due_;
  unsigned depth_ = 0;
};

}  // namespace gnisim::bgml
