#include "nic_sim/observe/trace_writer.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "nic_sim/host/system_error.hpp"
#include "nic_sim/observe/json.hpp"

namespace gnisim::observe {
namespace {

constexpr size_t buffer_bytes = size_t{256} << 10;
constexpr std::string_view ending = "\n]}\n";
// Each PE has a track for what lands on it, then its lanes, then one for the posts that found no lane.
constexpr uint32_t arrivals_lane = 0;
constexpr uint32_t tracks_per_pe = 32;

}  // namespace

TraceWriter::TraceWriter(std::string path, const JobTitle& title)
    : path_(std::move(path)),
      file_(checked(open(path_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NONBLOCK, 0666),
                    "cannot write the trace " + path_)),
      pes_(title.pes),
      tracks_(title.pes) {
  checked(lseek(file_.get(), 0, SEEK_SET), "the trace " + path_ + " must be a file");
  const Json head = {{"version", trace_version}, {"job", title.id},  {"program", title.program},
                     {"chip", title.chip},       {"pes", title.pes}, {"seed", title.seed}};
  buffer_ = R"({"gnisim":)" + dump(head) + R"(,"displayTimeUnit":"ns","traceEvents":[)";
  for (uint32_t pe = 0; pe < pes_; ++pe) {
    // Perfetto takes process 0 for the kernel's.
    buffer_ += fmt::format(
        "{}\n"
        R"({{"ph":"M","name":"process_name","pid":{},"args":{{"name":"PE {}"}}}})",
        pe == 0 ? "" : ",", pe + 1, pe);
  }
  flush();
}

const std::string& TraceWriter::quoted(const std::string& text) {
  const auto [known, is_new] = quoted_.try_emplace(text);
  if (is_new) known->second = dump(text);
  return known->second;
}

void TraceWriter::add(std::string_view event) {
  if (!file_) return;
  buffer_.append(",\n").append(event);
  if (buffer_.size() >= buffer_bytes) flush();
}

void TraceWriter::flush() {
  if (!file_ || buffer_.empty()) return;
  buffer_ += ending;
  for (size_t done = 0; done < buffer_.size();) {
    const ssize_t count =
        pwrite(file_.get(), &buffer_[done], buffer_.size() - done, written_ + static_cast<off_t>(done));
    if (count <= 0) {
      trouble_ = fmt::format("the trace {} ends early: {}", path_, std::strerror(errno));
      // Back to what was whole, which has room for its ending.
      if (ftruncate(file_.get(), written_ == 0 ? 0 : written_ + static_cast<off_t>(ending.size())) == 0 &&
          written_ != 0)
        std::ignore = pwrite(file_.get(), ending.data(), ending.size(), written_);
      file_.reset();
      break;
    }
    done += static_cast<size_t>(count);
  }
  written_ += static_cast<off_t>(buffer_.size() - ending.size());
  buffer_.clear();
}

std::string TraceWriter::track(Pe pe, uint32_t lane) {
  std::string track =
      fmt::format(R"("pid":{},"tid":{})", raw(pe) + 1, (raw(pe) + pes_max) * tracks_per_pe + lane);
  if (uint32_t& named = tracks_.at(raw(pe)).named; (named >> lane & 1) == 0) {
    named |= 1U << lane;
    add(fmt::format(R"({{"ph":"M","name":"thread_name",{},"args":{{"name":"{}"}}}})", track,
                    lane == arrivals_lane ? "arrivals" : (lane > lanes_max ? "more posts" : "posts")));
  }
  return track;
}

uint32_t TraceWriter::take_lane(Pe from, double now) {
  std::vector<double>& lanes = tracks_.at(raw(from)).free_since;
  const auto lane = static_cast<uint32_t>(
      std::find_if(lanes.begin(), lanes.end(), [=](double since) { return since < now; }) - lanes.begin());
  if (lane == lanes.size() && lane < lanes_max) lanes.emplace_back();
  if (lane < lanes.size()) lanes[lane] = INFINITY;
  return lane + 1;
}

void TraceWriter::write(const TransferRecord& transfer, uint32_t lane) {
  // Slices of one track must not overlap, so those without a lane are drawn as instants.
  constexpr double instant = 0.001;
  const double latency = std::max(transfer.completed - transfer.posted, instant);
  if (lane <= lanes_max)
    tracks_.at(raw(transfer.from)).free_since.at(lane - 1) = transfer.posted + latency + instant;
  const std::string_view kind = traffic_names.at(raw(transfer.traffic));
  const std::string from = track(transfer.from, lane);
  add(fmt::format(
      R"({{"ph":"X","cat":"{}","name":{},{},"ts":{:.3f},"dur":{:.3f},"args":{{"to":{},"bytes":{},"engine":"{}","latency":{:.3f},"at":{}{}}}}})",
      kind, quoted(transfer.call), from, transfer.posted, lane <= lanes_max ? latency : instant,
      static_cast<int32_t>(transfer.to), transfer.bytes, transfer.unit == Unit::bte ? "bte" : "fma", latency,
      quoted(transfer.place), transfer.status.empty() ? "" : R"(,"status":)" + quoted(transfer.status)));
  if (transfer.landed == 0 || raw(transfer.to) >= pes_) return;
  const std::string to = track(transfer.to, arrivals_lane);
  const double landed = std::max(transfer.landed, transfer.posted + instant);
  add(fmt::format(R"({{"ph":"s","cat":"flow","name":"flow","id":{},{},"ts":{:.3f}}})", ++last_flow_, from,
                  transfer.posted));
  add(fmt::format(R"({{"cat":"landing","ph":"X","name":"{} of PE {}",{},"ts":{:.3f},"dur":{}}})", kind,
                  raw(transfer.from), to, landed, instant));
  add(fmt::format(R"({{"ph":"f","cat":"flow","name":"flow","bp":"e","id":{},{},"ts":{:.3f}}})", last_flow_,
                  to, landed));
}

void TraceWriter::write(const Hit& hit) {
  add(fmt::format(R"({{"ph":"i","cat":"fault","s":"p","name":{},{},"ts":{:.3f},"args":{{"at":{}}}}})",
                  quoted(hit.rule), track(hit.from, arrivals_lane), hit.time, quoted(hit.place)));
}

void TraceWriter::write(const Finding& finding, double time) {
  add(fmt::format(R"({{"ph":"i","cat":"finding","s":"p","name":"{}",{},"ts":{:.3f},"args":{}}})",
                  misuses.at(raw(finding.misuse)).name, track(finding.sides.at(0).pe, arrivals_lane), time,
                  dump(finding.json())));
  flush();
}

}  // namespace gnisim::observe
