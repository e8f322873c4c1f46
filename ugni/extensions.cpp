// The calls of gnisim.h that are not about rules.
#include <gnisim.h>

#include <algorithm>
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
    try {
      port.ask(protocol::ShareSegment{{address_of(start), bytes}}, file.get());
    } catch (const protocol::Refusal& refusal) {
      // The caller would take it for a shortage of its own.
      if (!port::explaining()) port::say("%s", refusal.what());
      throw;
    }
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
  if (Port* port = Port::if_open()) port::relax(*port, {});
}

void gnisim_wait_begin(const gnisim_wait_t* wait) {
  if (Port* port = Port::if_open(); port != nullptr && wait != nullptr) {
    port::begin_wait(*port,
                     {wait->what, wait->pe < 0 ? no_pe : static_cast<Pe>(wait->pe), no_node, wait->group,
                      wait->members, wait->member_count},
                     wait->is_endless != 0);
  }
}

void gnisim_wait_end() { port::end_wait(); }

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
