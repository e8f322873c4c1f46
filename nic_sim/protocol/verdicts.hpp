// The exit statuses with which gnisim itself judges a job.
#pragma once

#include <cstdint>

namespace gnisim::protocol {

inline constexpr int32_t misuse_status = 66;
inline constexpr int32_t unmet_expectation_status = 67;
inline constexpr int32_t hang_status = 124;
// No verdict: gnisim has failed, or was given something wrong.
inline constexpr int32_t own_error_status = 125;

// An exit keeps only the low byte, and a failure must not become a success by that.
constexpr int32_t exit_status_of(int32_t code) { return code != 0 && (code & 0xFF) == 0 ? 1 : code & 0xFF; }

constexpr bool is_verdict(int32_t status) {
  return status == misuse_status || status == unmet_expectation_status || status == hang_status;
}

}  // namespace gnisim::protocol
