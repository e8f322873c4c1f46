// What a sweep has found, and its three forms: a table, JUnit XML, and JSON for the report.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "tools/gnisim/sweep/judgement.hpp"

namespace gnisim::command {

// The worst that one kind of fault has done at one site.
struct SweptFault {
  Judged judged;
  std::string visit;
  Duration time{};
  // For a bad one: the command that replays it, and the file with its output.
  std::string replay;
  std::string log;
};

struct SweptSite {
  bool is_bad() const;

  std::string chain;
  std::string call;
  // Only error handling reaches it.
  bool is_in_handler = false;
  std::map<Failing, SweptFault> faults;
};

struct SweepResults {
  // Makes the site if it is new.
  SweptSite& site(const SiteVisits& visits, bool is_in_handler);
  // By the line of the outermost caller, then by those within.
  void sort();
  size_t count_bad_sites() const;
  size_t count(Outcome outcome) const;

  std::string table() const;
  std::string junit(const std::string& program) const;
  std::string json() const;

  std::vector<SweptSite> sites;
  uint64_t runs = 0;
};

}  // namespace gnisim::command
