// The start and the end, and what ranks know of each other and do to each other.
#include <pmi.h>

#include <future>

#include "runtime.hpp"

namespace gnisim::gaspi {
namespace {

// It guards the start and the end.
std::mutex lifecycle_mutex;
// A start that has timed out. It goes on in a thread of its own, since the PEs trade their cards in a
// barrier.
auto& starting = *new std::future<Runtime*>;

// For the waits that no queue of the NIC ends.
void nap(uint64_t /*milliseconds_left*/) { std::this_thread::sleep_for(std::chrono::microseconds(200)); }

Runtime* make_runtime(const gaspi_config_t& config) {
  const LibraryMark mark;
  return new Runtime(config);
}

gaspi_return_t start(const char* call, gaspi_timeout_t timeout) {
  const std::lock_guard lock(lifecycle_mutex);
  if (Runtime::current != nullptr) reject(GASPI_ERR_INITED, "GASPI runs already");
  Deadline deadline(timeout);
  if (int spawned = 0; !starting.valid() && PMI_Init(&spawned) != PMI_SUCCESS)
    reject(GASPI_ERR_ENV, "this process cannot join a job");
  try {
    if (!starting.valid() && !deadline.is_endless()) {
      std::packaged_task<Runtime*()> task(
          [config = fix_config()] { return block_signals(), make_runtime(config); });
      starting = task.get_future();
      const LibraryMark mark;
      std::thread(std::move(task)).detach();
    }
    const auto is_ready = [] {
      return starting.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    };
    if (starting.valid() && !deadline.wait({"the other ranks", -1}, is_ready, nap)) return GASPI_TIMEOUT;
    Runtime::current = starting.valid() ? starting.get() : make_runtime(fix_config());
  } catch (const std::exception& error) {
    free_config();
    PMI_Finalize();
    // Few programs could tell the user more than the code, so it is said unasked.
    gnisim_say(text_of("%s: %s", call, error.what()).c_str());
    return GASPI_ERROR;
  }
  return GASPI_SUCCESS;
}

gaspi_return_t stop(Runtime& runtime, gaspi_timeout_t timeout) {
  Network& network = runtime.network;
  Deadline deadline(timeout);
  if (!network.wait({"its requests to land", -1}, deadline, [&] { return network.transport().is_idle(); }))
    return GASPI_TIMEOUT;
  Runtime::current = nullptr;
  // Programs leave a thread in gaspi_passive_receive.
  network.close();
  while (Runtime::waiters != 0) gnisim_relax();
  const LibraryMark mark;
  network.detach();
  delete &runtime;
  free_config();
  PMI_Finalize();
  return GASPI_SUCCESS;
}

gaspi_return_t kill_rank(const char* call, Network& network, gaspi_rank_t rank, Deadline& deadline) {
  constexpr int status = 255;
  network.require_rank(rank);
  if (rank == network.pe()) reject(GASPI_ERR_INV_RANK, "a rank cannot kill itself");
  if (gnisim_pe_ended(rank) == 0 && gnisim_kill(rank, status) != 0) {
    network.note_failure(rank);
    return explain(call, GASPI_ERROR, "the rank cannot be reached");
  }
  // No PE need move for it to end, so this wait is no part of a deadlock.
  const WaitScope waiting({"the end of", rank});
  return deadline.wait(
             {}, [=] { return gnisim_pe_ended(rank) != 0; }, nap)
             ? GASPI_SUCCESS
             : GASPI_TIMEOUT;
}

// The ranks on the caller's node, of which `below` come before it.
int ranks_on_node(const Network& network, int below) {
  int count = 0;
  for (int rank = 0; rank < below; ++rank)
    count += network.card(rank).nic_address == network.card(network.pe()).nic_address ? 1 : 0;
  return count;
}

// Every transfer connects on demand.
gaspi_return_t check_connection(const char* call, gaspi_rank_t rank) {
  return with_runtime(call, [=](const Runtime& runtime) { runtime.network.require_rank(rank); }, {rank});
}

}  // namespace

}  // namespace gnisim::gaspi

using namespace gnisim::gaspi;

GNISIM_GASPI(proc_init, (gaspi_timeout_t timeout)) {
  const char* call = GNISIM_CALL;
  if (const gaspi_return_t code = refusal(call); code != GASPI_SUCCESS) return code;
  return guarded(call, [&] { return start(call, timeout); });
}

GNISIM_GASPI(proc_term, (gaspi_timeout_t timeout)) {
  const std::lock_guard lock(lifecycle_mutex);
  return with_runtime(GNISIM_CALL, [&](Runtime& runtime) { return stop(runtime, timeout); });
}

GNISIM_GASPI(initialized, (gaspi_number_t * flag)) {
  return give(GNISIM_CALL, flag, Runtime::current != nullptr);
}

GNISIM_GASPI(proc_rank, (gaspi_rank_t * rank)) {
  return give_from_runtime(GNISIM_CALL, rank, [](const Runtime& runtime) { return runtime.network.pe(); });
}

GNISIM_GASPI(proc_num, (gaspi_rank_t * count)) {
  return give_from_runtime(GNISIM_CALL, count, [](const Runtime& runtime) { return runtime.network.pes(); });
}

GNISIM_GASPI(proc_local_rank, (gaspi_rank_t * rank)) {
  return give_from_runtime(GNISIM_CALL, rank, [](const Runtime& runtime) {
    return ranks_on_node(runtime.network, runtime.network.pe());
  });
}

GNISIM_GASPI(proc_local_num, (gaspi_rank_t * count)) {
  return give_from_runtime(GNISIM_CALL, count, [](const Runtime& runtime) {
    return ranks_on_node(runtime.network, runtime.network.pes());
  });
}

GNISIM_GASPI(connect, (gaspi_rank_t rank, gaspi_timeout_t /*timeout*/)) {
  return check_connection(GNISIM_CALL, rank);
}

GNISIM_GASPI(disconnect, (gaspi_rank_t rank, gaspi_timeout_t /*timeout*/)) {
  return check_connection(GNISIM_CALL, rank);
}

GNISIM_GASPI(proc_kill, (gaspi_rank_t rank, gaspi_timeout_t timeout)) {
  const char* call = GNISIM_CALL;
  return with_deadline(
      call, timeout,
      [&](Runtime& runtime, Deadline& deadline) { return kill_rank(call, runtime.network, rank, deadline); },
      {rank});
}

GNISIM_GASPI(proc_ping, (gaspi_rank_t rank, gaspi_timeout_t timeout)) {
  const char* call = GNISIM_CALL;
  const auto ping = [&](Runtime& runtime, Deadline& deadline) {
    Network& network = runtime.network;
    network.require_rank(rank);
    uint64_t word = 0;
    gni_post_descriptor_t descriptor{};
    describe_move(descriptor, Direction::get, false, GNI_DLVMODE_PERFORMANCE,
                  network.in_control(rank, &network.passive_counts(rank)), nullptr, sizeof word,
                  network.local_handle());
    const CallScope unchecked(GNISIM_CALL_INTERNAL);
    return runtime.requests.make(call, rank, descriptor, deadline, &word);
  };
  return with_deadline(call, timeout, ping, {rank});
}

GNISIM_GASPI(state_vec_get, (gaspi_state_vector_t states)) {
  return with_runtime(GNISIM_CALL, [&](Runtime& runtime) {
    Network& network = runtime.network;
    require_pointer(states, "states");
    network.transport().reap();
    // A read that fails takes its notification with it, which goes to the reader itself.
    for (int rank = 0; rank < network.pes(); ++rank)
      states[rank] = network.failures_with(rank) == 0 || rank == network.pe() ? GASPI_STATE_HEALTHY
                                                                              : GASPI_STATE_CORRUPT;
  });
}
