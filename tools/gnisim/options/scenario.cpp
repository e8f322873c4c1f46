#include "tools/gnisim/options/scenario.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <toml++/toml.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "nic_sim/faults/rule.hpp"
#include "nic_sim/observe/json.hpp"
#include "nic_sim/observe/words.hpp"

namespace gnisim::command {
namespace {

using faults::BadInput;

constexpr size_t scenario_bytes_max = size_t{32} << 20;

// A scenario may call these options by a plural, which reads better before a list.
constexpr std::array<std::pair<std::string_view, std::string_view>, 3> plurals = {
    {{"rules", "fault"}, {"faults", "fault"}, {"limits", "limit"}}};

// In a scenario of version 1, size=65,536 is two sizes.
std::string with_sizes_listed(std::string rule, const std::string& origin) {
  const size_t key = faults::lower_case(rule).find("size");
  const size_t equals = rule.find('=', key);
  if (equals == std::string::npos) return rule;
  const std::string value = rule.substr(equals + 1, rule.find('=', equals + 1) - equals - 1);
  const std::string listed = faults::as_list_of_sizes(value);
  if (std::count(listed.begin(), listed.end(), 'B') == std::count(value.begin(), value.end(), 'B'))
    return rule;
  rule.replace(equals + 1, value.size(), listed);
  say("warning: {}: the rule is read as {}; for one size, leave the commas out", origin,
      faults::in_quotes(rule));
  return rule;
}

class Reader {
 public:
  Reader(const std::string& path, Option::Scope scope, RunOptions& options)
      : path_(path), scope_(scope), options_(options) {}

  void read(std::string_view text) {
    const toml::table root = parse(text);
    // The version is checked first, so that a later scenario is refused for its version and not for an
    // unknown key.
    const auto version = std::find_if(root.begin(), root.end(), [](const auto& entry) {
      return faults::lower_case(entry.first.str()) == "version";
    });
    if (version != root.end()) check_version(version->second);
    std::vector<std::pair<const Option*, const toml::node*>> settings;
    for (const auto& entry : root) {
      const Option* option =
          faults::within(origin(entry.first.source()), [&] { return find_option(entry.first.str()); });
      if (option != nullptr) settings.emplace_back(option, &entry.second);
    }
    if (version == root.end())
      throw BadInput(
          fmt::format("{}:1: a scenario begins with the line: version = {}", path_, scenario_version));
    // Settings are read in the table's order, in which a switch follows, and so overrides, the options that
    // imply it.
    std::stable_sort(settings.begin(), settings.end(),
                     [](const auto& left, const auto& right) { return left.first < right.first; });
    for (const auto& [option, value] : settings) read_setting(*option, *value);
  }

 private:
  std::string origin(const toml::source_region& where) const {
    return fmt::format("{}:{}", path_, where.begin.line);
  }

  toml::table parse(std::string_view text) const {
    if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF"))
      throw BadInput(path_ + ":1: the file is UTF-16; save it as UTF-8");
    const auto lines = faults::split(text, '\n');
    // The parser recurses for each part of a dotted key, without a limit.
    constexpr ptrdiff_t dots_max = 200;
    for (size_t line = 0; line < lines.size(); ++line) {
      for (const std::string_view item : faults::split(lines[line].substr(0, lines[line].find('#')), ',')) {
        if (std::count(item.begin(), item.end(), '.') > dots_max)
          throw BadInput(fmt::format("{}:{}: no key has over {} parts", path_, line + 1, dots_max));
      }
    }
    try {
      return toml::parse(text, path_);
    } catch (const toml::parse_error& error) {
      const std::string_view wrong =
          faults::trimmed(lines.at(std::clamp<size_t>(error.source().begin.line, 1, lines.size()) - 1));
      const bool lacks_quotes =
          wrong.find('=') != std::string_view::npos && wrong.find_first_of("\"'") == std::string_view::npos;
      throw BadInput(fmt::format(
          "{}: {} is not TOML: {}{}", origin(error.source()), faults::in_quotes(wrong.substr(0, 80)),
          error.description(),
          lacks_quotes ? "; words and values with a unit need quotes, as in timeout = \"30s\"" : ""));
    }
  }

  void check_version(const toml::node& version) {
    faults::within(origin(version.source()), [&] {
      const double number = faults::parse_real(text_of(version));
      is_first_version_ = number == 1;
      if (!is_first_version_ && number != scenario_version) {
        throw BadInput(
            fmt::format("this gnisim reads scenarios up to version {}, not {}; use the gnisim that wrote it, "
                        "or a later one",
                        scenario_version, text_of(version)));
      }
    });
    options_.keeps_real_time |= is_first_version_;
  }

  // Gives null for the key "version", which is no option.
  const Option* find_option(std::string_view key) const {
    std::vector<std::string_view> names = {"version"};
    for (const auto& [plural, name] : plurals) names.push_back(plural);
    for (const Option& option : option_table()) {
      if (key == option.letter && !key.empty()) key = option.name;
      names.push_back(option.name);
    }
    std::string spelled(key);
    std::replace(spelled.begin(), spelled.end(), '_', '-');
    std::string_view found = names.at(faults::parse_choice(spelled, names, "key"));
    for (const auto& [plural, name] : plurals) found = found == plural ? name : found;
    for (const Option& option : option_table()) {
      if (option.name != found) continue;
      constexpr std::array takers = {"daemon", "run", "explore and gnisim sweep", "explore", "sweep"};
      if (!option.is_for(scope_))
        throw BadInput(fmt::format("{} is only for gnisim {}", found, takers.at(raw(option.scope))));
      return &option;
    }
    return nullptr;
  }

  static std::string text_of(const toml::node& value) {
    if (const auto* text = value.as_string()) return text->get();
    if (const auto* number = value.as_integer()) return fmt::format("{}", number->get());
    if (const auto* number = value.as_floating_point()) return fmt::format("{}", number->get());
    if (const auto* flag = value.as_boolean()) return fmt::format("{}", flag->get());
    throw BadInput("this must be one value: a text in quotes, a number, true or false");
  }

  void give(const Option& option, const toml::node& value, const std::string& prefix) {
    const std::string where = origin(value.source());
    faults::within(where, [&] {
      faults::within(option.name == "fault" ? "" : std::string(option.name), [&] {
        option.give(options_,
                    {option.name == "fault" && is_first_version_ ? with_sizes_listed(text_of(value), where)
                                                                 : prefix + text_of(value),
                     where});
      });
    });
  }

  void read_setting(const Option& option, const toml::node& value) {
    const bool is_named = option.value == "NAME=VALUE";
    if (value.is_table() && is_named) {
      for (const auto& [name, setting] : *value.as_table()) {
        // TOML puts whatever follows a table's heading into that table.
        if (is_top_level_key(name.str()))
          throw BadInput(
              fmt::format("{}: {} must stand above the first [table]", origin(name.source()), name.str()));
        give(option, setting, std::string(name.str()) + '=');
      }
    } else if (value.is_array() && (is_named || option.name == "fault")) {
      const toml::array& list = *value.as_array();
      if (const size_t rules = options_.job.rules.size() + list.size();
          !is_named && rules > faults::rules_max) {
        throw BadInput(
            fmt::format("{}: {} rules are over the limit of {}; join some with lists such as nth=3,7-9",
                        origin(value.source()), rules, faults::rules_max));
      }
      for (const toml::node& element : list) give(option, element, "");
    } else {
      give(option, value, "");
    }
  }

  bool is_top_level_key(std::string_view key) const try {
    find_option(key);
    return true;
  } catch (const BadInput&) {
    return false;
  }

  const std::string& path_;
  Option::Scope scope_;
  RunOptions& options_;
  bool is_first_version_ = false;
};

}  // namespace

void read_scenario(std::string_view text, const std::string& path, Option::Scope scope, RunOptions& options) {
  Reader(path, scope, options).read(text);
}

std::string write_scenario(const Words& remarks, const Settings& settings) {
  std::ostringstream text;
  // A comment may hold neither control characters nor broken UTF-8.
  for (const std::string& remark : remarks)
    text << "# " << observe::Json::parse(observe::dump(observe::printable(remark))).get<std::string>()
         << '\n';
  text << "version = " << scenario_version << '\n';
  for (const Option& option : option_table()) {
    Words values;
    for (const auto& [name, value] : settings) {
      const bool is_number = !value.empty() && value.size() < 19 && value[0] != '0' &&
                             value.find_first_not_of("0123456789") == std::string::npos;
      if (name == option.name)
        values.push_back(is_number || value == "true" || value == "false" ? value : observe::dump(value));
    }
    if (values.empty()) continue;
    if (option.name == "fault" || option.value == "NAME=VALUE") {
      text << fmt::format("{} = [\n  {},\n]\n", option.name == "fault" ? "rules" : option.name,
                          fmt::join(values, ",\n  "));
    } else {
      text << option.name << " = " << values.back() << '\n';
    }
  }
  return text.str();
}

void read_scenario_file(const std::string& path, Option::Scope scope, RunOptions& options) {
  std::ifstream file(path, std::ios::binary);
  if (std::error_code ignored; !file || std::filesystem::is_directory(path, ignored))
    throw BadInput(fmt::format("cannot read the scenario {}: {}", faults::in_quotes(path),
                               std::strerror(file ? EISDIR : errno)));
  std::string text;
  // It may be a pipe, or have no end.
  for (std::array<char, 65536> part{}; file && text.size() <= scenario_bytes_max;)
    text.append(part.data(), static_cast<size_t>(file.read(part.data(), part.size()).gcount()));
  if (text.size() > scenario_bytes_max)
    throw BadInput(path + ": a scenario holds at most 32 MiB; is this the right file?");
  read_scenario(text, path, scope, options);
}

}  // namespace gnisim::command
