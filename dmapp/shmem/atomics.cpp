#include "atomics.hpp"

namespace gnisim::shmem {

void post_amo(const Call& call, dmappx_form_t form, void* old, const char* parameter, const void* word,
              const dmappx_amo_t& amo, int pe) {
  post_amo_inline(call, form, old, parameter, word, amo, pe);
}

}  // namespace gnisim::shmem
