#include <alps/libalpslli.h>

#include <array>
#include <cstring>
#include <mutex>
#include <utility>

#include "nic_sim/model/types.hpp"
#include "ugni/cray/job.hpp"

using gnisim::cray::Job;

namespace {

struct GniBody {
  int count;
  std::array<alpsAppGni_t, gnisim::credentials_per_job> records;
};
static_assert(offsetof(GniBody, records) == offsetof(alpsAppLLIGni_t, u));

struct Response {
  int status = ALPS_APP_LLI_ALPS_STAT_READ;
  size_t length = 0;
  size_t taken = 0;
  std::array<std::byte, sizeof(GniBody)> body{};

  template <class Body>
  void hold(const Body& value) {
    std::memcpy(body.data(), &value, sizeof value);
    length = sizeof value;
  }
};

std::mutex exchange_mutex;
// Each thread remembers whether it holds the lock, because programs unlock twice, or not at all, on their
// error paths.
thread_local bool holds_lock = false;
thread_local Response response;

GniBody credentials_of(const Job& job) {
  GniBody body{gnisim::credentials_per_job, {}};
  for (uint32_t which = 0; which < body.records.size(); ++which) {
    const auto credential = gnisim::credential_of(job.credential_set, which);
    body.records[which] = {0, job.node_of_pe[job.pe], static_cast<int>(credential.cookie), credential.ptag};
  }
  return body;
}

int answer(int code) {
  const auto job = Job::join();
  if (!job) return ALPS_APP_LLI_ALPS_STAT_FAIL;
  switch (code) {
    case ALPS_APP_LLI_ALPS_REQ_START: break;
    case ALPS_APP_LLI_ALPS_REQ_EXITING: gnisim_job_note_pmi(false); break;
    case ALPS_APP_LLI_ALPS_REQ_APID: response.hold(uint64_t{job->id}); break;
    case ALPS_APP_LLI_ALPS_REQ_GNI: response.hold(credentials_of(*job)); break;
    default: return ALPS_APP_LLI_ALPS_STAT_REQ;
  }
  return ALPS_APP_LLI_ALPS_STAT_OK;
}

}  // namespace

int alps_app_lli_lock() {
  if (!std::exchange(holds_lock, true)) exchange_mutex.lock();
  return 0;
}

int alps_app_lli_unlock() {
  if (std::exchange(holds_lock, false)) exchange_mutex.unlock();
  return 0;
}

int alps_app_lli_put_request(int code, const void* /*data*/, size_t /*length*/) {
  response = {};
  return response.status = answer(code);
}

int alps_app_lli_get_response(int* status, size_t* count) {
  if (status != nullptr) *status = response.status;
  if (count != nullptr) *count = response.length;
  return response.status;
}

int alps_app_lli_get_response_bytes(void* buffer, size_t count) {
  if (buffer == nullptr || count > response.length - response.taken) return ALPS_APP_LLI_ALPS_STAT_READ;
  std::memcpy(buffer, response.body.data() + std::exchange(response.taken, response.taken + count), count);
  return ALPS_APP_LLI_ALPS_STAT_OK;
}
