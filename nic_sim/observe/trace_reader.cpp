#include "nic_sim/observe/trace_reader.hpp"

#include <algorithm>
#include <cstring>

#include "nic_sim/observe/summary.hpp"
#include "nic_sim/observe/trace_writer.hpp"

namespace gnisim::observe {
namespace {

constexpr std::string_view own_beginning = R"({"gnisim":{"version":)";
constexpr std::string_view own_head_ending = R"("traceEvents":[)";
// Far beyond any run, and within what sums can hold.
constexpr double time_max = 1e15;

std::runtime_error not_a_trace() {
  return std::runtime_error("it is not a trace; make one with gnisim run --trace FILE.json");
}

class Reader {
 public:
  void take_head(const Json& head) {
    if (head.at("version") != trace_version) {
      throw std::runtime_error("it is a trace of version " + dump(head.at("version")) +
                               ", and this gnisim reads version " + std::to_string(trace_version) +
                               "; use a later one");
    }
    summary_.emplace(JobTitle{head.at("job"), head.at("program"), head.at("chip"),
                              std::min(head.at("pes").get<uint32_t>(), pes_max), head.at("seed")});
  }

  void take_event(const Json& event) {
    if (!summary_) throw not_a_trace();
    const std::string category = event.value("cat", "");
    const auto* traffic = std::find(traffic_names.begin(), traffic_names.end(), category);
    if (category == "finding") findings_.push_back(event.at("args"));
    if (category != "fault" && traffic == traffic_names.end()) return;
    const Json& details = event.at("args");
    const Pe from{event.at("pid").get<uint32_t>() - 1};
    const double time = std::clamp(event.at("ts").get<double>(), 0.0, time_max);
    if (category == "fault") return summary_->add(Hit{from, time, event.at("name"), details.at("at")});
    summary_->add(Transfer{from,
                           static_cast<Pe>(details.at("to").get<int32_t>()),
                           static_cast<Traffic>(traffic - traffic_names.begin()),
                           {},
                           details.at("bytes"),
                           time,
                           0,
                           time + std::clamp(details.at("latency").get<double>(), 0.0, time_max),
                           details.value("status", ""),
                           event.at("name"),
                           details.at("at")});
  }

  // As written: three lines in four only draw arrows, and need not be parsed.
  bool read_lines(std::istream& trace) {
    for (std::string line; std::getline(trace, line);) {
      while (line.ends_with(',') || line.ends_with('\r')) line.pop_back();
      if (line == "]}") return true;
      if (line.starts_with(R"({"ph":"s")") || line.starts_with(R"({"ph":"f")") ||
          line.starts_with(R"({"cat":"landing")"))
        continue;
      const Json event = Json::parse(line, nullptr, false);
      if (!event.is_object()) return false;
      take_event(event);
    }
    return false;
  }

  // As another tool has laid it out.
  bool read_any(std::istream& trace) {
    std::string section;
    const auto keep = [&](int depth, Json::parse_event_t step, Json& value) {
      if (depth == 1 && step == Json::parse_event_t::key) section = value;
      if (step != Json::parse_event_t::object_end) return true;
      if (depth == 1 && section == "gnisim") take_head(value);
      if (depth != 2 || section != "traceEvents") return true;
      take_event(value);
      return false;
    };
    return !Json::parse(trace, keep, false).is_discarded();
  }

  Json result(bool is_whole) {
    if (!summary_) throw not_a_trace();
    Json all = summary_->json();
    all["findings"] = std::move(findings_);
    all["is_cut"] = !is_whole;
    return all;
  }

 private:
  std::optional<Summary> summary_;
  Json findings_ = Json::array();
};

}  // namespace

Json summarize_trace(std::istream& trace) try {
  Reader reader;
  constexpr size_t head_bytes_max = 1 << 16;
  std::string head(head_bytes_max, '\0');
  head.resize(trace.getline(head.data(), head_bytes_max) ? std::strlen(head.c_str()) : 0);
  if (head.starts_with(own_beginning) && head.ends_with(own_head_ending)) {
    reader.take_head(Json::parse(head + "]}").at("gnisim"));
    return reader.result(reader.read_lines(trace));
  }
  trace.clear();
  if (!trace.seekg(0)) throw not_a_trace();
  return reader.result(reader.read_any(trace));
} catch (const Json::exception& error) {
  throw std::runtime_error(std::string("the trace is damaged: ") + error.what());
}

}  // namespace gnisim::observe
