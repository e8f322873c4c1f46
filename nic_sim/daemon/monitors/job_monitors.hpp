// The subscribers that a job's options ask for, and the files and last words that come of them.
#pragma once

#include <memory>
#include <set>
#include <string>

#include "nic_sim/daemon/monitors/recorder.hpp"
#include "nic_sim/daemon/traffic/job_traffic.hpp"
#include "nic_sim/protocol/command_messages.hpp"
#include "nic_sim/protocol/course.hpp"

namespace gnisim::daemon {

struct MonitorSettings {
  JobTitle title;
  bool checks = false;
  bool has_summary = false;
  // Absolute paths, in which %j is the job's id. They are empty if there is to be no such file.
  std::string trace;
  std::string findings;
  std::vector<protocol::RuleText> suppressions;
  // If it is set, the records go there, and nothing is written here.
  RecordSink* other_sink = nullptr;
  bool tells_story = false;
  // See JobOptions::census.
  std::optional<std::string> census;
};

class JobMonitors {
 public:
  // `files` are those that earlier jobs of the run have written. Throws for a file that cannot be written.
  JobMonitors(JobTraffic& traffic, const MonitorSettings& settings, std::set<std::string>& files);
  ~JobMonitors();

  // It also takes the records that were made elsewhere.
  RecordSink& sink();
  // For the trace and the summary, if there are any.
  void note_ending(const Ending& ending);
  // Finishes the files, has the last words, and adds its findings and story to `course`. Gives whether
  // --check has found an error.
  bool close(protocol::Course& course);

 private:
  // It keeps the headers of the checker and the writers out of all that knows a job.
  class Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace gnisim::daemon
