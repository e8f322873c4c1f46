#include "nic_sim/observe/timeline.hpp"

#include <algorithm>
#include <cmath>

#include "nic_sim/observe/json.hpp"

namespace gnisim::observe {
namespace {

constexpr size_t spans_of_job_max = 200'000;
constexpr size_t spans_of_pe_max = 20'000;
// Less than a trace can tell apart.
constexpr double rounding = 0.0005;

Span joined(const Span& earlier, const Span& later) {
  Span both = earlier.busy >= later.busy ? earlier : later;
  both.begin = std::min(earlier.begin, later.begin);
  both.end = std::max(earlier.end, later.end);
  both.busy = std::min(earlier.busy + later.busy, both.end - both.begin);
  both.count = earlier.count + later.count;
  return both;
}

// It takes away at least a quarter of them.
void join_closest(std::vector<Span>& spans) {
  std::vector<double> extents;
  for (size_t index = 1; index < spans.size(); ++index)
    extents.push_back(spans[index].end - spans[index - 1].begin);
  const auto median = extents.begin() + static_cast<ptrdiff_t>(extents.size() / 2);
  std::nth_element(extents.begin(), median, extents.end());
  size_t kept = 0;
  for (size_t index = 0; index < spans.size(); ++index) {
    const bool is_close = index + 1 < spans.size() && spans[index + 1].end - spans[index].begin <= *median;
    spans[kept++] = is_close ? joined(spans[index], spans[index + 1]) : spans[index];
    index += is_close ? 1 : 0;
  }
  spans.resize(kept);
}

}  // namespace

Timeline::Timeline(uint32_t pes)
    : spans_max_(std::min(spans_of_pe_max, spans_of_job_max / std::max(pes, 1U))), spans_(pes) {}

void Timeline::add(Pe pe, double begin, double end, uint32_t site, Pe peer) {
  if (raw(pe) >= spans_.size()) return;
  std::vector<Span>& spans = spans_[raw(pe)];
  Span span{begin, end, end - begin, 1, site, peer};
  for (; !spans.empty() && spans.back().end > span.begin + rounding; spans.pop_back())
    span = joined(spans.back(), span);
  spans.push_back(span);
  if (spans.size() > spans_max_) join_closest(spans);
}

Json Timeline::json(double start) const {
  const auto nanoseconds = [=](double time) { return std::llround((time - start) * 1e3); };
  Json all = Json::array();
  for (const std::vector<Span>& spans : spans_) {
    std::vector<int64_t> numbers;
    int64_t last = 0;
    for (const Span& span : spans) {
      const int64_t begin = nanoseconds(span.begin);
      const double share = span.end > span.begin ? span.busy / (span.end - span.begin) : 1;
      numbers.insert(numbers.end(), {begin - std::exchange(last, begin), nanoseconds(span.end) - begin,
                                     std::llround(100 * share), static_cast<int64_t>(span.count), span.site,
                                     static_cast<int32_t>(span.peer)});
    }
    all.push_back(numbers);
  }
  return all;
}

}  // namespace gnisim::observe
