// Hangs, in the way that its argument names. With -DWITH_MPI it can hang in MPI too.
#include <dmapp.h>
#include <gni_pub.h>
#include <pmi.h>
#include <unistd.h>

#include <csignal>
#include <cstdint>
#include <string>
#include <thread>

#ifdef WITH_MPI
#include <mpi.h>
#endif

namespace solver {

dmapp_jobinfo_t job;
int64_t guard = 1;
volatile int64_t never;

[[gnu::noinline]] void spin_on_flag() {
  while (never == 0) continue;  // spin
}

[[gnu::noinline]] void take_lock() {
  for (int64_t old = 1; old != 0;) dmapp_acswap_qw(&old, &guard, &job.data_seg, 0, 0, 1);
}

void lock_twice() {
  static dmapp_lock_desc_t lock;
  dmapp_lock_handle_t handle = nullptr;
  for (int count = 0; count < 2; ++count) dmapp_lock_acquire(&lock, &job.data_seg, 0, 0, &handle);
}

void join_set() {
  dmapp_c_pset_desc_t all{nullptr, 0, DMAPP_C_PSET_DELIMITER_STRIDED, {}};
  all.u.stride_type = {static_cast<uint32_t>(job.npes), 0, 1};
  dmapp_c_pset_handle_t set = nullptr;
  dmapp_c_pset_create(&all, 1, 0, nullptr, &set);
  PMI_Barrier();
  dmapp_c_pset_export(set);
  if (job.pe == 2) return;
  dmapp_c_barrier_join(set);
  dmapp_c_pset_wait(set);  // set
}

void wait_for_event() {
  gni_cdm_handle_t domain = nullptr;
  gni_nic_handle_t nic = nullptr;
  gni_cq_handle_t queue = nullptr;
  uint32_t address = 0;
  gni_cq_entry_t event = 0;
  GNI_CdmCreate(getpid(), std::stoi(getenv("PMI_GNI_PTAG")), std::stoul(getenv("PMI_GNI_COOKIE")), 0,
                &domain);
  GNI_CdmAttach(domain, 0, &address, &nic);
  GNI_CqCreate(nic, 1, 0, GNI_CQ_BLOCKING, nullptr, nullptr, &queue);
  GNI_CqWaitEvent(queue, UINT64_MAX, &event);
}

}  // namespace solver

int main(int count, char** arguments) {
  using namespace solver;
  const std::string way = count > 1 ? arguments[1] : "";
#ifdef WITH_MPI
  MPI_Init(&count, &arguments);
#endif
  if (way == "early") spin_on_flag();
  dmapp_init(nullptr, nullptr);
  dmapp_get_jobinfo(&job);
  if (way == "spin" && job.pe == 1) spin_on_flag();
  if (way == "thread" && job.pe == 1) std::thread(spin_on_flag).join();
  if (way == "lock" && job.pe != 0) take_lock();
  if (way == "twice" && job.pe == 1) lock_twice();
  if (way == "set") join_set();
  if (way == "put") dmapp_put(&guard, &job.data_seg, 0, &guard, 1, DMAPP_QW);
  if (way == "slow" && job.pe == 1) sleep(3);
  if (way == "forsaken") {
    if (job.pe == 1) wait_for_event();
    return 0;
  }
  if (way == "alarm") {
    std::signal(SIGALRM, [](int) { _exit(0); });
    alarm(3);
    join_set();
  }
#ifdef WITH_MPI
  if (job.pe == 0) spin_on_flag();
  MPI_Barrier(MPI_COMM_WORLD);  // mpi
#endif
  PMI_Barrier();  // barrier
  return dmapp_finalize();
}
