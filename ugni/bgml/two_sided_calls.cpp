// The routines of BG2S.
#include "runtime.hpp"

namespace gnisim::bgml {
namespace {

// What BG2S_Create leaves in the program's storage.
struct Prepared {
  enum class State : uint64_t { ready = 0xB62'5EAD'0001, started };

  BGQuad msginfo;
  State state;
  BGML_Callback_t done;
  const char* data;
  unsigned length;
  int rank;
};
static_assert(sizeof(Prepared) <= sizeof(BG2S_t));

Prepared prepare(const char* call, const BGML_Callback_t* done, const BGQuad* msginfo, const char* data,
                 unsigned length, unsigned rank) {
  require_pointer(call, "data", data, length);
  return {
      read_unaligned<BGQuad>(call, "msginfo", msginfo),   Prepared::State::ready, copy_of(done), data, length,
      Machine::get(call).require_rank(call, "rank", rank)};
}

Prepared load(const char* call, const BG2S_t* request) {
  const auto prepared = read_unaligned<Prepared>(call, "the request", request);
  if (prepared.state != Prepared::State::ready && prepared.state != Prepared::State::started)
    end_job(call, "the request at %p is not from BG2S_Create or BG2S_Send",
            static_cast<const void*>(request));
  return prepared;
}

void save(const char* call, void* request, Prepared prepared, Prepared::State state) {
  require_pointer(call, "the request", request);
  prepared.state = state;
  std::memcpy(request, &prepared, sizeof prepared);
}

// The storage is written first, since the callback may free it.
void start(const char* call, BG2S_t* request, const Prepared& prepared) {
  save(call, request, prepared, Prepared::State::started);
  with_runtime(call, [&](Runtime& runtime) {
    runtime.messages.send(call, prepared.rank, &prepared.msginfo, {prepared.data, prepared.length},
                          prepared.done);
  });
}

}  // namespace

}  // namespace gnisim::bgml

using namespace gnisim::bgml;

void BG2S_Configure(cb_BG2S_RecvShort on_short, cb_BG2S_Recv on_long, cb_BG2S_Control on_control) {
  const Section section;
  handlers = {on_short, on_long, on_control};
}

void BG2S_Send(BG2S_t* request, const BGML_Callback_t* done, const BGQuad* msginfo, const char* data,
               unsigned length, unsigned rank) {
  start(__func__, request, prepare(__func__, done, msginfo, data, length, rank));
}

void BG2S_Create(BG2S_t* request, const BGML_Callback_t* done, const BGQuad* msginfo, const char* data,
                 unsigned length, unsigned rank) {
  save(__func__, request, prepare(__func__, done, msginfo, data, length, rank), Prepared::State::ready);
}

void BG2S_Start(BG2S_t* request) {
  const Prepared prepared = load(__func__, request);
  if (prepared.state == Prepared::State::started)
    end_job(__func__, "the request has been started already; call BG2S_Reset first");
  start(__func__, request, prepared);
}

void BG2S_Reset(BG2S_t* request) { save(__func__, request, load(__func__, request), Prepared::State::ready); }

void BG2S_Control(BG2S_t* /*request*/, const BGML_Callback_t* done, const char* data, unsigned length,
                  unsigned rank) {
  constexpr unsigned length_limit = 200;
  const char* call = __func__;
  require_pointer(call, "data", data, length);
  if (length >= length_limit) end_job(call, "length is %u, and must be below %u", length, length_limit);
  const int target = Machine::get(call).require_rank(call, "rank", rank);
  with_runtime(call, [&](Runtime& runtime) {
    runtime.messages.send(call, target, nullptr, {data, length}, copy_of(done));
  });
}
