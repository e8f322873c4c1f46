#include "nic_sim/observe/status_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "nic_sim/observe/json.hpp"
#include "nic_sim/observe/words.hpp"

namespace gnisim::observe {
namespace {

constexpr size_t frames_shown = 12;
constexpr size_t library_frames_shown = 3;
constexpr size_t waits_shown = 8;

void append(Lines& lines, const Lines& more, const std::string& indent) {
  for (const std::string& line : more) lines.push_back(indent + line);
}

// One line for all the items that `describe` says the same of.
template <class Describe>
Lines grouped(const Json& items, const char* key, const char* label, Describe describe) {
  std::map<std::string, std::set<uint32_t>> groups;
  for (const Json& item : items) groups[describe(item)].insert(item[key].template get<uint32_t>());
  Lines lines;
  for (const auto& [text, numbers] : groups) lines.push_back(name_all(label, numbers) + ": " + text);
  return lines;
}

// Threads that stand at the same place.
struct Group {
  Lines stack;
  bool is_first_thread;
  std::set<uint32_t> pes;
  std::map<std::string, std::set<uint32_t>> waits;
};

std::vector<Group> group_threads(const Json& pes) {
  std::vector<Group> groups;
  for (const Json& pe : pes) {
    for (const Json& thread : pe.value("threads", Json::array())) {
      const std::string trouble = thread.value("trouble", "");
      const Lines stack =
          trouble.empty() ? describe_stack(stack_from(thread["stack"])) : Lines{"no stack: " + trouble};
      const bool is_first = thread["id"] == thread["pid"];
      auto group = std::find_if(groups.begin(), groups.end(), [&](const Group& known) {
        return known.stack == stack && known.is_first_thread == is_first;
      });
      if (group == groups.end()) group = groups.insert(group, {stack, is_first});
      group->pes.insert(pe["pe"].get<uint32_t>());
      if (thread.contains("wait")) group->waits[thread["wait"]].insert(pe["pe"].get<uint32_t>());
    }
  }
  std::stable_partition(groups.begin(), groups.end(),
                        [](const Group& group) { return group.is_first_thread; });
  return groups;
}

Lines describe_threads(const Json& pes) {
  Lines lines;
  for (const Group& group : group_threads(pes)) {
    const bool is_alike = group.waits.size() == 1 && group.waits.begin()->second == group.pes;
    lines.push_back(name_all("PE", group.pes) + (group.is_first_thread ? "" : ", another thread") + ':' +
                    (is_alike ? ' ' + printable(group.waits.begin()->first) : ""));
    append(lines, group.stack, "    ");
    size_t shown = 0;
    for (const auto& [wait, waiters] : group.waits) {
      if (!is_alike && ++shown <= waits_shown)
        lines.push_back(fmt::format("    {}: {}", name_all("PE", waiters), printable(wait)));
    }
    if (shown > waits_shown)
      lines.push_back(
          fmt::format("    and {} more such waits; gnisim status --json has all", shown - waits_shown));
  }
  return lines;
}

Lines describe_waits(const Json& job) {
  Lines lines = describe_threads(job["pes"]);
  for (const Json& note : job.value("notes", Json::array()))
    lines.push_back(printable(note.get<std::string>()));
  return lines;
}

Lines describe_outsiders(const Json& status) {
  Lines lines = describe_threads(status.value("outsiders", Json::array()));
  if (!lines.empty()) lines.insert(lines.begin(), "these PEs have made no call of uGNI, DMAPP or PMI yet:");
  return lines;
}

Lines describe_job(const Json& job) {
  Lines lines = grouped(job["pes"], "pe", "PE", [](const Json& pe) {
    return pe["state"].get<std::string>() +
           (pe.contains("host") ? " on " + printable(pe["host"].get<std::string>()) : "") +
           (pe["in_flight"] == 0 ? "" : ", " + counted(pe["in_flight"], "transaction") + " held");
  });
  append(lines,
         grouped(job["nodes"], "node", "node",
                 [](const Json& node) {
                   std::string text;
                   for (const auto& resource : node["resources"].items()) {
                     if (const Json& use = resource.value(); !use["limit"].is_null())
                       text += fmt::format("{}{} {}/{}", text.empty() ? "" : ", ", resource.key(),
                                           use["used"].dump(), use["limit"].dump());
                   }
                   return text;
                 }),
         "");
  for (const Json& rule : job["rules"])
    lines.push_back(fmt::format("rule '{}': {}", printable(rule["rule"].get<std::string>()),
                                counted(rule["hits"], "hit")));
  append(lines, describe_waits(job), "");
  return lines;
}

}  // namespace

Lines describe_stack(const CallStack& stack) {
  const auto own = std::find_if(stack.begin(), stack.end(), is_program);
  Lines lines;
  if (own == stack.end()) {
    // A library's own thread. Where it began tells more than the system call that it sleeps in.
    for (const SourceFrame& frame : stack) {
      const bool is_in_libc = frame.module.find("/libc.so") != std::string::npos;
      if (!is_in_libc && lines.size() < library_frames_shown)
        lines.push_back((lines.empty() ? "in " : "by ") + printable(describe(frame)));
    }
    if (lines.empty() && !stack.empty()) lines.push_back("in " + printable(describe(stack.front())));
    return lines;
  }
  // What a library does within the call changes from moment to moment, and would keep like PEs apart.
  // A frame without a name is the return from our signal handler.
  if (own != stack.begin() && !((own - 1)->function.empty() && own - stack.begin() > 1 && (own - 2)->is_ours))
    lines.push_back("in " + printable((own - 1)->is_ours ? (own - 1)->function : describe(*(own - 1))));
  const auto outermost = std::find_if(stack.rbegin(), stack.rend(), is_program).base();
  for (auto frame = own; frame != outermost && lines.size() < frames_shown; ++frame) {
    lines.push_back((frame == own ? "at " : "by ") + printable(describe(*frame)));
    if (frame->function == "main") break;
  }
  return lines;
}

Lines describe_hang(const Json& status) {
  Lines lines;
  for (const Json& job : status["jobs"]) {
    append(lines, describe_waits(job), "");
    std::set<uint32_t> exited;
    for (const Json& pe : job["pes"]) {
      if (pe["state"] == "exited") exited.insert(pe["pe"].get<uint32_t>());
    }
    if (!exited.empty()) lines.push_back(name_all("PE", exited) + ": exited");
  }
  append(lines, describe_outsiders(status), "");
  return lines;
}

Lines describe_status(const Json& status) {
  Lines lines = {fmt::format("daemon '{}', process {}: {}", status["daemon"].get<std::string>(),
                             status["pid"].dump(), counted(status["jobs"].size(), "job"))};
  for (const Json& job : status["jobs"]) {
    lines.push_back(fmt::format("job {}: '{}' on {} PEs, {}", job["id"].dump(),
                                printable(job["program"].get<std::string>()), job["pes"].size(),
                                job["chip"].get<std::string>()));
    append(lines, describe_job(job), "  ");
  }
  append(lines, describe_outsiders(status), "");
  return lines;
}

}  // namespace gnisim::observe
