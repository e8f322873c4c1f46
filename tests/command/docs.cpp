// Runs each "console" block of the manual. A line that begins with "$ " is a command; each other line must be
// among what the block prints, with "..." for any text.
#include <fnmatch.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>

#include "tests/command/expect.hpp"

namespace {

using Path = std::filesystem::path;

struct Block {
  std::string script;
  std::vector<std::string> shown;
};

struct Page {
  std::vector<Block> blocks;
  // The lines outside all fenced blocks.
  std::vector<std::string> prose;
};

Path source() { return test::shell("printf %s \"$SOURCE\"").out; }

std::vector<Path> all_pages() {
  std::vector<Path> pages = {source() / "README.md"};
  for (const auto& entry : std::filesystem::directory_iterator(source() / "docs")) {
    if (entry.path().extension() == ".md") pages.push_back(entry.path());
  }
  return pages;
}

// A reader follows these pages from top to bottom in one shell, and starts at the top of the checkout.
bool is_one_session(const Path& page) {
  return page.filename() == "README.md" || page.filename() == "getting-started.md";
}

std::string contents_of(const Path& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

Page read_page(const Path& path) {
  Page page;
  std::ifstream text(path);
  bool is_fenced = false;
  bool is_console = false;
  for (std::string line; std::getline(text, line);) {
    if (line.starts_with("```")) {
      is_fenced = !is_fenced;
      is_console = line == "```console";
      if (is_console) page.blocks.emplace_back();
    } else if (is_console && line.starts_with("$ ")) {
      page.blocks.back().script += line.substr(2) + '\n';
    } else if (is_console) {
      page.blocks.back().shown.push_back(line);
    } else if (!is_fenced) {
      page.prose.push_back(line);
    }
  }
  return page;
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

// Runs the blocks in one shell, and holds each to its own part of the output.
void check_session(const Path& page, const std::string& setup, const std::vector<Block>& blocks) {
  std::string script = test::prelude() + "exec 2>&1; set +e\n" + setup + '\n';
  for (const Block& block : blocks) script += block.script + "printf '\\f'\n";
  std::istringstream outputs(test::shell(script).out);
  for (const Block& block : blocks) {
    std::string output;
    std::getline(outputs, output, '\f');
    INFO(page << '\n' << block.script << "--- output\n" << output);
    for (const std::string& line : block.shown) {
      INFO("--- expected\n" << line);
      CHECK(is_printed(line, output));
    }
  }
}

// The names by which a link reaches the page's headings, as code hosts make them.
std::set<std::string> anchors_of(const Path& page) {
  std::set<std::string> anchors;
  for (const std::string& line : read_page(page).prose) {
    if (!line.starts_with('#')) continue;
    std::string anchor;
    for (const unsigned char letter : line.substr(line.find(' ') + 1)) {
      if (letter == ' ' || letter == '-') anchor += '-';
      if (std::isalnum(letter) != 0 || letter == '_') anchor += static_cast<char>(std::tolower(letter));
    }
    anchors.insert(anchor);
  }
  return anchors;
}

std::vector<std::string> links_of(const Path& page) {
  std::vector<std::string> links;
  for (const std::string& line : read_page(page).prose) {
    for (size_t at = line.find("]("); at != std::string::npos; at = line.find("](", at)) {
      at += 2;
      links.push_back(line.substr(at, line.find(')', at) - at));
    }
  }
  return links;
}

}  // namespace

TEST_CASE("the manual's README and tutorial work from top to bottom", "[unsanitized]") {
  for (const Path& page : all_pages()) {
    if (!is_one_session(page)) continue;
    const std::vector<Block> blocks = read_page(page).blocks;
    CHECK(blocks.size() >= 2);
    check_session(page, "cp -r $SOURCE/docs .; mkdir build; ln -s $BUILD/sdk build/", blocks);
  }
}

TEST_CASE("the manual's tutorial lists its program as it is") {
  const std::string listing = "```c\n" + contents_of(source() / "docs/examples/tutorial/ring.c") + "```\n";
  CHECK(contents_of(source() / "docs/getting-started.md").find(listing) != std::string::npos);
}

TEST_CASE("the manual's commands print what it shows", "[unsanitized]") {
  size_t count = 0;
  for (const Path& page : all_pages()) {
    if (is_one_session(page)) continue;
    for (const Block& block : read_page(page).blocks) {
      check_session(page, "cp -r $SOURCE/docs/examples/. .", {block});
      ++count;
    }
  }
  CHECK(count >= 10);
}

TEST_CASE("the manual's links lead to files and headings that exist") {
  for (const Path& page : all_pages()) {
    for (const std::string& link : links_of(page)) {
      if (link.find("://") != std::string::npos) continue;
      INFO(page << " links to " << link);
      const size_t mark = link.find('#');
      const Path target = mark == 0 ? page : page.parent_path() / link.substr(0, mark);
      CHECK(std::filesystem::exists(target));
      if (mark != std::string::npos) CHECK(anchors_of(target).contains(link.substr(mark + 1)));
    }
  }
}
