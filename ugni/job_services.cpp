#include "ugni/job_services.hpp"

#include <gnisim.h>
#include <sys/mman.h>

#include <cstdio>
#include <numeric>

#include "nic_sim/host/system_error.hpp"
#include "nic_sim/port/check_notes.hpp"
#include "nic_sim/port/diagnostics.hpp"
#include "nic_sim/port/job_control.hpp"
#include "ugni/entry.hpp"
#include "ugni/with_port.hpp"

using namespace gnisim;
using namespace gnisim::ugni;

namespace {

void contribute(Port& port, const char* call, bool node_only, const void* own, size_t bytes) {
  port::require_barrier_seat(port, call);
  port.ask(protocol::Contribute{
      node_only, bytes != 0 ? std::string(static_cast<const char*>(own), bytes) : std::string()});
  if (!port::barrier(port, node_only, call))
    throw std::runtime_error(std::string(call) + " fails, because a PE has ended without its part");
}

void require_size(const char* call, size_t gathered, size_t expected) {
  if (gathered == expected) return;
  throw std::runtime_error(std::string(call) + " expected " + std::to_string(expected) + " bytes and got " +
                           std::to_string(gathered) +
                           "; all PEs must make the same call with the same lengths");
}

void collect(Port& port, const char* call, bool node_only, void* all, size_t bytes) {
  const std::string gathered = port.ask(protocol::Collect{node_only}).text;
  require_size(call, gathered.size(), bytes);
  gathered.copy(static_cast<char*>(all), bytes);
}

}  // namespace

bool gnisim_job_join(gnisim_job* job) {
  return with_port([&](const Port& port) {
    if (job == nullptr) return;
    const protocol::JobInfo& info = port.job();
    const port::PeRange here = port::pes_on_node(port);
    *job = {raw(info.id),
            static_cast<int>(port.pe()),
            static_cast<int>(info.node_of_pe.size()),
            static_cast<int>(here.first),
            static_cast<int>(here.count),
            static_cast<int>(info.command_sizes.size()),
            reinterpret_cast<const int*>(info.node_of_pe.data()),
            reinterpret_cast<const int*>(info.command_sizes.data()),
            info.credential_set,
            info.chip == Chip::aries,
            {info.topology.size.x, info.topology.size.y, info.topology.size.z},
            port.is_own_job()};
  });
}

bool gnisim_job_note_pmi(bool open) {
  return with_port([&](Port& port) {
    if (open) port::take_barrier_seat(port);
    port.ask(protocol::NotePmi{open});
  });
}

void gnisim_job_leave_barriers() { with_port(port::leave_barrier_seat); }

bool gnisim_job_barrier(const char* call) {
  bool has_passed = false;
  with_port([&](Port& port) {
    port::require_barrier_seat(port, call);
    has_passed = port::barrier(port, false, call);
  });
  return has_passed;
}

bool gnisim_job_gather(const char* call, bool node_only, const void* own, size_t own_bytes, void* all,
                       size_t all_bytes) {
  return with_port([&](Port& port) {
    contribute(port, call, node_only, own, own_bytes);
    collect(port, call, node_only, all, all_bytes);
  });
}

const void* gnisim_gather(const char* call, const void* own, size_t bytes) {
  void* table = MAP_FAILED;
  const bool is_done = with_port([&](Port& port) {
    if (call == nullptr || own == nullptr || bytes == 0)
      throw std::runtime_error("gnisim_gather needs a name, and bytes to gather");
    const size_t all_bytes = bytes * port.job().node_of_pe.size();
    contribute(port, call, false, own, bytes);
    protocol::Fds files;
    // The head host keeps the gathers, and no file can come from there.
    if (!port.job().spans_hosts())
      require_size(call, port.ask(protocol::CollectShared{}, -1, &files).count, all_bytes);
    table = files.empty()
                ? mmap(nullptr, all_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
                : mmap(nullptr, all_bytes, PROT_READ, MAP_PRIVATE, files[0].get(), 0);
    checked(table != MAP_FAILED ? 0 : -1, "cannot map a gather");
    if (files.empty()) collect(port, call, false, table, all_bytes);
  });
  if (!is_done && table != MAP_FAILED) gnisim_gather_free(table, bytes);
  return is_done ? table : nullptr;
}

void gnisim_gather_free(const void* table, size_t bytes) {
  if (const Port* port = Port::if_open(); port != nullptr && table != nullptr)
    munmap(const_cast<void*>(table), bytes * port->job().node_of_pe.size());
}

bool gnisim_job_put_value(const char* key, const char* value) {
  return with_port([&](Port& port) {
    port::note(GNISIM_NOTE_RELEASE, port::name_for(key));
    port.ask(protocol::PutValue{key, value});
  });
}

long gnisim_job_get_value(const char* key, char* value, size_t capacity) {
  long length = -1;
  guarded("PMI", [&] {
    length = snprintf(value, capacity, "%s", Port::open().ask(protocol::GetValue{key}).text.c_str());
    port::note(GNISIM_NOTE_ACQUIRE, port::name_for(key));
  });
  return length;
}

void gnisim_job_abort(int code, const char* message) {
  const int status = protocol::exit_status_of(code);
  const char* reason = message != nullptr ? message : "no reason given";
  port::say("aborts the job with status %d: %s", status, reason);
  with_port([&](Port& port) { port::abort_job(port, status, reason); });
  _exit(status);
}
