#pragma once

#include <pmi_cray.h>

#include <new>
#include <string>

#include "ugni/cray/job.hpp"

namespace gnisim::cray {

// Runs `body` with the job, once no pointer is null. Both interfaces number their errors alike.
template <class Body, class... Pointers>
int with_job(Body body, const Pointers*... required) {
  if ((!required || ...)) return PMI_ERR_INVALID_ARG;
  const auto job = Job::join();
  if (!job) return PMI_FAIL;
  try {
    if constexpr (std::is_void_v<decltype(body(*job))>) {
      body(*job);
      return PMI_SUCCESS;
    } else {
      return body(*job);
    }
  } catch (const std::bad_alloc&) {
    return PMI_ERR_NOMEM;
  }
}

inline int result_of(bool worked) { return worked ? PMI_SUCCESS : PMI_FAIL; }

inline int copy_text(const std::string& text, char* buffer, int capacity) {
  if (capacity < 0 || text.size() >= static_cast<size_t>(capacity)) return PMI_ERR_INVALID_LENGTH;
  buffer[text.copy(buffer, text.size())] = '\0';
  return PMI_SUCCESS;
}

}  // namespace gnisim::cray
