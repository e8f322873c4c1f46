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
constexpr std::string_view closing = "\n]}\n";
// Each PE has a track for its first thread, one for what lands on it, its lanes of posts, one for the posts
// that found no lane, and then those of its other threads.
constexpr uint32_t program_track = 0;
constexpr uint32_t arrivals_track = 1;
constexpr uint32_t first_thread_track = 19;
constexpr uint32_t tracks_per_pe = 32;

Json json_of(const StoryStep& step) {
  return {{"pe", raw(step.pe)},
          {"to", static_cast<int32_t>(step.target)},
          {"call", step.call},
          {"at", step.place},
          {"same_memory", step.is_on_same_memory}};
}

Json head_of(const JobTitle& title) {
  Json head = {{"version", trace_version}, {"job", title.id},  {"program", title.program},
               {"chip", title.chip},       {"pes", title.pes}, {"seed", title.seed},
               {"clock", title.clock}};
  if (!title.layout) return head;
  const auto& [topology, node_of_pe, rates] = *title.layout;
  head["shape"] = {topology.size.x, topology.size.y, topology.size.z};
  head["nodes"] = node_of_pe;
  head["rates"] = {{"port", rates.port}, {"link", rates.link}, {"narrow_link", rates.narrow_link}};
  return head;
}

}  // namespace

TraceWriter::TraceWriter(std::string path, const JobTitle& title)
    : path_(std::move(path)),
      file_(checked(open(path_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NONBLOCK, 0666),
                    "cannot write the trace " + path_)),
      pes_(title.pes),
      tracks_(title.pes) {
  checked(lseek(file_.get(), 0, SEEK_SET), "the trace " + path_ + " must be a file");
  buffer_ = R"({"gnisim":)" + dump(head_of(title)) + R"(,"displayTimeUnit":"ns","traceEvents":[)";
  for (uint32_t pe = 0; pe < pes_; ++pe) {
    // Perfetto puts the number behind the name, and without an index sorts the processes by how busy they
    // are.
    buffer_ += fmt::format(
        "{0}\n"
        R"({{"ph":"M","name":"process_name","pid":{1},"args":{{"name":"PE"}}}},)"
        "\n"
        R"({{"ph":"M","name":"process_sort_index","pid":{1},"args":{{"sort_index":{1}}}}})",
        pe == 0 ? "" : ",", pe);
  }
  if (!title.sweep.empty())
    add(fmt::format(R"({{"ph":"i","cat":"sweep","s":"g","name":"sweep",{},"ts":0,"args":{}}})",
                    track(Pe{0}, program_track), title.sweep));
  flush();
}

const std::string& TraceWriter::quoted(const std::string& text) {
  const auto [known, is_new] = quoted_.try_emplace(text);
  if (is_new) known->second = dump(text);
  return known->second;
}

std::string TraceWriter::place_fields(const std::string& place, const std::string& callers) {
  return R"("at":)" + quoted(place) + (callers.empty() ? "" : R"(,"from":)" + quoted(callers));
}

void TraceWriter::add(std::string_view event) {
  if (!file_) return;
  buffer_.append(",\n").append(event);
  if (buffer_.size() >= buffer_bytes) flush();
}

void TraceWriter::flush() {
  if (!file_ || buffer_.empty()) return;
  buffer_ += closing;
  for (size_t done = 0; done < buffer_.size();) {
    const ssize_t count =
        pwrite(file_.get(), &buffer_[done], buffer_.size() - done, written_ + static_cast<off_t>(done));
    if (count <= 0) {
      trouble_ = fmt::format("the trace {} ends early: {}", path_, std::strerror(errno));
      // Back to what was whole, which has room for its closing brackets.
      if (ftruncate(file_.get(), written_ == 0 ? 0 : written_ + static_cast<off_t>(closing.size())) == 0 &&
          written_ != 0)
        std::ignore = pwrite(file_.get(), closing.data(), closing.size(), written_);
      file_.reset();
      break;
    }
    done += static_cast<size_t>(count);
  }
  written_ += static_cast<off_t>(buffer_.size() - closing.size());
  buffer_.clear();
}

std::string TraceWriter::track(Pe pe, uint32_t number) {
  static_assert(first_thread_track == arrivals_track + lanes_max + 2);
  std::string track =
      fmt::format(R"("pid":{},"tid":{})", raw(pe), (raw(pe) + pes_max) * tracks_per_pe + number);
  if (uint32_t& named = tracks_.at(raw(pe)).named; (named >> number & 1) == 0) {
    named |= 1U << number;
    const char* name =
        number == program_track ? "program" : (number == arrivals_track ? "arrivals" : "posts");
    if (number >= first_thread_track - 1) name = number >= first_thread_track ? "thread" : "more posts";
    add(fmt::format(R"({{"ph":"M","name":"thread_name",{},"args":{{"name":"{}"}}}})", track, name));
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
  const std::string from = track(transfer.from, arrivals_track + lane);
  add(fmt::format(
      R"({{"ph":"X","cat":"{}","name":{},{},"ts":{:.3f},"dur":{:.3f},"args":{{"to":{},"bytes":{},"engine":"{}","latency":{:.3f},{}{}}}}})",
      kind, quoted(transfer.call), from, transfer.posted, lane <= lanes_max ? latency : instant,
      static_cast<int32_t>(transfer.to), transfer.bytes, transfer.unit == Unit::bte ? "bte" : "fma", latency,
      place_fields(transfer.place, transfer.callers),
      transfer.status.empty() ? "" : R"(,"status":)" + quoted(transfer.status)));
  if (transfer.landed == 0 || raw(transfer.to) >= pes_) return;
  const std::string to = track(transfer.to, arrivals_track);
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
                  quoted(hit.rule), track(hit.from, arrivals_track), hit.time, quoted(hit.place)));
}

void TraceWriter::write(const WaitRecord& wait) {
  const uint32_t number = wait.thread == 0
                              ? program_track
                              : first_thread_track + (wait.thread - 1) % (tracks_per_pe - first_thread_track);
  const bool has_cause = wait.cause == WaitCause::transfer || wait.cause == WaitCause::peer;
  add(fmt::format(
      R"({{"ph":"X","cat":"wait","name":{},{},"ts":{:.3f},"dur":{:.3f},"args":{{"thread":{},"kind":"{}",{},"cause":"{}"{}}}}})",
      quoted(wait.call), track(wait.pe, number), wait.begun, wait.ended - wait.begun, wait.thread,
      wait_kind_names.at(raw(wait.kind)), place_fields(wait.place, wait.callers),
      wait_cause_names.at(raw(wait.cause)),
      has_cause ? fmt::format(R"(,"for":{},"since":{:.3f})", static_cast<int32_t>(wait.awaited), wait.caused)
                : ""));
}

void TraceWriter::write(const Life& life) {
  add(fmt::format(
      R"({{"ph":"X","cat":"life","name":"running",{},"ts":{:.3f},"dur":{:.3f},"args":{{"exited":{}}}}})",
      track(life.pe, program_track), life.begun, life.ended - life.begun, life.has_exited));
}

void TraceWriter::write(const Ending& ending, const std::vector<Episode>& story, double time) {
  Json details = {{"text", ending.text},
                  {"status", ending.status ? Json(*ending.status) : Json()},
                  {"pe", static_cast<int32_t>(ending.pe)},
                  {"stack", ending.stack},
                  {"story", Json::array()}};
  for (const Episode& episode : story) {
    Json steps = Json::array();
    for (const StoryStep& step : episode.meanwhile) steps.push_back(json_of(step));
    details["story"].push_back({{"rule", episode.rule},
                                {"held", episode.rule.empty() ? Json() : json_of(episode.held)},
                                {"meanwhile", steps}});
  }
  add(fmt::format(R"({{"ph":"i","cat":"ending","s":"g","name":{},{},"ts":{:.3f},"args":{}}})",
                  dump(ending.text), track(raw(ending.pe) < pes_ ? ending.pe : Pe{0}, program_track), time,
                  dump(details)));
}

void TraceWriter::write(const Finding& finding, double time) {
  add(fmt::format(R"({{"ph":"i","cat":"finding","s":"p","name":"{}",{},"ts":{:.3f},"args":{}}})",
                  misuses.at(raw(finding.misuse)).name, track(finding.sides.at(0).pe, arrivals_track), time,
                  dump(finding.json())));
  flush();
}

}  // namespace gnisim::observe
