#include "nic_sim/daemon/jobs/settings.hpp"

#include <algorithm>
#include <functional>
#include <random>
#include <utility>
#include <vector>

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

double checked_scale(std::optional<double> scale, double usual, const char* name) {
  if (scale && !(*scale >= 0 && *scale <= protocol::scale_max))
    refuse(Code::invalid_param, "{} cannot be {}", name, *scale);
  return scale.value_or(usual);
}

Timing timing_of(Chip chip, const protocol::JobOptions& defaults, const protocol::JobOptions& options) {
  Timing timing(chip);
  for (const auto* overrides : {&defaults.overrides, &options.overrides}) {
    for (const auto& [parameter, value] : *overrides) {
      const bool is_time = timing_parameters.at(raw(parameter)).kind == ParameterInfo::Kind::time;
      if (!(value >= (is_time ? 0 : 1) && value <= 0x1p61))
        refuse(Code::invalid_param, "{} cannot be {}", timing_parameters[raw(parameter)].name, value);
      timing.set(parameter, value);
    }
  }
  return timing;
}

// Those of the daemon too.
std::vector<faults::Rule> rules_of(const protocol::JobOptions& defaults,
                                   const protocol::JobOptions& options) {
  std::vector<faults::Rule> rules;
  for (const auto* texts : {&options.rules, &defaults.rules}) {
    for (const protocol::RuleText& rule : *texts)
      rules.push_back(faults::within(rule.origin, [&] { return faults::parse_rule(rule.text); }));
  }
  return rules;
}

}  // namespace

Settings::Settings(const protocol::JobOptions& defaults, const protocol::JobOptions& options,
                   bool has_launcher)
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
      suppressions(options.suppressions.empty() ? defaults.suppressions : options.suppressions),
      holds_on_hang(options.holds_on_hang),
      is_explored(options.is_explored),
      tells_story(options.tells_story),
      keeps_going(options.keeps_going || defaults.keeps_going),
      census(options.census),
      sweep_results(options.sweep_results),
      is_calm(options.is_calm || defaults.is_calm || chaos || is_explored) {
  if (options.timing || defaults.timing) timing = timing_of(chip, defaults, options);
  settle_time(defaults, options, has_launcher);
  for (const uint32_t routers : {topology.size.x, topology.size.y, topology.size.z}) {
    if (routers == 0 || routers > dimension_max)
      refuse(Code::invalid_param, "a machine is 1 to {} routers wide, not {}", dimension_max, routers);
  }
  if (!trace.empty() && trace == findings)
    refuse(Code::invalid_param,
           "the trace and the findings cannot both go to {}; give each a file of its own", trace);
}

void Settings::settle_time(const protocol::JobOptions& defaults, const protocol::JobOptions& options,
                           bool has_launcher) {
  const std::vector<faults::Rule> rules = rules_of(defaults, options);
  const auto any_rule = [&](auto test) { return std::any_of(rules.begin(), rules.end(), test); };
  const bool pauses_wakes = any_rule(std::mem_fn(&faults::Rule::is_on_wake));
  // A debugger would outlast the holds of rules. Only a launcher gives the program the simulation's clocks.
  const bool is_implied =
      is_calm || check || pauses_wakes || (options.has_debugger && !options.rules.empty());
  const std::optional<bool> wish = options.is_simulated ? options.is_simulated : defaults.is_simulated;
  is_simulated = wish.value_or((timing || (is_implied && has_launcher)) && protection_domain.empty());
  if (!is_simulated && pauses_wakes)
    refuse(Code::invalid_param, "pause on=wake needs a simulated run; give --deterministic");
  if (!is_simulated) return;
  if (!protection_domain.empty())
    refuse(Code::invalid_param,
           "a simulated job has a clock of its own, so it cannot share a protection domain; leave "
           "--deterministic or --protection-domain out");
  // Where nobody has asked for chance, the same command gives the same run.
  const bool is_random = chaos || wish || any_rule(std::mem_fn(&faults::Rule::is_random));
  const auto span_of = [](std::optional<int64_t> nanoseconds) {
    return nanoseconds ? std::optional(std::clamp(Duration(*nanoseconds), Duration{}, faults::time_max))
                       : std::nullopt;
  };
  simulation = {.is_calm = is_calm || check,
                .promises_exactness = is_random || is_seed_given,
                .is_hasty = options.is_hasty || !(is_random || is_seed_given),
                .outwaits_computation = options.outwaits_computation,
                .has_debugger = options.has_debugger,
                .keeps_going = keeps_going,
                .patience = span_of(options.patience_ns),
                .timeout = span_of(options.timeout_ns)};
  if (timing) {
    simulation.cpu_scale = checked_scale(options.cpu_scale ? options.cpu_scale : defaults.cpu_scale,
                                         is_explored || census ? 0 : 1, "--cpu-scale");
    simulation.time_scale =
        checked_scale(options.time_scale ? options.time_scale : defaults.time_scale, 0, "--time-scale");
    simulation.promises_exactness = simulation.cpu_scale == 0;
    simulation.is_hasty = options.is_hasty;
  }
  if (!is_random && !std::exchange(is_seed_given, true)) seed = 0;
  simulation.seed = seed;
  replayed = faults::parse_recordings(options.choices, options.digest);
}

InjectionSettings Settings::injection(bool has_launcher) const {
  const uint32_t farewell = has_launcher ? 0U : ProcessPage::farewell;
  const ArmingPolicy arming{
      .sees_all = no_bypass || timing,
      .follows_all = ((is_calm || check) && !is_simulated) || is_recorded(),
      .follows_at_first = is_calm && is_simulated,
      .wanted = (is_calm ? ProcessPage::retirements : 0U) |
                (check || census ? ProcessPage::retirements | ProcessPage::sites : 0U) |
                (timing ? ProcessPage::times : 0U) | (is_recorded() ? ProcessPage::wait_notes : 0U) |
                (is_calm && is_simulated ? ProcessPage::wakes | ProcessPage::sites : 0U) |
                (is_observed() || keeps_going ? farewell : 0U),
      .wanted_after_rules = farewell,
      .always_counts = is_simulated,
      .seen_calls = census ? faults::calls_with_shortages() : faults::Calls()};
  return {arming, chaos, is_simulated, is_explored};
}

MonitorSettings Settings::monitors(JobId job, const std::string& program,
                                   const std::vector<NicAddress>& node_of_pe) const {
  const Timing model = timing.value_or(Timing(chip));
  const double paths = model[Parameter::paths];
  const LinkRates rates{model[Parameter::injection], model[Parameter::link] * paths,
                        model[Parameter::narrow_link] * paths};
  return {{raw(job), program, std::string(name_of(chip)), static_cast<uint32_t>(node_of_pe.size()), seed,
           is_simulated ? (timing ? "timing" : "simulated") : "host", Layout{topology, node_of_pe, rates},
           sweep_results},
          check,
          stats,
          trace,
          findings,
          suppressions,
          nullptr,
          tells_story,
          census};
}

}  // namespace gnisim::daemon
