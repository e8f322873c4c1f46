// Descriptors as the daemon finds them in a process's ring, and stray bytes in the memory that it shares.
#include "tests/fuzz/input.hpp"
#include "tests/fuzz/stage.hpp"

using namespace gnisim;

namespace {

void post(fuzz::Input& input, RingWriter& ring, NicAddress target) {
  Descriptor descriptor = fuzz::valid_descriptor(input.take<uint8_t>(), target);
  input.spoil(descriptor);
  if (input.take<uint8_t>() % 2 != 0 && descriptor.transaction.action == Action::put)
    descriptor.payload_bytes = static_cast<uint32_t>(descriptor.transaction.payload_bytes());
  if (record_bytes(descriptor) > ring_bytes / 2) return;
  std::byte* behind = ring.append(descriptor);
  if (behind != nullptr && record_bytes(descriptor) > sizeof descriptor)
    std::memcpy(behind, input.take<std::array<char, 8>>().data(), 8);
  ring.publish();
}

}  // namespace

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  fuzz::Input input(data, size);
  fuzz::Stage stage(input.take<uint8_t>());
  const daemon::Process& poster = *stage.process(Pe{0});
  const Fabric& fabric = poster.protection_domain().fabric();
  RingWriter ring(poster.page());
  for (int count = 0; count < 64 && !input.rest.empty(); ++count) {
    switch (input.take<uint8_t>()) {
      case 255:
        reinterpret_cast<uint8_t*>(&poster.page())[input.take<uint16_t>()] = input.take<uint8_t>();
        break;
      case 254:
        reinterpret_cast<uint8_t*>(&fabric.header())[input.take<uint16_t>()] = input.take<uint8_t>();
        break;
      case 253:
        reinterpret_cast<uint8_t*>(&fabric.queue(0))[input.take<uint16_t>() % 512] = input.take<uint8_t>();
        break;
      case 252: stage.hang_up(fuzz::Stage::second_pe); break;
      default: post(input, ring, NicAddress{raw(poster.nic().address()) + 1});
    }
    for (size_t slot = 0; slot < 64; ++slot) fabric.header().pending.add(slot);
    stage.pump();
  }
  return 0;
}
