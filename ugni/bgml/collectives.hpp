// The collectives. Those of one family, communicator and membership are a channel, and run one after another.
// Each is advanced by the question whether its callback is due.
#pragma once

#include "messages.hpp"
#include "types.hpp"
#include "ugni/conduit/tree_collective.hpp"

namespace gnisim::bgml {

// Sorted.
using Members = std::shared_ptr<const std::vector<int>>;

struct Channel {
  Channel(const char* family, unsigned comm, Members its_members);

  Members members;
  uint64_t name;
};

// A barrier, a broadcast or a reduction.
struct Collective {
  const char* call;
  // All members must pass the same, beside the size. It also tells the three kinds apart.
  uint64_t arguments = 0;
  size_t bytes = 0;
  // Null where the caller has no contribution, or gets no result.
  const void* in = nullptr;
  void* out = nullptr;
  Combiner combine = nullptr;
  size_t count = 0;
  // Then a member that has ended is no failure.
  bool is_farewell = false;
};

// The bytes that go to one rank in an all-to-all, and the room for those that come from it.
struct Exchange {
  int rank;
  std::span<const std::byte> sent;
  std::span<std::byte> received;
};

class Collectives {
 public:
  Collectives(Network& network, Callbacks& callbacks) : network_(network), callbacks_(callbacks) {}

  void start(const Channel& channel, const Collective& collective, const BGML_Callback_t& done);
  void start(const char* call, const Channel& channel, std::vector<Exchange> exchanges,
             const BGML_Callback_t& done);

 private:
  struct Rounds {
    uint64_t started = 0;
    uint64_t ended = 0;
  };

  // `advance` is asked once the channel's earlier collectives have ended, until it gives true.
  void enqueue(const Channel& channel, const BGML_Callback_t& done, Callbacks::IsDue advance);

  Network& network_;
  Callbacks& callbacks_;
  std::map<uint64_t, Rounds> channels_;
};

}  // namespace gnisim::bgml
