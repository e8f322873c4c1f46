// The figures that the timing model is made of.
#pragma once

#include "nic_sim/model/chip.hpp"

namespace gnisim {

enum class Parameter : uint8_t {
  request_latency,
  response_latency,
  hop,
  fma_issue,
  fma_put_rate,
  fma_get_rate,
  bte_startup,
  bte_descriptor,
  bte_channels,
  injection,
  amo_interval,
  link,
  narrow_link,
  paths,
  register_rate,
  deregister_rate,
};
constexpr Parameter last_of(Parameter /*any*/) { return Parameter::deregister_rate; }

struct ParameterInfo {
  // Values are in nanoseconds, in bytes a second, or plain.
  enum class Kind : uint8_t { time, rate, count };

  std::string_view name;
  Kind kind;
  double gemini;
  double aries;
  std::string_view meaning;
  std::string_view source;
};

// By Parameter. docs/timing.md explains the keys of the sources.
inline constexpr auto timing_parameters = [] {
  using enum ParameterInfo::Kind;
  return std::to_array<ParameterInfo>({
      {"request_latency", time, 650, 750, "From the engine to the target's memory, within one router",
       "Fitted to the 8-byte put: GP and WP, by way of PPT"},
      {"response_latency", time, 550, 790, "From the target back to the completion queue",
       "Fitted to the 8-byte get: GP and WP, both unverified, and EV"},
      {"hop", time, 105, 100, "Each link between routers, each way", "GP and WP, by way of PPT"},
      {"fma_issue", time, 40, 40, "For a PE to issue one FMA post",
       "Aries: 25 million AMOs a second, CH 10857. Gemini: taken from Aries"},
      {"fma_put_rate", rate, 3.7e9, 3.7e9, "One PE's puts by FMA",
       "Aries: CH 9678. Gemini: taken from Aries"},
      {"fma_get_rate", rate, 2.7e9, 2.7e9, "One PE's gets by FMA",
       "Aries: CH 9678. Gemini: taken from Aries"},
      {"bte_startup", time, 300, 300, "Added to each BTE transfer's latency",
       "An estimate, which lets the BTE pass FMA near 4 KiB, where Chapel switches: CH 9615"},
      {"bte_descriptor", time, 470, 470, "For which each transfer occupies the BTE, besides its data",
       "Aries: fitted to the streams of OM 4919. Gemini: taken from Aries"},
      {"bte_channels", count, 3, 3, "Transfers that a node's BTE interleaves",
       "DRV: a domain uses 3 of the 4"},
      {"injection", rate, 6.95e9, 9.2e9, "Into and out of one node",
       "Aries: fitted to the streams of OM 4919. Gemini: to the peak of EV"},
      {"amo_interval", time, 10, 8.3, "Between AMOs at one target", "GP and WP, both unverified"},
      {"link", rate, 9.375e9, 5.25e9, "A link along x or z, or within a group", "PPT"},
      {"narrow_link", rate, 4.68e9, 4.7e9, "A link along y, or between groups", "PPT"},
      {"paths", count, 1, 4, "Links' worth that adaptive routing finds for each hop", "An estimate"},
      {"register_rate", rate, 2.94e9, 2.94e9, "For the program to register memory", "0.34 s a GB: CH 5680"},
      {"deregister_rate", rate, 2e9, 2e9, "For it to deregister memory", "0.50 s a GB: CH 5680"},
  });
}();

class Timing {
 public:
  explicit Timing(Chip chip) {
    for (size_t index = 0; index < values_.size(); ++index)
      values_[index] = chip == Chip::aries ? timing_parameters[index].aries : timing_parameters[index].gemini;
  }

  double operator[](Parameter parameter) const { return values_[raw(parameter)]; }
  void set(Parameter parameter, double value) { values_.at(raw(parameter)) = value; }

 private:
  std::array<double, timing_parameters.size()> values_{};
};

}  // namespace gnisim
