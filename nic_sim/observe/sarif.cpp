#include "nic_sim/observe/sarif.hpp"

#include <fmt/format.h>

#include <filesystem>

namespace gnisim::observe {
namespace {

namespace fs = std::filesystem;

std::string uri_of(const fs::path& path) {
  std::string uri;
  for (const unsigned char letter : path.string()) {
    const bool is_plain =
        std::isalnum(letter) != 0 || std::string_view("/._-~").find(letter) != std::string::npos;
    uri += is_plain ? std::string(1, static_cast<char>(letter)) : fmt::format("%{:02X}", letter);
  }
  return uri;
}

// A host finds a file by its path within the repository.
Json artifact_of(const SourceFrame& frame) {
  const fs::path file = (fs::path(frame.folder) / frame.file).lexically_normal();
  std::error_code ignored;
  for (fs::path top = file.parent_path(); top.is_absolute() && top != top.root_path();
       top = top.parent_path()) {
    if (exists(top / ".git", ignored))
      return {{"uri", uri_of(file.lexically_relative(top))}, {"uriBaseId", "%SRCROOT%"}};
  }
  return {{"uri", (file.is_absolute() ? "file://" : "") + uri_of(file)}};
}

// Brackets would start a link.
Json message_of(std::string_view text) {
  std::string escaped;
  for (const char letter : text) escaped.append(letter == '[' || letter == ']' ? "\\" : "") += letter;
  return {{"text", escaped}};
}

Json location_of(const SourceFrame& frame) {
  Json location = {{"physicalLocation", {{"artifactLocation", {{"uri", "file://" + uri_of(frame.module)}}}}}};
  if (!frame.file.empty() && frame.line != 0)
    location["physicalLocation"] = {{"artifactLocation", artifact_of(frame)},
                                    {"region", {{"startLine", frame.line}}}};
  if (!frame.function.empty()) location["logicalLocations"] = Json::array({{{"name", frame.function}}});
  return location;
}

void add_side(Json& result, const Finding::Side& side) {
  const SourceFrame* frame = own_frame(side.site);
  if (frame == nullptr) return;
  const Json message = message_of(fmt::format("PE {}: {}{}", raw(side.pe), side.name(), side.text));
  Json location = location_of(*frame);
  location["message"] = message;
  const bool is_first = result["locations"].empty();
  if (!is_first) location["id"] = result["relatedLocations"].size() + 1;
  result[is_first ? "locations" : "relatedLocations"].push_back(std::move(location));
  Json frames = Json::array();
  for (const SourceFrame& caller : side.site->callers) frames.push_back({{"location", location_of(caller)}});
  result["stacks"].push_back({{"message", message}, {"frames", std::move(frames)}});
}

}  // namespace

Json sarif_of(std::span<const Finding> findings) {
  Json rules = Json::array();
  for (const MisuseInfo& misuse : misuses)
    rules.push_back({{"id", misuse.name},
                     {"shortDescription", {{"text", misuse.name}}},
                     {"help", {{"text", fmt::format("To mend it, {}.", misuse.cure)}}},
                     {"defaultConfiguration", {{"level", misuse.is_error ? "error" : "warning"}}}});
  Json results = Json::array();
  for (const Finding& finding : findings) {
    Json result = {
        {"ruleId", finding.info().name},
        {"ruleIndex", raw(finding.misuse)},
        {"level", finding.severity()},
        {"message", message_of(fmt::format("{}. To mend it, {}.", finding.text, finding.advice()))},
        {"occurrenceCount", finding.count},
        {"locations", Json::array()},
        {"relatedLocations", Json::array()},
        {"stacks", Json::array()}};
    for (const Finding::Side& side : finding.sides) add_side(result, side);
    if (finding.last_synchronisation) add_side(result, *finding.last_synchronisation);
    results.push_back(std::move(result));
  }
  const Json driver = {{"name", "gnisim"}, {"version", GNISIM_VERSION}, {"rules", std::move(rules)}};
  return {{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
          {"version", "2.1.0"},
          {"runs", Json::array({{{"tool", {{"driver", driver}}}, {"results", std::move(results)}}})}};
}

}  // namespace gnisim::observe
