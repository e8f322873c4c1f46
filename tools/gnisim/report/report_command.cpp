#include "tools/gnisim/report/report_command.hpp"

#include <cstring>
#include <filesystem>
#include <fstream>

#include "nic_sim/faults/values.hpp"
#include "nic_sim/observe/output_files.hpp"
#include "nic_sim/observe/trace_reader.hpp"
#include "tools/gnisim/options/options.hpp"

namespace gnisim::command {
namespace {

// The build turns the page, its style and its scripts, beside this file, into strings.
#include "report_page.inc"

// Writes JSON so that nothing in it can end the script element, or begin a comment there.
std::string as_script_data(const observe::Json& value) {
  std::string text;
  for (const char letter : observe::dump(value))
    text += letter == '<' ? std::string("\\u003c") : std::string(1, letter);
  return text;
}

observe::Json summarize(const std::string& path) {
  std::ifstream trace(path, std::ios::binary);
  if (std::error_code ignored; !trace || std::filesystem::is_directory(path, ignored))
    fail("cannot read the trace {}: {}", faults::in_quotes(path), std::strerror(trace ? EISDIR : errno));
  try {
    return observe::summarize_trace(trace);
  } catch (const std::runtime_error& error) {
    fail("{}: {}", faults::in_quotes(path), error.what());
  }
}

}  // namespace

int report(const Words& words) {
  const ControlOptions options =
      parse_control_options("report", "Makes a page of a trace:  gnisim report TRACE [-o FILE.html]",
                            takes_output | takes_words, words);
  if (options.words.size() != 1)
    fail("report needs one trace, as in gnisim report trace.json -o report.html");
  const std::string& trace = options.words[0];
  observe::require_replaceable(options.output, observe::FileKind::page);
  const observe::Json summary = summarize(trace);
  if (summary["is_cut"] == true) say("warning: the trace breaks off, so the page shows only its beginning");

  std::string page(page_html);
  // The user's text goes in last, so that nothing in it is taken for a mark.
  for (const auto& [mark, text] :
       {std::pair{"@STYLE@", std::string(page_css)},
        {"@SCRIPT@", std::string(common_js).append(sequence_js).append(timeline_js).append(page_js)},
        {"@DATA@", as_script_data(summary)}})
    page.replace(page.find(mark), std::strlen(mark), text);
  const std::string output =
      options.output.empty()
          ? observe::claim_free_name(std::filesystem::path(trace).replace_extension(".html")).string()
          : options.output;
  std::ofstream file(output, std::ios::binary);
  if (!(file << page << std::flush))
    fail("cannot write {}: {}", faults::in_quotes(output), std::strerror(errno));
  say("wrote {}", output);
  return 0;
}

}  // namespace gnisim::command
