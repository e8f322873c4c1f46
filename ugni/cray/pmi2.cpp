#include <cstring>

#include "ugni/cray/pmi_common.hpp"

using namespace gnisim::cray;

namespace {

// Describes the runs of nodes with equally many ranks, as (vector,(first node,nodes,ranks on each),...).
std::string process_mapping(const Job& job) {
  const std::vector<Ranks> nodes = job.nodes();
  std::string mapping = "(vector";
  for (size_t first = 0, end = 0; first < nodes.size(); first = end) {
    while (end < nodes.size() && nodes[end].count == nodes[first].count) ++end;
    mapping += ",(" + std::to_string(first) + ',' + std::to_string(end - first) + ',' +
               std::to_string(nodes[first].count) + ')';
  }
  return mapping + ')';
}

}  // namespace

int PMI2_Init(int* spawned, int* size, int* rank, int* appnum) {
  return with_job(
      [&](const Job& job) {
        *size = job.pes;
        *rank = job.pe;
        *appnum = job.own_command();
        return PMI_Init(spawned);
      },
      size, rank, appnum);
}

int PMI2_Initialized() {
  PMI_BOOL initialized = PMI_FALSE;
  PMI_Initialized(&initialized);
  return initialized;
}

int PMI2_Finalize() { return PMI_Finalize(); }

int PMI2_Abort(int /*flag*/, const char* message) { gnisim_job_abort(EXIT_FAILURE, message); }

int PMI2_Job_GetId(char* id, int capacity) {
  return with_job([&](const Job& job) { return copy_text("kvs_" + std::to_string(job.id), id, capacity); },
                  id);
}

int PMI2_Info_GetJobAttr(const char* name, char* value, int capacity, int* found) {
  return with_job(
      [&](const Job& job) {
        *found = 1;
        if (std::strcmp(name, "universeSize") == 0)
          return copy_text(std::to_string(job.pes), value, capacity);
        if (std::strcmp(name, "PMI_process_mapping") == 0)
          return copy_text(process_mapping(job), value, capacity);
        *found = 0;
        return PMI2_SUCCESS;
      },
      name, value, found);
}

int PMI2_KVS_Put(const char* key, const char* value) {
  if (key == nullptr || value == nullptr) return PMI2_ERR_INVALID_ARG;
  if (std::strlen(key) > PMI2_MAX_KEYLEN) return PMI2_ERR_INVALID_KEY_LENGTH;
  if (std::strlen(value) > PMI2_MAX_VALLEN) return PMI2_ERR_INVALID_VAL_LENGTH;
  return result_of(gnisim_job_put_value(key, value));
}

int PMI2_KVS_Fence() { return result_of(gnisim_job_barrier(__func__)); }

int PMI2_KVS_Get(const char* /*job_id*/, int /*source*/, const char* key, char* value, int capacity,
                 int* length) {
  if (key == nullptr || value == nullptr || length == nullptr || capacity <= 0) return PMI2_ERR_INVALID_ARG;
  const auto found = static_cast<int>(gnisim_job_get_value(key, value, static_cast<size_t>(capacity)));
  if (found < 0) return PMI2_FAIL;
  *length = found < capacity ? found : -(found + 1);
  return PMI2_SUCCESS;
}
