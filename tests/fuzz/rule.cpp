// The rule reader, and what a rule that it accepts then does.
#include "nic_sim/faults/injector.hpp"
#include "tests/fuzz/input.hpp"

using namespace gnisim;

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  constexpr uint32_t pes = 4;
  const Chip chip = size % 2 == 0 ? Chip::aries : Chip::gemini;
  auto rule = std::make_shared<faults::Rule>();
  try {
    *rule = faults::parse_rule(fuzz::Input(data, size).rest);
    faults::check_rule(*rule, chip, pes);
  } catch (const faults::BadInput& error) {
    fuzz::require(*error.what() != '\0');
    return 0;
  }
  fuzz::require(faults::parse_rule(rule->text).text == rule->text);
  faults::Rule reread = faults::parse_rule(faults::format_rule(*rule));
  reread.text = rule->text;
  fuzz::require(reread == *rule);
  faults::Injector injector(chip, size, {NicAddress{8}, NicAddress{8}, NicAddress{9}, NicAddress{9}});
  injector.add(std::make_shared<faults::Tally>(faults::Tally{RuleId{1}, rule}), {});
  for (uint32_t step = 0; step < 32; ++step) {
    const Duration now = std::chrono::milliseconds(step);
    const faults::Subject subject{.from = Pe{step / 8},
                                  .to = Pe{step % pes},
                                  .traffic = static_cast<Traffic>(step % 8),
                                  .bytes = uint64_t{1} << step,
                                  .resends = step % 3,
                                  .payload_bytes = uint64_t{1} << step,
                                  .posted = now};
    const faults::Fate fate = injector.decide(subject);
    fuzz::require(fate.delay() >= Duration{} && fate.flipped_bit.value_or(0) < 8 * subject.payload_bytes);
    for (const std::string_view call : injector.coverage(subject.from, now).all.calls)
      injector.refusal(call, subject);
    for (const RuleId due : injector.take_due_crashes(now)) fuzz::require(!injector.take_crash(due));
    fuzz::require(injector.next_change(now).value_or(now) >= now);
  }
  return 0;
}
