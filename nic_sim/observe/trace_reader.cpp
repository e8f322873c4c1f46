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

double time_in(simdjson::simdjson_result<simdjson::dom::element> field) {
  return std::clamp(double{field}, 0.0, time_max);
}

template <class Enum, size_t Count>
Enum named(const std::array<std::string_view, Count>& names, std::string_view name) {
  return static_cast<Enum>((std::find(names.begin(), names.end(), name) - names.begin()) % Count);
}

Layout layout_in(const Json& head) {
  const auto routers = [&](size_t axis) {
    return std::clamp(head.at("shape").at(axis).get<uint32_t>(), 1U, dimension_max);
  };
  const auto rate = [&](const char* name) { return std::max(head.at("rates").at(name).get<double>(), 1.0); };
  return {{head.at("chip") == name_of(Chip::aries) ? Chip::aries : Chip::gemini,
           {routers(0), routers(1), routers(2)}},
          head.at("nodes"),
          {rate("port"), rate("link"), rate("narrow_link")}};
}

class Reader {
 public:
  void take_head(const Json& head) {
    const Json& version = head.at("version");
    if (version != 1 && version != trace_version) {
      throw std::runtime_error("it is a trace of version " + dump(version) +
                               ", and this gnisim reads up to version " + std::to_string(trace_version) +
                               "; use a later one");
    }
    first_pid_ = version == 1 ? 1 : 0;
    summary_.emplace(JobTitle{head.at("job"), head.at("program"), head.at("chip"),
                              std::min(head.at("pes").get<uint32_t>(), pes_max), head.at("seed"),
                              head.value("clock", ""),
                              head.contains("nodes") ? std::optional(layout_in(head)) : std::nullopt});
  }

  // False if it is not JSON. simdjson reads a million lines in the time that nlohmann reads a tenth.
  bool take_event(const std::string& text) {
    if (!summary_) throw not_a_trace();
    simdjson::dom::object event;
    if (parser_.parse(text).get(event) != simdjson::SUCCESS) return false;
    const std::string_view category = text_in(event["cat"]);
    if (category == "finding") findings_.push_back(Json::parse(text).at("args"));
    if (category == "sweep") sweep_ = Json::parse(text).at("args");
    if (category == "ending") ending_ = Json::parse(text).at("args");
    if (category == "fault" || category == "wait" || category == "life" ||
        std::find(traffic_names.begin(), traffic_names.end(), category) != traffic_names.end())
      take_record(category, event);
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
    all["ending"] = std::move(ending_);
    all["sweep"] = std::move(sweep_);
    all["is_cut"] = !is_whole;
    return all;
  }

 private:
  void take_record(std::string_view category, simdjson::dom::object event) {
    const simdjson::dom::object details = event["args"];
    const auto pe = static_cast<Pe>(uint64_t{event["pid"]} - first_pid_);
    const double time = time_in(event["ts"]);
    const std::string name(text_in(event["name"]));
    const std::string place(text_in(details["at"]));
    const std::string callers(text_in(details["from"]));
    if (category == "fault") return summary_->add(Hit{pe, time, name, place});
    if (category == "life")
      return summary_->add(Life{pe, time, time + time_in(event["dur"]), bool{details["exited"]}});
    if (category == "wait") {
      const auto cause = named<WaitCause>(wait_cause_names, text_in(details["cause"]));
      const bool has_cause = cause == WaitCause::transfer || cause == WaitCause::peer;
      return summary_->add(WaitRecord{pe, static_cast<uint32_t>(uint64_t{details["thread"]}),
                                      named<WaitKind>(wait_kind_names, text_in(details["kind"])), time,
                                      time + time_in(event["dur"]), cause,
                                      has_cause ? static_cast<Pe>(int64_t{details["for"]}) : no_pe,
                                      has_cause ? time_in(details["since"]) : 0, name, place, callers});
    }
    summary_->add(TransferRecord{pe,
                                 static_cast<Pe>(int64_t{details["to"]}),
                                 named<Traffic>(traffic_names, category),
                                 {},
                                 uint64_t{details["bytes"]},
                                 time,
                                 0,
                                 time + time_in(details["latency"]),
                                 std::string(text_in(details["status"])),
                                 name,
                                 place,
                                 callers});
  }

  // That of PE 0.
  uint64_t first_pid_ = 0;
  Json ending_;
  Json sweep_;
  simdjson::dom::parser parser_;
  std::optional<Summary> summary_;
  Json findings_ = Json::array();
};

}  // namespace

Json summarize_trace(std::istream& trace) try {
  Reader reader;
  constexpr size_t head_bytes_max = 1 << 17;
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
