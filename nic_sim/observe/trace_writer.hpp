// Streams a job's events to a file in Chrome's JSON trace format, one to a line. After each flush the file is
// whole, since its closing brackets are written with it, and then written over.
#pragma once

#include <unordered_map>

#include "nic_sim/host/unique_fd.hpp"
#include "nic_sim/model/records.hpp"
#include "nic_sim/observe/findings.hpp"

namespace gnisim::observe {

inline constexpr int trace_version = 2;

class TraceWriter {
 public:
  // Throws std::system_error.
  TraceWriter(std::string path, const JobTitle& title);

  // A track on which the transfer will overlap no other. It is the transfer's until that is written.
  uint32_t take_lane(Pe from, double now);
  void write(const TransferRecord& transfer, uint32_t lane);
  void write(const Hit& hit);
  void write(const WaitRecord& wait);
  void write(const Life& life);
  void write(const Finding& finding, double time);
  void write(const Ending& ending, const std::vector<Episode>& story, double time);

  bool has_unwritten() const { return !buffer_.empty(); }
  void flush();
  // Why the trace has ended early, once.
  std::string take_trouble() { return std::exchange(trouble_, ""); }

 private:
  static constexpr uint32_t lanes_max = 16;

  struct Tracks {
    // When each lane became free; infinite while it is taken.
    std::vector<double> free_since;
    uint32_t named = 0;
  };

  // Names the track, the first time.
  std::string track(Pe pe, uint32_t number);
  void add(std::string_view event);
  const std::string& quoted(const std::string& text);
  std::string place_fields(const std::string& place, const std::string& callers);

  std::string path_;
  UniqueFd file_;
  off_t written_ = 0;
  std::string buffer_;
  std::string trouble_;
  uint32_t pes_;
  std::vector<Tracks> tracks_;
  uint64_t last_flow_ = 0;
  std::unordered_map<std::string, std::string> quoted_;
};

}  // namespace gnisim::observe
