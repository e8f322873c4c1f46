// The calls of gnisim.h that are about neither rules nor the checker.
#include <gnisim.h>

#include <algorithm>
#include <cstdio>

#include "nic_sim/port/costs.hpp"
#include "nic_sim/port/diagnostics.hpp"
#include "nic_sim/port/job_control.hpp"
#include "nic_sim/port/mappable_memory.hpp"
#include "nic_sim/port/static_data.hpp"
#include "nic_sim/port/wait.hpp"
#include "nic_sim/protocol/verdicts.hpp"
#include "ugni/memory.hpp"
#include "ugni/with_port.hpp"

using namespace gnisim;
using namespace gnisim::ugni;

namespace {

[[noreturn]] void end_job(int status, const char* reason, protocol::FailureCause cause) {
  if (reason != nullptr) port::say("%s", reason);
  if (Port* port = Port::if_open()) port::abort_job(*port, status, reason != nullptr ? reason : "", cause);
  std::fflush(nullptr);
  _exit(status);
}

void retire(const gnisim_operation_t* operation, bool is_only_local) {
  Port* port = Port::if_open();
  if (operation != nullptr && operation->id != 0 && port != nullptr)
    port->retire_operation(operation->id, is_only_local);
}

}  // namespace

gni_return_t gnisim_mem_map(void* at, size_t length, void** memory) {
  GNISIM_REQUIRE(memory);
  if (length == 0 || length > uint64_t{1} << 56)
    return reject(__func__, GNI_RC_INVALID_PARAM, "%zu bytes cannot be mapped", length);
  return guarded(__func__, [&] {
    *memory = port::MappableMemory::of_process().map(Port::open(), at,
                                                     round_up(length, static_cast<uint64_t>(getpagesize())));
  });
}

gni_return_t gnisim_mem_unmap(void* memory) {
  const char* call = __func__;
  return guarded(call, [&] {
    return port::MappableMemory::of_process().unmap(memory)
               ? GNI_RC_SUCCESS
               : reject(call, GNI_RC_INVALID_PARAM, "%p is not memory from gnisim_mem_map", memory);
  });
}

gni_return_t gnisim_mem_adopt(void* memory, size_t length, int fd, uint64_t offset, int is_private) {
  const auto page = static_cast<uint64_t>(getpagesize());
  if (length == 0 || (raw(address_of(memory)) | length | offset) % page != 0 ||
      (is_private != 0 && offset != 0))
    return reject(__func__, GNI_RC_INVALID_PARAM, "%zu bytes at %p are not whole pages at a fitting offset",
                  length, memory);
  return guarded(__func__, [&] {
    port::MappableMemory::of_process().adopt({address_of(memory), length}, fd, offset, is_private != 0);
  });
}

void gnisim_mem_disown(void* memory, size_t length) {
  guarded(__func__, [&] { port::MappableMemory::of_process().disown({address_of(memory), length}); });
}

uint32_t gnisim_static_data(gni_mem_segment_t* segments, uint32_t capacity) {
  uint32_t count = 0;
  guarded(__func__, [&] {
    for (const protocol::Range& range : port::static_data()) {
      if (count++ < capacity) segments[count - 1] = {raw(range.address), range.length};
    }
  });
  return count;
}

gni_mem_handle_t gnisim_local_handle() { return to_public(MemoryHandle::of_whole_process()); }

void gnisim_operation_begin(gnisim_operation_t* operation) {
  Port* port = Port::if_open();
  if (operation == nullptr || port == nullptr) return;
  if (operation->id == 0) operation->id = port->new_operation_id();
  port::this_thread.operation = {operation->id, operation->bytes, operation->attempt, operation->library};
}

void gnisim_operation_order(uint64_t stream, uint64_t after) {
  port::this_thread.operation.stream = stream;
  port::this_thread.operation.after = after;
}

void gnisim_operation_end() {
  if (std::exchange(port::this_thread.operation, {}).library != 0) port::skip_own_work();
}

void gnisim_operation_retire(const gnisim_operation_t* operation) { retire(operation, false); }

void gnisim_operation_release(const gnisim_operation_t* operation) { retire(operation, true); }

void gnisim_relax() {
  port::count_computation(__builtin_return_address(0));
  port::log_watching();
  if (Port* port = Port::if_open()) port::relax(*port, {});
}

void gnisim_wait_begin(const gnisim_wait_t* wait) {
  port::count_computation(__builtin_return_address(0));
  if (Port* port = Port::if_open(); port != nullptr && wait != nullptr) {
    port::begin_wait(*port,
                     {wait->what, wait->pe < 0 ? no_pe : static_cast<Pe>(wait->pe), no_node, wait->group,
                      wait->members, wait->member_count},
                     wait->is_endless != 0);
  }
}

void gnisim_wait_end() { port::end_wait(); }

int gnisim_barrier(const char* call, void (*meanwhile)(void*), void* context) {
  port::count_computation(__builtin_return_address(0));
  Port* port = Port::if_open();
  if (port == nullptr) return 0;
  try {
    port::require_barrier_seat(*port, call);
  } catch (const protocol::Refusal& refusal) {
    port::say("%s", refusal.what());
    port::abort_job(*port, EXIT_FAILURE, refusal.what());
  }
  return port::barrier(*port, false, call, meanwhile, context) ? 0 : -1;
}

void gnisim_meet_survivors(void (*meanwhile)(void*), void* context) {
  guarded(__func__, [&] { port::meet_survivors(Port::open(), meanwhile, context); });
}

int gnisim_pe_ended(int pe) {
  const Port* port = Port::if_open();
  const Board::Ending how = port != nullptr ? port::ending_of(*port, static_cast<Pe>(pe)) : Board::running;
  return how == Board::running ? 0 : (how == Board::exited ? GNISIM_PE_EXITED : GNISIM_PE_DIED);
}

int gnisim_losses() {
  const Port* port = Port::if_open();
  return port != nullptr && port->job().keeps_going ? static_cast<int>(port->board().ended_count.load()) : 0;
}

int gnisim_kill(int pe, int status) {
  const protocol::KillPe request{static_cast<Pe>(pe), protocol::exit_status_of(status)};
  return with_port([&](Port& port) { port.ask(request); }) ? 0 : -1;
}

void gnisim_stranded(const char* call, int pe) {
  if (Port* port = Port::if_open()) port::end_stranded(*port, call, static_cast<Pe>(pe));
  std::abort();
}

void gnisim_abort(int status, const char* reason) { end_job(protocol::exit_status_of(status), reason, {}); }

void gnisim_abort_for_misuse(const char* reason) {
  end_job(EXIT_FAILURE, reason, protocol::FailureCause::misuse);
}

int gnisim_explaining() { return port::explaining() ? 1 : 0; }

void gnisim_say(const char* text) {
  if (text != nullptr) port::say_folded(text);
}
