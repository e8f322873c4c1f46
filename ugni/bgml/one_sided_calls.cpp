// The routines of BG1S.
#include "runtime.hpp"

namespace gnisim::bgml {
namespace {

// The arguments that all one-sided calls have, as the program has passed them.
struct Common {
  OneSided checked() const {
    return {call, Machine::get(call).require_rank(call, "rank", rank), base, copy_of(done),
            is_consistent != 0};
  }

  const char* call;
  unsigned rank;
  unsigned base;
  const BGML_Callback_t* done;
  unsigned is_consistent;
};

int transfer(const Common& common, Direction direction, Runs runs) {
  with_runtime(common.call, [&](Runtime& runtime) {
    runtime.transfers.move(common.checked(), direction, std::move(runs));
  });
  return 0;
}

int accumulate(const Common& common, Runs runs, const char* operand, const BGML_Dt& type,
               const BGML_Op& scaling, const BGML_Op& op) {
  const char* call = common.call;
  const Accumulation accumulation{element_bytes(call, type), find_combiner(call, type, scaling), operand,
                                  find_combiner(call, type, op)};
  if (accumulation.scale != nullptr) require_pointer(call, "operand", operand);
  with_runtime(call, [&](Runtime& runtime) {
    runtime.transfers.accumulate(common.checked(), std::move(runs), accumulation);
  });
  return 0;
}

int ask(const Common& common, const Hooks::Note& note, void* answer) {
  with_runtime(common.call, [&](Runtime& runtime) { runtime.transfers.ask(common.checked(), note, answer); });
  return 0;
}

int await_transfers(const char* call, int rank, const BGML_Callback_t* done) {
  bool waits = false;
  with_runtime(call, [&](Runtime& runtime) { waits = runtime.transfers.await(rank, copy_of(done)); });
  return waits ? 1 : 0;
}

}  // namespace

}  // namespace gnisim::bgml

using namespace gnisim::bgml;

BG1S_Configuration_t BG1S_Configure(BG1S_Configuration_t* wanted) {
  const char* call = __func__;
  const Section section;
  if (wanted == nullptr) return configuration;
  if (number_of(wanted->consistency) > BG1S_ConsistencyModel_Sequential)
    end_job(call, "consistency is %d, which is no model", static_cast<int>(number_of(wanted->consistency)));
  const bool had_hooks = has_transfer_hooks();
  configuration = *wanted;
  if (Runtime::current == nullptr) return configuration;
  with_runtime(call, [=](Runtime& runtime) {
    if (has_transfer_hooks() != had_hooks) runtime.network.announce_hooks(call, !had_hooks);
  });
  return configuration;
}

int BG1S_WaitProc(unsigned rank, const BGML_Callback_t* done) {
  return await_transfers(__func__, Machine::get(__func__).require_rank(__func__, "rank", rank), done);
}

int BG1S_WaitAll(const BGML_Callback_t* done) { return await_transfers(__func__, -1, done); }

int BG1S_Memput(BG1S_t* /*request*/, unsigned rank, const char* src, unsigned base, char* dst, unsigned bytes,
                const BGML_Callback_t* done, unsigned is_consistent) {
  return transfer({__func__, rank, base, done, is_consistent}, Direction::put,
                  Runs::contiguous(__func__, Direction::put, src, dst, bytes));
}

int BG1S_Memget(BG1S_t* /*request*/, unsigned rank, char* dst, unsigned base, const char* src, unsigned bytes,
                const BGML_Callback_t* done, unsigned is_consistent) {
  return transfer({__func__, rank, base, done, is_consistent}, Direction::get,
                  Runs::contiguous(__func__, Direction::get, src, dst, bytes));
}

int BG1S_MemputV(BG1S_t* /*request*/, unsigned rank, unsigned giov_count, BGML_giov_t* giov, unsigned base,
                 const BGML_Callback_t* done, unsigned is_consistent) {
  return transfer({__func__, rank, base, done, is_consistent}, Direction::put,
                  Runs::listed(__func__, Direction::put, giov_count, giov));
}

int BG1S_MemgetV(BG1S_t* /*request*/, unsigned rank, unsigned giov_count, BGML_giov_t* giov, unsigned base,
                 const BGML_Callback_t* done, unsigned is_consistent) {
  return transfer({__func__, rank, base, done, is_consistent}, Direction::get,
                  Runs::listed(__func__, Direction::get, giov_count, giov));
}

int BG1S_MemputS(BG1S_t* /*request*/, unsigned rank, void* src, int* src_strides, void* dst, int* dst_strides,
                 int* counts, int levels, unsigned base, const BGML_Callback_t* done,
                 unsigned is_consistent) {
  return transfer(
      {__func__, rank, base, done, is_consistent}, Direction::put,
      Runs::strided(__func__, Direction::put, src, src_strides, dst, dst_strides, counts, levels));
}

int BG1S_MemgetS(BG1S_t* /*request*/, unsigned rank, void* src, int* src_strides, void* dst, int* dst_strides,
                 int* counts, int levels, unsigned base, const BGML_Callback_t* done,
                 unsigned is_consistent) {
  return transfer(
      {__func__, rank, base, done, is_consistent}, Direction::get,
      Runs::strided(__func__, Direction::get, src, src_strides, dst, dst_strides, counts, levels));
}

int BG1S_Accumulate(BG1S_t* /*request*/, unsigned rank, const char* src, const char* operand, unsigned base,
                    char* dst, unsigned count, BGML_Dt type, BGML_Op scaling, BGML_Op op,
                    const BGML_Callback_t* done, unsigned is_consistent) {
  return accumulate(
      {__func__, rank, base, done, is_consistent},
      Runs::contiguous(__func__, Direction::put, src, dst, count * element_bytes(__func__, type)), operand,
      type, scaling, op);
}

int BG1S_AccumulateV(BG1S_t* /*request*/, unsigned rank, unsigned giov_count, BGML_giov_t* giov,
                     const char* operand, unsigned base, BGML_Dt type, BGML_Op scaling, BGML_Op op,
                     const BGML_Callback_t* done, unsigned is_consistent) {
  return accumulate({__func__, rank, base, done, is_consistent},
                    Runs::listed(__func__, Direction::put, giov_count, giov), operand, type, scaling, op);
}

int BG1S_AccumulateS(BG1S_t* /*request*/, unsigned rank, void* src, int* src_strides, void* dst,
                     int* dst_strides, int* counts, int levels, const char* operand, unsigned base,
                     BGML_Dt type, BGML_Op scaling, BGML_Op op, const BGML_Callback_t* done,
                     unsigned is_consistent) {
  return accumulate(
      {__func__, rank, base, done, is_consistent},
      Runs::strided(__func__, Direction::put, src, src_strides, dst, dst_strides, counts, levels), operand,
      type, scaling, op);
}

int BG1S_rmw(BG1S_t* /*request*/, unsigned rank, unsigned base, void* remote, const void* input, void* output,
             BGML_Op op, BGML_Dt type, const BGML_Callback_t* done, unsigned is_consistent) {
  const Common common{__func__, rank, base, done, is_consistent};
  const Combiner combine = find_combiner(common.call, type, op);
  require_pointer(common.call, "input", input);
  require_pointer(common.call, "output", output);
  with_runtime(common.call, [&](Runtime& runtime) {
    runtime.transfers.modify(
        common.checked(),
        Runs::contiguous(common.call, Direction::put, input, remote, element_bytes(common.call, type)),
        combine, output);
  });
  return 0;
}

int BG1S_Lock(BG1S_t* /*request*/, unsigned rank, const BGQuad* lockinfo, const BGQuad* key,
              const BGML_Callback_t* done, unsigned is_consistent) {
  require_pointer(__func__, "key", key);
  return ask({__func__, rank, 0, done, is_consistent},
             {.kind = Hooks::Kind::lock, .quad = read_unaligned<BGQuad>(__func__, "lockinfo", lockinfo)},
             const_cast<BGQuad*>(key));
}

int BG1S_Unlock(BG1S_t* /*request*/, unsigned rank, const BGQuad* key, const BGML_Callback_t* done,
                unsigned is_consistent) {
  return ask({__func__, rank, 0, done, is_consistent},
             {.kind = Hooks::Kind::unlock, .quad = read_unaligned<BGQuad>(__func__, "key", key)}, nullptr);
}
