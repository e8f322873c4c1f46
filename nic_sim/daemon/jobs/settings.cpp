#include "nic_sim/daemon/jobs/settings.hpp"

#include <algorithm>
#include <random>
#include <vector>

#include "nic_sim/host/scheduling.hpp"

namespace gnisim::daemon {
namespace {

Amounts shrink(Chip chip, Amounts limits, const std::vector<protocol::Limit>& given) {
  for (const auto& [resource, amount, origin] : given) {
    if (const uint64_t most = job_limits(chip).at(raw(resource)); amount > most) {
      refuse(Code::invalid_param, "{}{}={}: a limit can only shrink the NIC, and {} has {}",
             origin.empty() ? "--limit " : origin + ": ", resources[raw(resource)].name, amount,
             name_of(chip), most);
    }
    limits[raw(resource)] = amount;
  }
  return limits;
}

// A wake-up of the host should be a few percent of a put's latency, also when PEs wait for a core.
double automatic_time_scale(uint64_t pes, int32_t cores) {
  constexpr uint64_t scale_with_room = 1000;
  constexpr uint64_t pes_per_core = 8;
  const uint64_t room = pes_per_core * static_cast<uint64_t>(cores);
  return static_cast<double>(scale_with_room * std::max<uint64_t>(1, round_up(pes, room) / room));
}

}  // namespace

Settings::Settings(const protocol::JobOptions& defaults, const protocol::JobOptions& options, uint64_t pes,
                   int32_t cores)
    : chip(options.chip.value_or(defaults.chip.value_or(Chip::aries))),
      pes_per_node(options.pes_per_node.value_or(defaults.pes_per_node.value_or(1))),
      limits(shrink(chip, shrink(chip, job_limits(chip), defaults.limits), options.limits)),
      protection_domain(options.protection_domain.empty() ? defaults.protection_domain
                                                          : options.protection_domain),
      no_bypass(options.no_bypass || defaults.no_bypass),
      explain(options.explain || defaults.explain),
      is_seed_given(options.seed || defaults.seed),
      seed(options.seed.value_or(defaults.seed.value_or(std::random_device()()))),
      is_shape_given(options.shape || defaults.shape),
      topology{chip, options.shape.value_or(defaults.shape.value_or(Topology::of(chip).size))},
      chaos(options.chaos || defaults.chaos),
      check(options.check || defaults.check),
      stats(options.stats || defaults.stats),
      trace(options.trace.empty() ? defaults.trace : options.trace),
      findings(options.findings.empty() ? defaults.findings : options.findings),
      holds_on_hang(options.holds_on_hang),
      is_explored(options.is_explored),
      is_in_lockstep(options.is_in_lockstep),
      is_simulated(options.is_deterministic || defaults.is_deterministic),
      has_debugger(options.has_debugger),
      crowding(is_simulated ? 1 : host_crowding()) {
  if (is_simulated && (options.timing || defaults.timing))
    refuse(Code::invalid_param,
           "--timing follows the host's clock, so it cannot go with --deterministic; leave one out");
  if (is_simulated && !protection_domain.empty())
    refuse(Code::invalid_param,
           "a simulated job has a clock of its own, so it cannot share a protection domain; leave "
           "--deterministic or --protection-domain out");
  for (const uint32_t routers : {topology.size.x, topology.size.y, topology.size.z}) {
    if (routers == 0 || routers > dimension_max)
      refuse(Code::invalid_param, "a machine is 1 to {} routers wide, not {}", dimension_max, routers);
  }
  if (!trace.empty() && trace == findings)
    refuse(Code::invalid_param,
           "the trace and the findings cannot both go to {}; give each a file of its own", trace);
  if (!options.timing && !defaults.timing) return;
  timing.emplace(chip);
  for (const auto* overrides : {&defaults.overrides, &options.overrides}) {
    for (const auto& [parameter, value] : *overrides) {
      const bool is_time = timing_parameters.at(raw(parameter)).kind == ParameterInfo::Kind::time;
      if (!(value >= (is_time ? 0 : 1) && value <= 0x1p61))
        refuse(Code::invalid_param, "{} cannot be {}", timing_parameters[raw(parameter)].name, value);
      timing->set(parameter, value);
    }
  }
  time_scale = options.time_scale.value_or(defaults.time_scale.value_or(automatic_time_scale(pes, cores)));
  if (!(time_scale >= 1 && time_scale <= protocol::time_scale_max))
    refuse(Code::invalid_param, "the time scale cannot be {}", time_scale);
}

InjectionSettings Settings::injection(uint32_t pes_here, bool has_launcher) const {
  const uint32_t farewell = has_launcher ? 0U : ProcessPage::farewell;
  InjectionSettings settings{
      .has_chaos = chaos, .chaos_patience = is_explored ? crowding : 1, .is_explored = is_explored};
  settings.arming = {
      .sees_all = no_bypass || timing,
      .follows_all = chaos || is_observed(),
      .follows_all_under_rules = is_explored,
      .wanted = (chaos || check ? ProcessPage::retirements : 0U) | (timing ? ProcessPage::times : 0U) |
                (is_in_lockstep ? ProcessPage::lockstep : 0U) | (is_observed() ? farewell : 0U),
      .wanted_after_rules = farewell,
      .always_counts = is_simulated};
  // The job's own threads are its PEs and the daemon.
  if (check)
    settings.check_crowding = [at_start = crowding, pes_here, ignores_load = is_simulated] {
      return ignores_load ? 1 : std::max(at_start, crowding_now(static_cast<int>(pes_here) + 1));
    };
  return settings;
}

MonitorSettings Settings::monitors(JobId job, const std::string& program, uint32_t pes) const {
  return {{raw(job), program, std::string(name_of(chip)), pes, seed},
          check,
          stats,
          timing.has_value(),
          trace,
          findings};
}

}  // namespace gnisim::daemon
