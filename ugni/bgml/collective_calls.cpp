// The routines of BGGI, BGTr, BGTsC and BGTsRC.
#include <algorithm>

#include "runtime.hpp"

namespace gnisim::bgml {
namespace {

Members members_listed(const char* call, unsigned count, const unsigned* ranks) {
  const Machine& machine = Machine::get(call);
  require_pointer(call, "ranks", ranks, count);
  std::vector<int> members;
  for (const unsigned rank : std::span(ranks, count))
    members.push_back(machine.require_rank(call, "an entry of ranks", rank));
  std::ranges::sort(members);
  if (const auto twice = std::ranges::adjacent_find(members); twice != members.end())
    end_job(call, "ranks has %d twice", *twice);
  if (!std::ranges::binary_search(members, machine.rank))
    end_job(call, "ranks does not have the caller's, %d", machine.rank);
  return std::make_shared<std::vector<int>>(std::move(members));
}

Channel rectangle(const char* call, unsigned comm, const BGTsRC_Geometry_t* geometry) {
  require_pointer(call, "geometry", geometry);
  const Machine& machine = Machine::get(call);
  const auto is_inside = [&box = *geometry, &machine](int rank) {
    const auto [x, y, z, t] = machine.places[static_cast<size_t>(rank)];
    const auto spans = [](unsigned first, unsigned extent, unsigned at) {
      return at >= first && at - first < extent;
    };
    return spans(box.x0, box.xs, x) && spans(box.y0, box.ys, y) && spans(box.z0, box.zs, z) &&
           spans(box.t0, box.ts, t);
  };
  if (const auto [x, y, z, t] = machine.places[static_cast<size_t>(machine.rank)]; !is_inside(machine.rank))
    end_job(call, "the caller, at (%u, %u, %u, %u), is outside the geometry", x, y, z, t);
  std::vector<int> members;
  for (int rank = 0; rank < machine.size(); ++rank) {
    if (is_inside(rank)) members.push_back(rank);
  }
  return {"bgml rectangle", comm, std::make_shared<std::vector<int>>(std::move(members))};
}

const Channel& bound_to(const char* call, const Runtime& runtime, unsigned comm) {
  const auto found = runtime.barriers.find(comm);
  if (found == runtime.barriers.end())
    end_job(call, "BGTsC_Barrier_Init has not been called for the commID %u", comm);
  return found->second;
}

Collective broadcast(const char* call, int64_t root, void* buffer, int64_t bytes) {
  const Machine& machine = Machine::get(call);
  const bool is_root = machine.require_rank(call, "root", root) == machine.rank;
  if (bytes < 0) end_job(call, "bytes is %d", static_cast<int>(bytes));
  require_pointer(call, "buffer", buffer, static_cast<size_t>(bytes));
  return {call, gnisim_sync_object("broadcast", static_cast<uint64_t>(root), 0), static_cast<size_t>(bytes),
          is_root ? buffer : nullptr, is_root ? nullptr : buffer};
}

Collective reduction(const char* call, const void* in, void* out, unsigned count, const BGML_Dt& type,
                     const BGML_Op& op, int root) {
  const Machine& machine = Machine::get(call);
  const bool gets_result = root == -1 || machine.require_rank(call, "root", root) == machine.rank;
  const Combiner combine = find_combiner(call, type, op);
  if (combine == nullptr) end_job(call, "BGML_NOOP makes no reduction");
  require_pointer(call, "in", in, count);
  require_pointer(call, "out", out, gets_result ? count : 0);
  return {call,
          gnisim_sync_object("reduction", static_cast<uint64_t>(root),
                             uint64_t{number_of(type)} << 32 | number_of(op)),
          count * element_bytes(call, type),
          in,
          gets_result ? out : nullptr,
          combine,
          count};
}

using FindChannel = std::function<Channel(const Runtime&)>;

FindChannel fixed(const Channel& channel) {
  return [channel](const Runtime& /*runtime*/) { return channel; };
}

void begin(const FindChannel& channel, const Collective& collective, const BGML_Callback_t* done) {
  with_runtime(collective.call, [&](Runtime& runtime) {
    runtime.collectives.start(channel(runtime), collective, copy_of(done));
  });
}

void run(const FindChannel& find, const Collective& collective) {
  with_runtime(collective.call, [&](Runtime& runtime) {
    const Channel channel = find(runtime);
    bool is_done = false;
    runtime.collectives.start(channel, collective,
                              {[](void* flag) { *static_cast<bool*>(flag) = true; }, &is_done});
    runtime.wait({"the other members of its collective", -1, 1, channel.name | 1, channel.members->data(),
                  static_cast<uint32_t>(channel.members->size())},
                 [&] { return is_done; });
  });
}

}  // namespace

}  // namespace gnisim::bgml

using namespace gnisim::bgml;

void BGGI_Barrier() { run(&Runtime::global_interrupt, {__func__}); }

// All three only tune Blue Gene's tree.
void BGTr_Configure(unsigned /*use_coprocessor*/, unsigned /*threshold*/, unsigned /*high_precision*/) {}

void BGTr_Barrier(int /*pclass*/) { run(&Runtime::tree, {__func__}); }

void BGTr_Barrier_start(const BGML_Callback_t* done, int /*pclass*/) {
  begin(&Runtime::tree, {__func__}, done);
}

void BGTr_Bcast(int root, void* buffer, int bytes, int /*pclass*/) {
  run(&Runtime::tree, broadcast(__func__, root, buffer, bytes));
}

void BGTr_Bcast_start(const BGML_Callback_t* done, void* buffer, int bytes, int /*pclass*/) {
  begin(&Runtime::tree, broadcast(__func__, 0, buffer, bytes), done);
}

void BGTr_Allreduce(const void* in, void* out, unsigned count, BGML_Dt type, BGML_Op op, int root,
                    unsigned /*pclass*/) {
  run(&Runtime::tree, reduction(__func__, in, out, count, type, op, root));
}

void BGTr_Allreduce_start(const BGML_Callback_t* done, const void* in, void* out, unsigned count,
                          BGML_Dt type, BGML_Op op, int root, unsigned /*pclass*/) {
  begin(&Runtime::tree, reduction(__func__, in, out, count, type, op, root), done);
}

void BGTsC_Barrier_Init(BGTsC_Barrier_t* /*request*/, unsigned comm, unsigned count, unsigned* ranks) {
  const Channel channel("bgml barrier", comm, members_listed(__func__, count, ranks));
  with_runtime(__func__, [&](Runtime& runtime) { runtime.barriers.insert_or_assign(comm, channel); });
}

void BGTsC_Barrier_Start(unsigned comm, const BGML_Callback_t* done) {
  const char* call = __func__;
  begin([=](const Runtime& runtime) { return bound_to(call, runtime, comm); }, {call}, done);
}

void BGTsC_Barrier(unsigned comm) {
  const char* call = __func__;
  run([=](const Runtime& runtime) { return bound_to(call, runtime, comm); }, {call});
}

void BGTsC_Alltoallv_start(BGTsC_Alltoallv_t* /*request*/, const BGML_Callback_t* done, unsigned comm,
                           unsigned count, const unsigned* ranks, const char* sndbuf, const unsigned* sndlens,
                           const unsigned* sdispls, const char* rcvbuf, const unsigned* rcvlens,
                           const unsigned* rdispls, unsigned* /*sndcounters*/, unsigned* /*rcvcounters*/) {
  const char* call = __func__;
  const Channel channel("bgml all-to-all", comm, members_listed(call, count, ranks));
  if (sndlens == nullptr || sdispls == nullptr || rcvlens == nullptr || rdispls == nullptr)
    end_job(call, "an array of lengths or offsets is NULL");
  std::vector<Exchange> exchanges;
  for (unsigned index = 0; index < count; ++index) {
    require_pointer(call, "sndbuf", sndbuf, sndlens[index]);
    require_pointer(call, "rcvbuf", rcvbuf, rcvlens[index]);
    exchanges.push_back(
        {static_cast<int>(ranks[index]),
         {reinterpret_cast<const std::byte*>(address_of(sndbuf) + sdispls[index]), sndlens[index]},
         {reinterpret_cast<std::byte*>(address_of(rcvbuf) + rdispls[index]), rcvlens[index]}});
  }
  with_runtime(call, [&](Runtime& runtime) {
    runtime.collectives.start(call, channel, std::move(exchanges), copy_of(done));
  });
}

void BGTsRC_Barrier_start(BGTsRC_Barrier_t* /*request*/, const BGML_Callback_t* done, unsigned comm,
                          const BGTsRC_Geometry_t* geometry) {
  begin(fixed(rectangle(__func__, comm, geometry)), {__func__}, done);
}

void BGTsRC_Bcast_start(BGTsRC_Bcast_t* /*request*/, const BGML_Callback_t* done, unsigned comm,
                        const BGTsRC_Geometry_t* geometry, unsigned root, char* buffer, unsigned bytes) {
  const Channel channel = rectangle(__func__, comm, geometry);
  if (!std::ranges::binary_search(*channel.members, static_cast<int>(root)))
    end_job(__func__, "root is %u, which is outside the geometry", root);
  begin(fixed(channel), broadcast(__func__, root, buffer, bytes), done);
}

void BGTsRC_Allreduce_start(BGTsRC_Allreduce_t* /*request*/, const BGML_Callback_t* done, unsigned comm,
                            const BGTsRC_Geometry_t* geometry, const void* in, void* out, unsigned count,
                            BGML_Dt type, BGML_Op op) {
  begin(fixed(rectangle(__func__, comm, geometry)), reduction(__func__, in, out, count, type, op, -1), done);
}
