#include <atomic>
#include <cstring>
#include <numeric>

#include "ugni/cray/pmi_common.hpp"

using namespace gnisim::cray;

namespace {

// Users are counted, because DMAPP and the program may each initialise PMI.
std::atomic<int> users{0};

int gather(const char* call, bool node_only, void* in, void* out, int length) {
  if (length < 0 || (length != 0 && (in == nullptr || out == nullptr))) return PMI_ERR_INVALID_ARG;
  return with_job([&](const Job& job) {
    const auto bytes = static_cast<size_t>(length);
    return result_of(gnisim_job_gather(call, node_only, in, bytes, out,
                                       bytes * static_cast<size_t>(node_only ? job.pes_here : job.pes)));
  });
}

int give(int* result, int value) {
  return with_job([&](const Job& /*job*/) { *result = value; }, result);
}

}  // namespace

int PMI_Init(int* spawned) {
  return with_job([&](const Job& /*job*/) {
    if (spawned != nullptr) *spawned = PMI_FALSE;
    ++users;
    return result_of(gnisim_job_note_pmi(true));
  });
}

int PMI_Initialized(PMI_BOOL* initialized) {
  if (initialized == nullptr) return PMI_ERR_INVALID_ARG;
  *initialized = users > 0 ? PMI_TRUE : PMI_FALSE;
  return PMI_SUCCESS;
}

int PMI_Finalize() {
  if (users == 0) return PMI_SUCCESS;
  if (--users == 0) gnisim_job_leave_barriers();
  return result_of(gnisim_job_note_pmi(false));
}

int PMI_Abort(int exit_code, const char* message) { gnisim_job_abort(exit_code, message); }

int PMI_Get_rank(int* rank) {
  return with_job([&](const Job& job) { *rank = job.pe; }, rank);
}
int PMI_Get_size(int* size) {
  return with_job([&](const Job& job) { *size = job.pes; }, size);
}
int PMI_Get_universe_size(int* size) { return PMI_Get_size(size); }
int PMI_Get_appnum(int* appnum) {
  return with_job([&](const Job& job) { *appnum = job.own_command(); }, appnum);
}
int PMI_Get_rank_in_app(int* rank) {
  return with_job([&](const Job& job) { *rank = job.pe - job.command(job.own_command()).first; }, rank);
}

int PMI_Get_app_size(int appnum, int* size) {
  return with_job([&](const Job& job) {
    return appnum >= 0 && appnum < job.commands ? give(size, job.command_sizes[appnum]) : PMI_ERR_INVALID_ARG;
  });
}

int PMI_Get_version_info(int* major, int* minor, int* revision) {
  if (major == nullptr || minor == nullptr || revision == nullptr) return PMI_ERR_INVALID_ARG;
  // The version is that of the series of Cray's PMI that has these calls.
  *major = 5;
  *minor = 0;
  *revision = 0;
  return PMI_SUCCESS;
}

int PMI_Get_nid(int rank, int* nid) {
  return with_job([&](const Job& job) {
    return rank >= 0 && rank < job.pes ? give(nid, job.node_of_pe[rank]) : PMI_ERR_INVALID_ARG;
  });
}

int PMI_Get_nidlist_ptr(void** nids) {
  return with_job([&](const Job& job) { *nids = const_cast<int*>(job.node_of_pe); }, nids);
}
int PMI_Get_numpes_on_smp(int* count) {
  return with_job([&](const Job& job) { *count = job.pes_here; }, count);
}

int PMI_Get_pes_on_smp(int* ranks, int capacity) {
  return with_job(
      [&](const Job& job) {
        if (capacity < job.pes_here) return PMI_ERR_INVALID_LENGTH;
        std::iota(ranks, ranks + job.pes_here, job.first_pe_here);
        return PMI_SUCCESS;
      },
      ranks);
}

int PMI_Get_clique_size(int* count) { return PMI_Get_numpes_on_smp(count); }
int PMI_Get_clique_ranks(int ranks[], int capacity) { return PMI_Get_pes_on_smp(ranks, capacity); }

int PMI_Barrier() { return result_of(gnisim_job_barrier(__func__)); }

int PMI_Bcast(void* buffer, int length) {
  if (length < 0 || (length != 0 && buffer == nullptr)) return PMI_ERR_INVALID_ARG;
  const auto bytes = static_cast<size_t>(length);
  return with_job([&](const Job& job) {
    return result_of(gnisim_job_gather("PMI_Bcast", false, buffer, job.pe == 0 ? bytes : 0, buffer, bytes));
  });
}

int PMI_Allgather(void* in, void* out, int length) { return gather(__func__, false, in, out, length); }
int PMI_Allgather_on_smp(void* in, void* out, int length) { return gather(__func__, true, in, out, length); }

int PMI_Allgatherv(void* in, int length, void* out, int* lengths) {
  return with_job(
      [&](const Job& job) {
        if (length < 0 || lengths[job.pe] != length || (length != 0 && in == nullptr))
          return PMI_ERR_INVALID_ARG;
        const size_t total = std::accumulate(lengths, lengths + job.pes, size_t{0});
        return result_of(
            gnisim_job_gather("PMI_Allgatherv", false, in, static_cast<size_t>(length), out, total));
      },
      out, lengths);
}

int PMI_KVS_Get_my_name(char name[], int capacity) { return PMI2_Job_GetId(name, capacity); }
int PMI_KVS_Get_name_length_max(int* length) { return give(length, PMI2_MAX_KEYLEN); }
int PMI_KVS_Get_key_length_max(int* length) { return give(length, PMI2_MAX_KEYLEN); }
int PMI_KVS_Get_value_length_max(int* length) { return give(length, PMI2_MAX_VALLEN); }
int PMI_KVS_Put(const char name[], const char key[], const char value[]) {
  return name != nullptr ? PMI2_KVS_Put(key, value) : PMI_ERR_INVALID_ARG;
}

// There is nothing to commit, because a put has reached the daemon when it returns.
int PMI_KVS_Commit(const char name[]) { return name != nullptr ? PMI_SUCCESS : PMI_ERR_INVALID_ARG; }

int PMI_KVS_Get(const char name[], const char key[], char value[], int capacity) {
  int length = 0;
  const int result = PMI2_KVS_Get(name, PMI2_ID_NULL, key, value, capacity, &length);
  return result == PMI_SUCCESS && length < 0 ? PMI_ERR_INVALID_LENGTH : result;
}
