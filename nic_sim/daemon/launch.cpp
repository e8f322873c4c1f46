#include "nic_sim/daemon/launch.hpp"

#include <random>

#include "nic_sim/daemon/job.hpp"
#include "nic_sim/daemon/refuse.hpp"
#include "nic_sim/protocol/verdicts.hpp"

namespace gnisim::daemon {
namespace {

constexpr size_t disturbances_max = 200'000;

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

std::string describe(const faults::NumberSet& numbers) {
  std::string text;
  for (const auto& [first, last] : numbers.spans()) {
    text += text.empty() ? "" : " or ";
    text += first == last ? std::to_string(first)
                          : (last == unlimited ? fmt::format("at least {}", first)
                                               : fmt::format("{} to {}", first, last));
  }
  return text;
}

std::string why_unused(const faults::Tally& tally) {
  if (tally.rule->every > 1 && tally.matches >= tally.rule->nth.highest())
    return ": no operation satisfies both nth= and every=";
  if (tally.matches != 0) return fmt::format(": {} operations fitted it, but none was picked", tally.matches);
  if (!tally.rule->place) return "";
  return tally.rule->place->needs_debug_information()
             ? "; at= needs a program built with -g, and the line of a call"
             : "; at= needs the program's symbols, and -g for a function that was inlined";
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
      is_in_lockstep(options.is_in_lockstep) {
  for (const uint32_t routers : {topology.size.x, topology.size.y, topology.size.z}) {
    if (routers == 0 || routers > dimension_max)
      refuse(Code::invalid_param, "a machine is 1 to {} routers wide, not {}", dimension_max, routers);
  }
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

RunState::RunState(Settings its_settings, bool is_bare)
    : settings(std::move(its_settings)),
      has_launcher(!is_bare),
      clock{Clock::now(), settings.time_scale},
      notices(!is_bare) {}

void RunState::tell_seed() {
  if (!settings.is_seed_given && !std::exchange(has_told_seed, true))
    notices.say(fmt::format("the seed is {0}; repeat this run with --seed {0}", settings.seed));
}

void RunState::record_disturbance(const std::string& key, std::string rule) {
  if (disturbances.size() == disturbances_max) return;
  const auto [known, is_new] = disturbance_places.try_emplace(key, disturbances.size());
  (is_new ? disturbances.emplace_back() : disturbances[known->second]) = std::move(rule);
}

protocol::Judgement RunState::judge() {
  notices.tell_of_repeats();
  protocol::Judgement judgement{notices.take_lines()};
  if (std::exchange(is_judged, true)) return judgement;
  for (const auto& [id, record] : rules) {
    const faults::Tally& tally = *record.tally;
    const auto& expected = tally.rule->expected_hits;
    const std::string rule = faults::in_quotes(tally.rule->text);
    if (expected && !expected->contains(tally.hits)) {
      const std::string hits = ' ' + describe(*expected);
      judgement.lines.push_back(fmt::format("the rule {} expected{} hit{} and had {}{}", rule, hits,
                                            hits.ends_with(" 1") ? "" : "s", tally.hits,
                                            tally.hits == 0 ? why_unused(tally) : ""));
      judgement.status = protocol::unmet_expectation_status;
    } else if (!expected && record.is_own && tally.hits == 0) {
      judgement.lines.push_back(
          fmt::format("warning: the rule {} matched nothing{}", rule, why_unused(tally)));
    }
  }
  if (auto warning = punctuality.warning(clock.scale)) judgement.lines.push_back(std::move(*warning));
  if (has_check_errors) judgement.status = protocol::misuse_status;
  judgement.disturbances = std::move(disturbances);
  return judgement;
}

protocol::Judgement Launch::judge() const {
  for (const auto& [group, job] : jobs) job->observers().close();
  // Then the daemons of the ranks have judged the rules.
  run->is_judged |= request.may_run_elsewhere && !has_had_job;
  return run->judge();
}

uint64_t Launch::pes() const { return count_pes(request.commands); }

uint64_t count_pes(const std::vector<protocol::CommandShape>& commands) {
  uint64_t pes = 0;
  for (const auto& command : commands) pes += command.pes;
  return pes;
}

}  // namespace gnisim::daemon
