#include "nic_sim/observe/trace_reader.hpp"

#include <simdjson.h>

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

// Empty if there is none.
std::string_view text_in(simdjson::simdjson_result<simdjson::dom::element> field) {
  std::string_view text;
  return field.get(text) == simdjson::SUCCESS ? text : "";
}

std::runtime_error damaged(const std::exception& error) {
  return std::runtime_error(std::string("the trace is damaged: ") + error.what());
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

  // False if it is not JSON. simdjson reads a million lines in the time that nlohmann reads a tenth.
  bool take_event(const std::string& text) {
    if (!summary_) throw not_a_trace();
    simdjson::dom::object event;
    if (parser_.parse(text).get(event) != simdjson::SUCCESS) return false;
    const std::string_view category = text_in(event["cat"]);
    const auto* traffic = std::find(traffic_names.begin(), traffic_names.end(), category);
    if (category == "finding") findings_.push_back(Json::parse(text).at("args"));
    if (category != "fault" && traffic == traffic_names.end()) return true;
    const simdjson::dom::object details = event["args"];
    const auto from = static_cast<Pe>(uint64_t{event["pid"]} - 1);
    const double time = std::clamp(double{event["ts"]}, 0.0, time_max);
    const std::string name(text_in(event["name"]));
    const std::string place(text_in(details["at"]));
    if (category == "fault") {
      summary_->add(Hit{from, time, name, place});
    } else {
      summary_->add(TransferRecord{from,
                                   static_cast<Pe>(int64_t{details["to"]}),
                                   static_cast<Traffic>(traffic - traffic_names.begin()),
                                   {},
                                   uint64_t{details["bytes"]},
                                   time,
                                   0,
                                   time + std::clamp(double{details["latency"]}, 0.0, time_max),
                                   std::string(text_in(details["status"])),
                                   name,
                                   place});
    }
    return true;
  }

  // As written: three lines in four only draw arrows, and need not be parsed.
  bool read_lines(std::istream& trace) {
    for (std::string line; std::getline(trace, line);) {
      while (line.ends_with(',') || line.ends_with('\r')) line.pop_back();
      if (line == "]}") return true;
      if (line.starts_with(R"({"ph":"s")") || line.starts_with(R"({"ph":"f")") ||
          line.starts_with(R"({"cat":"landing")"))
        continue;
      if (!take_event(line)) return false;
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
      take_event(dump(value));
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
  simdjson::dom::parser parser_;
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
  throw damaged(error);
} catch (const simdjson::simdjson_error& error) {
  throw damaged(error);
}

}  // namespace gnisim::observe
