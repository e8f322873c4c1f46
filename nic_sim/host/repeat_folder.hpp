// Folds a line that comes again and again, as the explanation of a call in a polling loop does.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace gnisim {

class RepeatFolder {
 public:
  // Gives what to print for the line: itself for its first few times, and later nothing.
  std::vector<std::string> add(const std::string& line) {
    std::vector<std::string> lines = counts_.size() == lines_kept_max && !counts_.contains(line)
                                         ? take_counts()
                                         : std::vector<std::string>();
    const uint64_t count = ++counts_[line];
    if (count <= times_shown)
      lines.push_back(count < times_shown ? line : line + " (further repeats are counted)");
    return lines;
  }

  // For the end: each line that was held back, with how often it came.
  std::vector<std::string> take_counts() {
    std::vector<std::string> lines;
    for (const auto& [line, count] : counts_) {
      if (count > times_shown) lines.push_back(line + " (" + std::to_string(count) + " times in all)");
    }
    counts_.clear();
    return lines;
  }

  // The same without allocating or freeing, for a signal handler.
  template <class Visit>
  void take_counts(Visit visit) {
    for (auto& [line, count] : counts_) {
      if (count > times_shown) visit(line, count);
      count = 0;
    }
  }

 private:
  static constexpr uint64_t times_shown = 3;
  static constexpr size_t lines_kept_max = 4096;

  std::map<std::string, uint64_t> counts_;
};

}  // namespace gnisim
