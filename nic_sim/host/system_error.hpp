#pragma once

#include <cerrno>
#include <string>
#include <system_error>

namespace gnisim {

// Passes on the result of a system call, or throws "`what`: the system's reason".
template <class Result>
Result checked(Result result, const char* what) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), what);
  return result;
}

template <class Result>
Result checked(Result result, const std::string& what) {
  return checked(result, what.c_str());
}

}  // namespace gnisim
