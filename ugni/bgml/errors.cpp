#include "errors.hpp"

#include <cstdlib>

namespace gnisim::bgml {

void end_job(const char* call, const char* format, ...) {
  va_list values;
  va_start(values, format);
  const std::string cause = text_of_list(format, values);
  va_end(values);
  gnisim_abort_for_misuse(text_of("%s: %s", call, cause.c_str()).c_str());
}

void end_job_for_failure(const char* call, const char* cause) {
  gnisim_abort(EXIT_FAILURE, text_of("%s: %s", call, cause).c_str());
}

void end_job_for_loss(const char* call, int rank) {
  if (gnisim_losses() == 0 && gnisim_pe_ended(rank) != 0) gnisim_stranded(call, rank);
  end_job_for_failure(call,
                      text_of("PE %d cannot be reached, and BGML cannot go on without it", rank).c_str());
}

}  // namespace gnisim::bgml
