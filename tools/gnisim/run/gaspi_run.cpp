#include "tools/gnisim/run/gaspi_run.hpp"

#include <algorithm>
#include <filesystem>

#include "nic_sim/faults/values.hpp"
#include "nic_sim/host/proc.hpp"
#include "tools/gnisim/options/option_table.hpp"
#include "tools/gnisim/programs.hpp"
#include "tools/gnisim/run/launcher.hpp"
#include "tools/gnisim/sdk/mpi.hpp"

namespace gnisim::command {
namespace {

constexpr std::string_view gaspi_run_help =
    R"(Usage: gaspi_run [-m FILE] [-n COUNT] [OPTIONS] PROGRAM [ARGUMENTS]
It takes the long options of gnisim run, which follow, and:
  -m, --machinefile FILE  One host a line, and a line for each rank. Each host becomes a simulated node
  -n, --nodes COUNT       The first COUNT lines; without a file, that many ranks on one node
  -b, --binary PROGRAM    Another program for rank 0
  -N, --NUMA              Sets GASPI_SET_NUMA_SOCKET=1
  -d, --debug             Runs rank 0 under gdb
  -p, --ping              Has no effect, since a simulated node always answers
The status is 0 if rank 0 succeeds, however the others end. If it fails, the rest are killed and it is 1.

)";

struct GaspiOptions {
  std::optional<Words> translate(const std::string& flag, const std::function<std::string()>& take_value) {
    if (flag == "-d" || flag == "--debug") return Words{"--gdb", "0"};
    if (flag == "-n" || flag == "--nodes") return Words{"-n", take_value()};
    if (flag == "-h" || flag == "--help") fmt::print("{}", gaspi_run_help);
    if (flag == "-m" || flag == "--machinefile") {
      machine_file = take_value();
    } else if (flag == "-b" || flag == "--binary") {
      first_program = take_value();
    } else if (flag == "-N" || flag == "--NUMA") {
      setenv("GASPI_SET_NUMA_SOCKET", "1", 1);
    } else if (flag != "-p" && flag != "--ping") {
      return std::nullopt;
    }
    return Words();
  }

  std::optional<std::string> machine_file;
  std::string first_program;
};

// The host of each rank.
Words read_machine_file(const std::string& path, std::optional<uint32_t> ranks) {
  Words hosts;
  for (const auto& [line, host] : read_list(path)) {
    if (hosts.size() == ranks) break;
    if (split_at_blanks(host).size() != 1)
      fail("{}:{}: a line has one host's name, and a host has a line for each of its ranks", path, line);
    if (!hosts.empty() && host != hosts.back() && std::ranges::count(hosts, host) != 0)
      fail("{}:{}: {} comes again; put a host's lines together", path, line, faults::in_quotes(host));
    hosts.push_back(host);
  }
  if (hosts.size() < ranks.value_or(1))
    fail("{} has lines for {} ranks, and needs at least {}", path, hosts.size(), ranks.value_or(1));
  return hosts;
}

}  // namespace

int gaspi_run(const Words& words) {
  GaspiOptions gaspi;
  Plan plan{parse_run_options(
      translate_options("gaspi_run", words, std::bind_front(&GaspiOptions::translate, &gaspi)))};
  RunOptions& options = plan.options;
  if (!gaspi.machine_file && !options.pes) fail("gaspi_run needs -m FILE or -n COUNT");
  if (!gaspi.first_program.empty()) require_program(gaspi.first_program);
  const Words hosts = gaspi.machine_file ? read_machine_file(*gaspi.machine_file, options.pes)
                                         : Words(*options.pes, host_name());
  std::vector<uint32_t> local_ranks;
  for (size_t rank = 0; rank < hosts.size(); ++rank) {
    if (rank == 0 || hosts[rank] != hosts[rank - 1]) plan.commands.push_back({options.program});
    protocol::CommandShape& shape = plan.commands.back().shape;
    local_ranks.push_back(shape.pes++ % options.job.pes_per_node.value_or(pes_max));
    shape.pes_per_node = options.job.pes_per_node.value_or(shape.pes);
  }
  // A scenario that the run saves then has the same job, where its hosts are alike.
  if (!options.pes) options.given.emplace_back("pes", std::to_string(hosts.size()));
  if (!options.job.pes_per_node)
    options.given.emplace_back("pes-per-node", std::to_string(plan.commands.front().shape.pes));
  options.job.keeps_going |= mpi_used_by(options.program).kind == MpiKind::none;
  plan.is_judged_by_first_pe = options.job.keeps_going;
  plan.adapt = [&](Pe pe, Plan::Command& command) {
    if (pe == Pe{0} && !gaspi.first_program.empty()) command.words.front() = gaspi.first_program;
    command.variables = {
        {"GASPI_RANK", std::to_string(raw(pe))},
        {"GASPI_NRANKS", std::to_string(hosts.size())},
        {"GASPI_SOCKET", std::to_string(local_ranks[raw(pe)])},
        {"GASPI_MFILE", gaspi.machine_file ? std::filesystem::absolute(*gaspi.machine_file).string() : ""},
        {"GASPI_MASTER", hosts.front()}};
  };
  return launch(std::move(plan)).status;
}

}  // namespace gnisim::command
