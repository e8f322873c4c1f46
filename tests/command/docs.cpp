// Runs each "console" block of the manual, in a folder that holds the examples' sources. A line that begins
// with "$ " is a command; each other line must be among what the block prints, with "..." for any text.
#include <fnmatch.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "tests/command/expect.hpp"

namespace {

struct Block {
  std::string script = "exec 2>&1; set +e; cp -r $SOURCE/docs/examples/. .\n";
  std::vector<std::string> shown;
};

std::vector<Block> blocks_of(const std::filesystem::path& page) {
  std::vector<Block> blocks;
  std::ifstream text(page);
  bool is_inside = false;
  for (std::string line; std::getline(text, line);) {
    if (line.starts_with("```")) {
      is_inside = line == "```console";
      if (is_inside) blocks.emplace_back();
    } else if (is_inside && line.starts_with("$ ")) {
      blocks.back().script += line.substr(2) + '\n';
    } else if (is_inside) {
      blocks.back().shown.push_back(line);
    }
  }
  return blocks;
}

bool is_printed(const std::string& shown, const std::string& output) {
  std::string pattern;
  for (size_t at = 0; at < shown.size(); ++at) {
    const bool is_gap = shown.compare(at, 3, "...") == 0;
    pattern += is_gap ? std::string("*") : std::string{'\\', shown[at]};
    at += is_gap ? 2 : 0;
  }
  std::istringstream lines(output);
  for (std::string line; std::getline(lines, line);) {
    if (fnmatch(pattern.c_str(), line.c_str(), 0) == 0) return true;
  }
  return false;
}

}  // namespace

TEST_CASE("the manual's commands print what it shows", "[unsanitized]") {
  const std::filesystem::path source = test::shell("printf %s \"$SOURCE\"").out;
  std::vector<std::filesystem::path> pages = {source / "README.md"};
  for (const auto& entry : std::filesystem::directory_iterator(source / "docs")) {
    if (entry.path().extension() == ".md") pages.push_back(entry.path());
  }
  size_t count = 0;
  for (const auto& page : pages) {
    for (const Block& block : blocks_of(page)) {
      const std::string output = test::shell(test::prelude() + block.script).out;
      INFO(page << '\n' << block.script << "--- output\n" << output);
      for (const std::string& line : block.shown) {
        INFO("--- expected\n" << line);
        CHECK(is_printed(line, output));
      }
      ++count;
    }
  }
  CHECK(count >= 10);
}
