#include "nic_sim/port/ancestors.hpp"

#include <sys/prctl.h>

#include <atomic>

#include "nic_sim/host/proc.hpp"
#include "nic_sim/protocol/environment.hpp"

namespace gnisim::port {
namespace {

std::atomic<pid_t> admitted{0};

std::string proc_path(pid_t process, const std::string& name) {
  return "/proc/" + std::to_string(process) + '/' + name;
}

bool is_gnisim_command(pid_t process) {
  const std::string program = link_target(proc_path(process, "exe"));
  return program.ends_with("/gnisim") || program.ends_with("/gnisim (deleted)");
}

bool is_other_launcher(pid_t process) {
  constexpr std::array names = {"mpirun", "mpiexec", "orte", "prte", "hydra_pmi_proxy", "slurmstepd"};
  const std::string name = read_file(proc_path(process, "comm"));
  return std::any_of(names.begin(), names.end(), [&](const char* known) { return name.starts_with(known); });
}

// Null if the environment names no rank.
const char* own_rank_variable() {
  for (const auto& launcher : protocol::other_launchers) {
    if (getenv(launcher.rank) != nullptr) return launcher.rank;
  }
  return nullptr;
}

// Each setting has a NUL before it. Empty if the launcher did not start that child.
std::string settings_told(pid_t launcher, pid_t child) {
  for (const int fd : descriptors_of(launcher)) {
    const std::string path = proc_path(launcher, "fd/" + std::to_string(fd));
    if (!link_target(path).starts_with(std::string("/memfd:") + protocol::told_file_name)) continue;
    const std::string records = read_file(path);
    const std::string boundary(2, '\0');
    const size_t start = records.rfind(boundary + std::to_string(child) + '\0');
    if (start == std::string::npos) break;
    return records.substr(start + 1, records.find(boundary, start + 1) - start - 1);
  }
  return "";
}

bool names_a_job(const std::string& settings) {
  const auto holds = [&](const char* name) {
    return settings.find('\0' + std::string(name) + '=') != std::string::npos;
  };
  return holds(protocol::socket_variable) || holds("OMPI_COMM_WORLD_RANK") || holds("PMI_RANK");
}

void adopt_settings(const std::string& settings) {
  for (size_t at = 0; at != std::string::npos; at = settings.find('\0', at + 1)) {
    const std::string setting = &settings[std::min(at + 1, settings.size())];
    if (const size_t equals = setting.find('=');
        equals != std::string::npos && protocol::is_job_setting(setting))
      setenv(setting.substr(0, equals).c_str(), &setting[equals + 1], 0);
  }
}

}  // namespace

void restore_job_settings() {
  for (const char* name : {protocol::socket_variable, protocol::pe_variable, protocol::group_variable}) {
    if (getenv(name) != nullptr) return;
  }
  if (own_rank_variable() != nullptr) return;
  // From this process itself, which may have cleared what it was started with.
  for (pid_t process = getpid(); process > 0 && !is_other_launcher(process);) {
    const pid_t parent = process_status(process).parent;
    std::string settings = '\0' + read_file(proc_path(process, "environ"));
    if (!names_a_job(settings) && is_gnisim_command(parent)) settings = settings_told(parent, process);
    if (names_a_job(settings)) return adopt_settings(settings);
    process = parent;
  }
}

bool has_lost_its_rank() { return own_rank_variable() == nullptr && is_other_launcher(getppid()); }

bool is_child_of_other_launcher() { return is_other_launcher(getppid()); }

pid_t launcher_of_rank(const char* rank_variable) {
  pid_t launcher = getppid();
  while (launcher > 1 && variable_of(launcher, rank_variable)) launcher = process_status(launcher).parent;
  return launcher;
}

void admit_launcher(pid_t daemon) {
  const char* rank_variable = own_rank_variable();
  if (daemon == 0 && rank_variable == nullptr) return;
  pid_t launcher = getenv(protocol::socket_variable) != nullptr ? getppid() : 0;
  while (launcher > 0 && !is_gnisim_command(launcher)) launcher = process_status(launcher).parent;
  if (launcher == 0 && rank_variable != nullptr) launcher = launcher_of_rank(rank_variable);
  // Every process descends from the first, so an orphan must not name that.
  admitted = launcher > 1 || (launcher == 1 && is_gnisim_command(1)) ? launcher : daemon;
  if (admitted != 0) admit_launcher_again();
}

void admit_launcher_again() { prctl(PR_SET_PTRACER, admitted.load()); }

}  // namespace gnisim::port
