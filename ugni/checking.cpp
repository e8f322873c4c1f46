// The calls of gnisim.h by which a runtime tells the checker what it knows.
#include <gnisim.h>

#include <algorithm>

#include "nic_sim/host/memory_tools.hpp"
#include "nic_sim/host/modules.hpp"
#include "nic_sim/port/check_notes.hpp"
#include "nic_sim/port/diagnostics.hpp"
#include "ugni/entry.hpp"

using namespace gnisim;
using namespace gnisim::ugni;

static_assert(GNISIM_CALL_BLOCKING == call_blocking && GNISIM_CALL_NOT_ATOMIC == call_not_atomic &&
              GNISIM_CALL_INTERNAL == call_internal && GNISIM_CALL_UNFENCED == call_unfenced &&
              GNISIM_CALL_SIGNAL == call_signal && GNISIM_CALL_AFTER_WRITES == call_after_writes &&
              GNISIM_CALL_OWN_BUFFER == call_own_buffer && GNISIM_CALL_ACCUMULATE == call_accumulate);

namespace {

int note_flags_of(uint32_t flags) {
  return ((flags & GNISIM_SYNC_THREADS) != 0 ? GNISIM_NOTE_AMONG_THREADS : 0) |
         ((flags & GNISIM_SYNC_COLLECTIVE) != 0 ? GNISIM_NOTE_COLLECTIVE : 0);
}

// An internal call silences the libraries below the runtime, and not what the runtime itself declares.
void declare(gnisim_note_kind kind, uint64_t object, uint32_t flags, const void* caller) {
  uint32_t& internal_depth = port::this_thread.check.internal_depth;
  const uint32_t depth = internal_depth;
  if (depth != 0 && !is_own_code(caller)) internal_depth = 0;
  port::note(kind, object, 0, note_flags_of(flags));
  internal_depth = depth;
}

}  // namespace

int gnisim_checking() { return Port::if_open() != nullptr && Port::if_open()->is_checking() ? 1 : 0; }

void gnisim_report(const char* kind, const char* text, const gnisim_operation_t* earlier) {
  if (gnisim_checking() == 0 || kind == nullptr || text == nullptr) return;
  const auto* found = std::find_if(misuses.begin(), misuses.end(),
                                   [=](const MisuseInfo& misuse) { return misuse.name == kind; });
  if (found == misuses.end()) return port::say("gnisim_report: there is no kind of finding '%s'", kind);
  Port& port = *Port::if_open();
  port.report(static_cast<Misuse>(found - misuses.begin()), text,
              earlier != nullptr ? port.site_of(earlier->id) : SiteId{});
}

void gnisim_symmetric_call(const char* text) {
  if (gnisim_checking() == 0 || text == nullptr) return;
  guarded(__func__, [&] {
    Port::if_open()->ask(protocol::NoteSymmetric{text, Port::if_open()->current_site()});
  });
}

void gnisim_collective_begin(const gnisim_collective_t* collective) {
  if (gnisim_checking() == 0 || collective == nullptr || collective->text == nullptr) return;
  guarded(__func__, [&] {
    const auto& [text, group, first, stride, count, work, may_repeat] = *collective;
    Port& port = *Port::if_open();
    port.ask(protocol::NoteSymmetric{
        text, port.current_site(), port::thread_number(),
        CollectiveCall{group, first, stride, static_cast<uint32_t>(count), work, may_repeat != 0}});
  });
}

void gnisim_collective_end(const gnisim_collective_t* collective) {
  if (collective != nullptr && collective->work != 0)
    port::note(GNISIM_NOTE_LEAVE_COLLECTIVE, collective->work);
}

void gnisim_access(const void* address, size_t bytes, gnisim_access_kind_t kind) {
  constexpr std::array kinds = {GNISIM_NOTE_LOAD, GNISIM_NOTE_STORE, GNISIM_NOTE_ATOMIC_LOAD};
  if (bytes != 0 && static_cast<size_t>(kind) < kinds.size())
    port::note(kinds[kind], raw(address_of(address)), bytes, GNISIM_NOTE_BY_RUNTIME);
}

void gnisim_heap_changed(void* former, size_t former_bytes, void* block, size_t bytes) {
  const size_t kept_bytes = former != nullptr ? std::min(former_bytes, bytes) : 0;
  if (former != nullptr) memory_tools::end_block(former, former_bytes);
  if (block != nullptr) memory_tools::begin_block(block, bytes);
  if (gnisim_checking() == 0) return;
  guarded(__func__, [&] {
    Port& port = *Port::if_open();
    port::flush_accesses();
    port.ask(protocol::NoteHeap{address_of(former), address_of(block), bytes, kept_bytes, port.current_site(),
                                port::thread_number()});
  });
}

void gnisim_heap_ended(void* start, size_t used_bytes) { memory_tools::allow(start, used_bytes); }

void gnisim_call_begin(const char* name, uint64_t context, uint32_t flags) {
  if (gnisim_checking() == 0) return;
  port::CheckState& state = port::this_thread.check;
  if ((flags & GNISIM_CALL_INTERNAL) != 0 && state.internal_depth == 0)
    state.internal_depth = state.depth + 1;
  if (state.depth++ != 0) return;
  if (name != nullptr) guarded(__func__, [&] { state.site = Port::if_open()->site_of_stack(name); });
  state.has_terms = context != 0 ||
                    (flags & (GNISIM_CALL_NOT_ATOMIC | GNISIM_CALL_OWN_BUFFER | GNISIM_CALL_ACCUMULATE)) != 0;
  if (state.has_terms) port::note(GNISIM_NOTE_CALL, context, flags);
}

void gnisim_call_end() {
  port::CheckState& state = port::this_thread.check;
  if (state.depth == 0) return;
  if (state.internal_depth == state.depth) state.internal_depth = 0;
  if (--state.depth != 0) return;
  state.site = {};
  if (state.has_terms) port::note(GNISIM_NOTE_CALL, 0);
}

void gnisim_fence(uint64_t context) { port::note(GNISIM_NOTE_FENCE, context); }

void gnisim_complete(uint64_t context, int pe, int is_remote) {
  if (context != 0)
    port::note(is_remote != 0 ? GNISIM_NOTE_COMPLETE : GNISIM_NOTE_COMPLETE_LOCALLY, context,
               pe < 0 ? raw(no_pe) : static_cast<uint32_t>(pe));
}

uint64_t gnisim_sync_object(const char* family, uint64_t first, uint64_t second) {
  return port::name_for(family != nullptr ? family : "", first, second);
}

void gnisim_release(uint64_t object, uint32_t flags) {
  declare(GNISIM_NOTE_RELEASE, object, flags, __builtin_return_address(0));
}

void gnisim_acquire(uint64_t object, uint32_t flags) {
  declare(GNISIM_NOTE_ACQUIRE, object, flags, __builtin_return_address(0));
}
