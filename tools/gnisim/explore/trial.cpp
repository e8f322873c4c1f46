#include "tools/gnisim/explore/trial.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>

#include "nic_sim/faults/values.hpp"
#include "nic_sim/host/clock.hpp"
#include "nic_sim/host/proc.hpp"
#include "nic_sim/host/system_error.hpp"
#include "nic_sim/protocol/codec.hpp"
#include "nic_sim/protocol/frame.hpp"
#include "tools/gnisim/run/launcher.hpp"

namespace gnisim::command {
namespace {

// A program may print without end, so only this much of the end of its output is kept.
constexpr off_t output_bytes_max = off_t{16} << 20;

struct Result {
  int32_t status = 0;
  Words disturbances;
  // The message of the failure, if the job could not be run.
  std::optional<std::string> failure;
  bool is_own_error = false;
};

UniqueFd make_file() {
  return UniqueFd(
      checked(memfd_create("gnisim-trial", MFD_CLOEXEC), "cannot make a file for the run's output"));
}

std::string read_end_of(const UniqueFd& file, off_t bytes_max) {
  lseek(file.get(), std::max<off_t>(0, lseek(file.get(), 0, SEEK_END) - bytes_max), SEEK_SET);
  return read_all(file.get());
}

[[noreturn]] void run_child(RunOptions options, int output, int result_file) {
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  fcntl(output, F_SETFL, O_APPEND);
  // Every run gets the same input: a file from its start, or nothing.
  if (lseek(STDIN_FILENO, 0, SEEK_SET) != 0) dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  dup2(output, STDOUT_FILENO);
  dup2(output, STDERR_FILENO);
  Result result;
  try {
    Verdict verdict = launch(plan_for(std::move(options)));
    result = {verdict.status, std::move(verdict.disturbances), {}, verdict.is_own_error};
  } catch (const std::exception& error) {
    const auto* failure = dynamic_cast<const Failure*>(&error);
    result = {failure != nullptr ? failure->status : own_error_status, {}, error.what()};
  }
  std::string bytes;
  protocol::encode(bytes, result);
  _exit(write(result_file, bytes.data(), bytes.size()) == static_cast<ssize_t>(bytes.size())
            ? 0
            : own_error_status);
}

}  // namespace

Trial run_trial(RunOptions options) {
  const UniqueFd output = make_file();
  const UniqueFd result_file = make_file();
  const auto begin = Clock::now();
  std::fflush(nullptr);
  const pid_t child = checked(fork(), "cannot start a run");
  if (child == 0) run_child(std::move(options), output.get(), result_file.get());
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
  if (status != 0) fail("a run's launcher was killed");
  auto result = protocol::decode_whole<Result>(read_end_of(result_file, std::numeric_limits<off_t>::max()));
  if (result.failure) throw Failure(*result.failure, result.status);
  if (result.is_own_error) {
    constexpr off_t last_words_bytes = 1024;
    fail("a run has failed by gnisim's own error, so there is nothing to shrink. Its output ends:\n{}",
         faults::trimmed(read_end_of(output, last_words_bytes)));
  }
  return {result.status, read_end_of(output, output_bytes_max), std::move(result.disturbances),
          Clock::now() - begin};
}

}  // namespace gnisim::command
