// A link: any sequence of requests and replies from the other host of a job, while a PE here posts to it.
#include "tests/fuzz/input.hpp"
#include "tests/fuzz/messages.hpp"
#include "tests/fuzz/stage.hpp"

using namespace gnisim;
using namespace gnisim::protocol;

namespace {

std::string take_carry(fuzz::Input& input, NicAddress target) {
  Carry carry{fuzz::valid_descriptor(input.take<uint8_t>(), target).transaction};
  input.spoil(carry.step);
  carry.reach = input.take<uint8_t>();
  if (carry.step.has(Transaction::indexed)) carry.offsets.assign(carry.step.pieces, input.take<uint16_t>());
  const uint64_t data_bytes = carry.step.action == Action::put ? carry.step.payload_bytes() : 0;
  return encoded(carry) + std::string(std::min(data_bytes, carried_bytes_max), 'x');
}

void post(fuzz::Input& input, const daemon::Process& poster, RingWriter& ring, NicAddress target) {
  ring.append(fuzz::valid_descriptor(input.take<uint8_t>(), target));
  ring.publish();
  for (size_t slot = 0; slot < 64; ++slot) poster.protection_domain().fabric().header().pending.add(slot);
}

}  // namespace

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using Placement = fuzz::Stage::Placement;
  constexpr auto takers = fuzz::takers_of(std::type_identity<HostRequest>());
  fuzz::Input input(data, size);
  const auto variant = input.take<uint8_t>();
  const Pe own{variant / 128U};
  fuzz::Stage stage(variant, own == Pe{0} ? Placement::first_of_two_hosts : Placement::second_of_two_hosts);
  fuzz::FarHost& far = *stage.far_host();
  const daemon::Process& poster = *stage.process(own);
  const std::vector<NicAddress> nodes = stage.nodes();
  RingWriter ring(poster.page());
  try {
    for (int count = 0; count < 64 && !input.rest.empty() && stage.process(own) != nullptr; ++count) {
      const auto kind = static_cast<uint16_t>(input.take<uint8_t>() % (2 * takers.size()));
      if (kind < takers.size()) {
        far.request(kind, takers.at(kind)(input.rest));
      } else if (kind == carry_kind) {
        far.vanish();
      } else if (kind % 3 == 0) {
        far.request(carry_kind, take_carry(input, nodes[raw(own)]));
      } else if (kind % 3 == 1) {
        post(input, poster, ring, nodes[1 - raw(own)]);
      } else {
        const auto code = static_cast<Code>(input.take<uint8_t>() / 128);
        const auto body = input.take<std::array<char, 16>>();
        far.reply(code, std::string(body.data(), input.take<uint8_t>() % body.size()));
      }
      stage.pump();
    }
  } catch (const Malformed& error) {
    fuzz::require(*error.what() != '\0');
  }
  far.vanish();
  return 0;
}
