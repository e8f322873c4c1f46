// What a rank learns of its host, and prints: time, sockets, and the GPUs that it does not have.
#include <GASPI_GPU.h>
#include <sched.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>

#include "runtime.hpp"

namespace gnisim::gaspi {
namespace {

using Clock = std::chrono::steady_clock;

// A float counts milliseconds closely only for a few hours, so the time starts with the process.
const Clock::time_point process_start = Clock::now();

void print_line(const char* format, va_list values) try {
  gaspi_rank_t rank = 0;
  gaspi_rank_t local_rank = 0;
  if (Runtime::current != nullptr) {
    if (current_config().logger == 0) return;
    pgaspi_proc_rank(&rank);
    pgaspi_proc_local_rank(&local_rank);
  }
  utsname host{};
  uname(&host);
  std::printf("[%s:%u:%u] %s", host.nodename, rank, local_rank,
              format != nullptr ? text_of_list(format, values).c_str() : "");
  std::fflush(stdout);
} catch (const std::exception& error) {
  explain("gaspi_printf", error);
}

cpu_set_t cpus_of_socket(int socket) {
  cpu_set_t cpus;
  CPU_ZERO(&cpus);
  for (long cpu = 0; cpu < std::min<long>(sysconf(_SC_NPROCESSORS_CONF), CPU_SETSIZE); ++cpu) {
    int package = -1;
    std::ifstream(text_of("/sys/devices/system/cpu/cpu%ld/topology/physical_package_id", cpu)) >> package;
    if (package == socket) CPU_SET(cpu, &cpus);
  }
  return cpus;
}

gaspi_return_t ask_for_gpus(const char* call, const void* output) {
  return with_runtime(call, [=](const Runtime& /*runtime*/) {
    require_pointer(output, "the output");
    reject(GASPI_ERROR, "the node has no GPU");
  });
}

}  // namespace

}  // namespace gnisim::gaspi

using namespace gnisim::gaspi;

GNISIM_GASPI(time_get, (gaspi_time_t * milliseconds)) {
  return give(GNISIM_CALL, milliseconds,
              std::chrono::duration<double, std::milli>(Clock::now() - process_start).count());
}

// A cycle is a nanosecond, since the processor's own counter would not follow a simulated clock.
GNISIM_GASPI(time_ticks, (gaspi_cycles_t * ticks)) {
  return give(GNISIM_CALL, ticks, std::chrono::nanoseconds(Clock::now().time_since_epoch()).count());
}

GNISIM_GASPI(cpu_frequency, (float* megahertz)) { return give(GNISIM_CALL, megahertz, 1000); }

GNISIM_ROUTINE(void, gaspi_delay, ()) { gnisim_relax(); }

GNISIM_ROUTINE(void, gaspi_printf, (const char* format, ...)) {
  va_list values;
  va_start(values, format);
  print_line(format, values);
  va_end(values);
}

GNISIM_ROUTINE(void, gaspi_printf_to, (gaspi_rank_t /*rank*/, const char* format, ...)) {
  va_list values;
  va_start(values, format);
  print_line(format, values);
  va_end(values);
}

GNISIM_ROUTINE(void, gaspi_print_affinity_mask, ()) {
  cpu_set_t cpus;
  CPU_ZERO(&cpus);
  sched_getaffinity(0, sizeof cpus, &cpus);
  std::string list;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) list += CPU_ISSET(cpu, &cpus) ? ' ' + std::to_string(cpu) : "";
  pgaspi_printf("CPUs:%s\n", list.c_str());
}

GNISIM_GASPI(numa_socket, (gaspi_uchar * socket)) {
  return give_from_runtime(GNISIM_CALL, socket, [](const Runtime& /*runtime*/) {
    const char* setting = std::getenv("GASPI_SET_NUMA_SOCKET");
    if (setting == nullptr || std::atoi(setting) != 1)
      reject(GASPI_ERR_ENV, "GASPI_SET_NUMA_SOCKET is not 1; give gaspi_run its -N");
    gaspi_rank_t local_rank = 0;
    pgaspi_proc_local_rank(&local_rank);
    return local_rank;
  });
}

GNISIM_GASPI(set_socket_affinity, (gaspi_uchar socket)) {
  return guarded(GNISIM_CALL, [&] {
    const cpu_set_t cpus = cpus_of_socket(socket);
    if (sched_setaffinity(0, sizeof cpus, &cpus) != 0)
      reject(GASPI_ERROR, "the host has no socket %u that this process may use", socket);
  });
}

GNISIM_GASPI(machine_type, (char const name[16])) {
  return guarded(GNISIM_CALL, [&] {
    constexpr size_t bytes = 16;
    char* text = const_cast<char*>(require_pointer(name, "name"));
    utsname host{};
    uname(&host);
    std::fill_n(text, bytes, '\0');
    std::string_view(host.machine).copy(text, bytes - 1);
  });
}

gaspi_return_t gaspi_init_GPUs() { return explain(__func__, GASPI_ERROR, "the node has no GPU"); }
gaspi_return_t gaspi_gpu_init() { return explain(__func__, GASPI_ERROR, "the node has no GPU"); }
gaspi_return_t gaspi_number_of_GPUs(gaspi_gpu_num* count) { return ask_for_gpus(__func__, count); }
gaspi_return_t gaspi_gpu_number(gaspi_number_t* count) { return ask_for_gpus(__func__, count); }
gaspi_return_t gaspi_GPU_ids(gaspi_gpu_t* ids) { return ask_for_gpus(__func__, ids); }
gaspi_return_t gaspi_gpu_ids(gaspi_gpu_id_t* ids) { return ask_for_gpus(__func__, ids); }

gaspi_return_t gaspi_gpu_write(gaspi_segment_id_t local_segment, gaspi_offset_t local_offset,
                               gaspi_rank_t rank, gaspi_segment_id_t remote_segment,
                               gaspi_offset_t remote_offset, gaspi_size_t size, gaspi_queue_id_t queue,
                               gaspi_timeout_t timeout) {
  return pgaspi_write(local_segment, local_offset, rank, remote_segment, remote_offset, size, queue, timeout);
}

gaspi_return_t gaspi_gpu_write_notify(gaspi_segment_id_t local_segment, gaspi_offset_t local_offset,
                                      gaspi_rank_t rank, gaspi_segment_id_t remote_segment,
                                      gaspi_offset_t remote_offset, gaspi_size_t size,
                                      gaspi_notification_id_t id, gaspi_notification_t value,
                                      gaspi_queue_id_t queue, gaspi_timeout_t timeout) {
  return pgaspi_write_notify(local_segment, local_offset, rank, remote_segment, remote_offset, size, id,
                             value, queue, timeout);
}
