#include <sys/mman.h>

#include <random>

#include "nic_sim/host/address_cover.hpp"
#include "nic_sim/host/address_space.hpp"
#include "nic_sim/protocol/codec.hpp"
#include "nic_sim/protocol/host_messages.hpp"
#include "nic_sim/state/descriptor_ring.hpp"
#include "nic_sim/state/event_queue.hpp"
#include "nic_sim/state/range_lock.hpp"
#include "nic_sim/state/shared_memory.hpp"
#include "tests/support/catch.hpp"

using namespace gnisim;

namespace {

struct SmallFabric {
  static constexpr FabricShape shape{1, 4, 1 << 16};
  Mapping mapping{create_shared_memory("test", shape.bytes()).get(), shape.bytes()};
  Fabric fabric{mapping.data(), shape};
};

}  // namespace

TEST_CASE("a queue goes on after a producer died between its entry and the tail") {
  const SmallFabric shared;
  const EventQueue queue(shared.fabric, {0, QueueId{1}, 4}, 0);
  const auto entry = [](uint64_t data) {
    return cq_entry::make(Chip::aries, arrival_status(Chip::aries), data);
  };
  for (uint64_t data = 0; data < 20; data += 2) {
    queue.push(entry(data));
    --shared.fabric.queue(0).tail;
    CHECK_FALSE(queue.push(entry(data + 1)).overran);
    CHECK(queue.pop() == entry(data));
    CHECK(queue.pop() == entry(data + 1));
    CHECK(queue.pop() == 0);
  }
}

TEST_CASE("a queue holds its capacity and no more, on every lap") {
  const SmallFabric shared;
  const EventQueue queue(shared.fabric, {0, QueueId{1}, 8}, 0);
  const auto entry = [](uint64_t data) {
    return cq_entry::make(Chip::aries, arrival_status(Chip::aries), data);
  };
  std::mt19937 random(5);  // NOLINT(cert-msc32-c,cert-msc51-cpp): a test must repeat
  for (uint64_t pushed = 0, popped = 0; popped < 1000;) {
    if (random() % 2 == 0) {
      const uint64_t expected = popped == pushed ? 0 : entry(popped++);
      REQUIRE(queue.pop() == expected);
    } else {
      const bool is_full = pushed - popped == 8;
      REQUIRE(queue.push(entry(pushed)).overran == is_full);
      pushed += is_full ? 0 : 1;
    }
  }
}

TEST_CASE("a locked range keeps out only what conflicts with it, and only while its holder lives") {
  const SmallFabric shared;
  const auto locker = [&](uint32_t slot) {
    shared.fabric.process(slot).token = make_token(slot, 1);
    return Locker{&shared.fabric, make_token(slot, 1), false};
  };
  const auto gets = [&](LockRequest request) { return RangeLocks().acquire(locker(2), {request, {}}); };
  constexpr LockScope own{0, 1, true};
  RangeLocks copy;
  REQUIRE(copy.acquire(locker(1), {{{own, Address{8192}, 64, false}, {}}}));
  CHECK(gets({own, Address{8200}, 512, false}));
  CHECK(gets({own, Address{8256}, 8, true}));
  CHECK(gets({own, Address{8184}, 8, true}));
  CHECK_FALSE(gets({own, Address{8248}, 8, true}));
  CHECK(gets({{0, 3, false}, Address{8200}, 8, true}));
  // Another mapping of a shared page.
  CHECK_FALSE(gets({{0, 3, true}, Address{4096 + 8}, 8, true}));
  shared.fabric.process(1).token = make_token(1, 2);
  CHECK(gets({own, Address{8248}, 8, true}));
}

TEST_CASE("the ring carries records of any size round its end, and notices a wild tail") {
  const auto page = std::make_unique<ProcessPage>();
  RingWriter writer(*page);
  RingReader reader(*page);
  RingReader::Record record;
  std::mt19937 random(3);  // NOLINT(cert-msc32-c,cert-msc51-cpp): a test must repeat
  for (uint64_t written = 0, read = 0; written < 2000;) {
    Descriptor descriptor;
    descriptor.payload_bytes = random() % inline_payload_max;
    descriptor.source_event = written;
    if (writer.append(descriptor) != nullptr) {
      ++written;
      writer.publish();
      continue;
    }
    REQUIRE(reader.peek(record) == RingReader::Result::record);
    REQUIRE(record.descriptor.source_event == read++);
    reader.consume();
    reader.release();
  }
  page->ring_tail = ~uint64_t{0} / 2;
  CHECK(RingReader(*page).peek(record) == RingReader::Result::corrupt);
}

TEST_CASE("a message survives the wire, and no shortened form of it is accepted") {
  const protocol::PostDatagram sent{DomainId{3}, protocol::Instance{NicAddress{8}, 9}, std::nullopt,
                                    std::string("a\0b", 3)};
  std::string bytes;
  protocol::encode(bytes, sent);
  const auto received = protocol::decode_whole<protocol::PostDatagram>(bytes);
  CHECK((received.domain == sent.domain && received.peer == sent.peer && !received.id &&
         received.data == sent.data));
  for (size_t length = 0; length < bytes.size(); ++length)
    CHECK_THROWS_AS(protocol::decode_whole<protocol::PostDatagram>(bytes.substr(0, length)),
                    protocol::Malformed);
}

TEST_CASE("a message is refused if an enumeration in it has no such value") {
  const auto comes_back = [](const auto& message) {
    try {
      protocol::decode_whole<std::decay_t<decltype(message)>>(protocol::encoded(message));
      return true;
    } catch (const protocol::Malformed&) {
      return false;
    }
  };
  CHECK(comes_back(protocol::Carried{Cause::ce_id_mismatch, Phase::source_response}));
  CHECK_FALSE(comes_back(protocol::Carried{Cause::timeout, Phase{109}}));
  CHECK_FALSE(comes_back(protocol::Carried{Cause{raw(Cause::ce_id_mismatch) + 1}}));
  CHECK_FALSE(comes_back(protocol::NoteTransfer{{Pe{0}, Pe{1}, Traffic{traffic_names.size()}}}));
  CHECK_FALSE(comes_back(protocol::DatagramNews{{}, 1, 1, protocol::DatagramState{5}}));
}

TEST_CASE("both ways of listing the areas of a range agree") {
  constexpr size_t page = 65536;
  auto* pages = static_cast<std::byte*>(
      mmap(nullptr, 5 * page, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
  mprotect(pages + page, page, PROT_READ);
  munmap(pages + 2 * page, page);
  mprotect(pages + 3 * page, page, PROT_NONE);
  for (const auto source : {AreaReader::Source::query, AreaReader::Source::text}) {
    AreaReader areas(raw(address_of(pages)) + 1, 4 * page - 1, source);
    for (const auto& [index, protection] :
         {std::pair{0, PROT_READ | PROT_WRITE}, {1, PROT_READ}, {3, PROT_NONE}}) {
      const MemoryArea area = areas.next().value();
      CHECK(area.start == raw(address_of(pages + index * page)));
      CHECK(area.end - area.start == page);
      CHECK(area.protection == protection);
      CHECK(area.is_shared);
      CHECK(area.inode != 0);
    }
    CHECK_FALSE(areas.next());
  }
}

TEST_CASE("an address cover is exact while it has room, and never loses an address") {
  constexpr uint64_t addresses = 64;
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): a test must repeat
  std::array<bool, addresses> given{};
  AddressCover<addresses> roomy;
  AddressCover<3> tight;
  for (int step = 0; step < 2000; ++step) {
    const uint64_t start = random() % addresses;
    const uint64_t end = std::min(addresses, start + random() % 9);
    const bool adds = random() % 2 == 0;
    std::fill(given.begin() + start, given.begin() + end, adds);
    adds ? roomy.add(start, end) : roomy.remove(start, end);
    adds ? tight.add(start, end) : tight.remove(start, end);
    std::array<bool, addresses> found{};
    std::array<bool, addresses> kept{};
    for (uint64_t at = 0; at < addresses; ++at) {
      found[at] = roomy.overlaps(at, at + 1);
      kept[at] = given[at] && tight.overlaps(at, at + 1);
    }
    REQUIRE(found == given);
    REQUIRE(kept == given);
  }
}
