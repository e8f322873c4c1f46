// What -fsanitize=rma stands for: the compiler's hooks for ThreadSanitizer, with a runtime of ours.
#pragma once

#include "tools/gnisim/failure.hpp"
#include "tools/gnisim/sdk/sdk.hpp"

namespace gnisim::command {

class Instrumentation {
 public:
  // Takes the option out of a driver's arguments, also from a list such as -fsanitize=rma,undefined.
  explicit Instrumentation(const Words& words);

  const Words& other_words() const { return other_words_; }
  Words compile_flags(const Words& compiler, bool is_fortran, const Sdk& sdk) const;
  // A build system may leave the option out when it links, so these go by the objects too.
  Words link_flags(const Sdk& sdk, bool is_static) const;

 private:
  Words other_words_;
  bool is_asked_for_ = false;
  // One that has a runtime of its own for the same hooks, or for the same functions of the C library.
  std::string rival_;
};

}  // namespace gnisim::command
