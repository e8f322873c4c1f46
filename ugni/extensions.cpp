// The calls of gnisim.h.
#include <gnisim.h>

#include <map>

#include "nic_sim/port/job_control.hpp"
#include "nic_sim/port/voice.hpp"
#include "nic_sim/port/wait.hpp"
#include "ugni/memory.hpp"

using namespace gnisim;
using namespace gnisim::ugni;

namespace {

struct OwnMappings {
  struct Mapped {
    Mapping mapping;
    Port* port;
  };

  std::mutex mutex;
  std::map<void*, Mapped> by_address;
};

// Never destroyed: the memory must outlast the program's own exit handlers.
OwnMappings& own_mappings() {
  static auto* all = new OwnMappings;
  return *all;
}

}  // namespace

gni_return_t gnisim_mem_map(void* at, size_t length, void** memory) {
  GNISIM_REQUIRE(memory);
  if (length == 0 || length > uint64_t{1} << 56)
    return reject(__func__, GNI_RC_INVALID_PARAM, "%zu bytes cannot be mapped", length);
  return guarded(__func__, [&] {
    Port& port = Port::open();
    const uint64_t bytes = round_up(length, static_cast<uint64_t>(getpagesize()));
    const UniqueFd file = create_shared_memory("gnisim-memory", bytes);
    Mapping mapping(file.get(), bytes, at);
    void* start = mapping.data();
    port.ask(protocol::ShareSegment{{address_of(start), bytes}}, file.get());
    const std::lock_guard lock(own_mappings().mutex);
    own_mappings().by_address[start] = {std::move(mapping), &port};
    *memory = start;
  });
}

gni_return_t gnisim_mem_unmap(void* memory) {
  const char* call = __func__;
  return guarded(call, [&] {
    const std::lock_guard lock(own_mappings().mutex);
    const auto mapped = own_mappings().by_address.extract(memory);
    if (!mapped) return reject(call, GNI_RC_INVALID_PARAM, "%p is not memory from gnisim_mem_map", memory);
    // After a fork the memory is still the parent's.
    if (Port* port = mapped.mapped().port; port == Port::if_open())
      port->ask(protocol::DropSegment{address_of(memory)});
    return GNI_RC_SUCCESS;
  });
}

gni_mem_handle_t gnisim_local_handle() { return to_public(MemoryHandle::of_whole_process()); }

void gnisim_operation_begin(gnisim_operation_t* operation) {
  Port* port = Port::if_open();
  if (operation == nullptr || port == nullptr) return;
  if (operation->id == 0) operation->id = port->new_operation_id();
  port::this_thread.operation = {operation->id, operation->bytes, operation->attempt, operation->library};
}

void gnisim_operation_end() { port::this_thread.operation = {}; }

void gnisim_operation_retire(const gnisim_operation_t* operation) {
  Port* port = Port::if_open();
  if (operation != nullptr && operation->id != 0 && port != nullptr) port->retire_operation(operation->id);
}

void gnisim_relax() {
  if (const Port* port = Port::if_open()) port::relax(*port);
}

void gnisim_barrier(const char* call, void (*meanwhile)(void*), void* context) {
  if (Port* port = Port::if_open()) port::barrier(*port, false, call, meanwhile, context);
}

int gnisim_pe_ended(int pe) {
  return Port::if_open() != nullptr && port::has_ended(*Port::if_open(), static_cast<Pe>(pe)) ? 1 : 0;
}

void gnisim_stranded(const char* call, int pe) {
  if (Port* port = Port::if_open()) port::end_stranded(*port, call, static_cast<Pe>(pe));
  std::abort();
}

int gnisim_explaining() { return port::explaining() ? 1 : 0; }

void gnisim_say(const char* text) { port::say("%s", text); }
