// Puts and gets. A blocking put only frees its source, so under a rule or chaos it lands after it has
// returned.
#pragma once

#include "contexts.hpp"

namespace gnisim::shmem {

void put_blocking(const Call& call, void* dest, const void* source, size_t nelems, int pe);
void put_nbi(const Call& call, void* dest, const void* source, size_t nelems, int pe);
void get_blocking(const Call& call, void* dest, const void* source, size_t nelems, int pe);
void get_nbi(const Call& call, void* dest, const void* source, size_t nelems, int pe);

void put_strided(const Call& call, void* dest, const void* source, ptrdiff_t dst, ptrdiff_t sst,
                 size_t nelems, int pe);
void get_strided(const Call& call, void* dest, const void* source, ptrdiff_t dst, ptrdiff_t sst,
                 size_t nelems, int pe);

struct Signal {
  uint64_t* address;
  uint64_t value;
  int op = SHMEM_SIGNAL_SET;
};

void put_signal(const Call& call, void* dest, const void* source, size_t nelems, const Signal& signal,
                int pe);
void put_signal_nbi(const Call& call, void* dest, const void* source, size_t nelems, const Signal& signal,
                    int pe);

template <class T>
void put_element(const Call& call, T* dest, T value, int pe) {
  put_blocking(call, dest, &value, 1, pe);
}

template <class T>
T get_element(const Call& call, const T* source, int pe) {
  T value{};
  get_blocking(call, &value, source, 1, pe);
  return value;
}

}  // namespace gnisim::shmem
