/* The C library's functions that read, write or recycle a program's memory. The linker sends the program's
 * own calls here. */
#include <malloc.h>
#include <stdio.h>
#include <sys/types.h>

#include "rma_runtime.h"

#define READS(start, bytes) gnisim_rma_access(CALLER, GNISIM_NOTE_LOAD, start, bytes)
#define WRITES(start, bytes) gnisim_rma_access(CALLER, GNISIM_NOTE_STORE, start, bytes)

size_t __real_strlen(const char* text);
size_t __real_strnlen(const char* text, size_t most);

static size_t text_bytes(const char* text, size_t most) {
  const size_t length = __real_strnlen(text, most);
  return length < most ? length + 1 : most;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and lists */
#define WRAP(Result, name, parameters, arguments, before, after) \
  Result __real_##name parameters;                               \
  Result __wrap_##name parameters {                              \
    before;                                                      \
    Result result = __real_##name arguments;                     \
    after;                                                       \
    return result;                                               \
  }
#define WRAP_VOID(name, parameters, arguments, before) \
  void __real_##name parameters;                       \
  void __wrap_##name parameters {                      \
    before;                                            \
    __real_##name arguments;                           \
  }
/* NOLINTEND(bugprone-macro-parentheses) */

#define COPY(name)                                                                 \
  WRAP(void*, name, (void* to, const void* from, size_t bytes), (to, from, bytes), \
       (READS(from, bytes), WRITES(to, bytes)), )
#define COMPARE(name, Pointer, measure)                                                  \
  WRAP(int, name, (Pointer first, Pointer second, size_t bytes), (first, second, bytes), \
       (READS(first, measure(first, bytes)), READS(second, measure(second, bytes))), )
#define ALL_BYTES(start, bytes) (bytes)
#define COPY_TEXT(name)                                       \
  WRAP(char*, name, (char* to, const char* from), (to, from), \
       (READS(from, __real_strlen(from) + 1), WRITES(to, __real_strlen(from) + 1)), )

COPY(memcpy)
COPY(memmove)
COPY(mempcpy)
WRAP(void*, memset, (void* to, int value, size_t bytes), (to, value, bytes), WRITES(to, bytes), )
WRAP_VOID(bzero, (void* to, size_t bytes), (to, bytes), WRITES(to, bytes))
WRAP_VOID(bcopy, (const void* from, void* to, size_t bytes), (from, to, bytes),
          (READS(from, bytes), WRITES(to, bytes)))
COMPARE(memcmp, const void*, ALL_BYTES)
COMPARE(bcmp, const void*, ALL_BYTES)
COMPARE(strncmp, const char*, text_bytes)
COPY_TEXT(strcpy)
COPY_TEXT(stpcpy)
WRAP(char*, strncpy, (char* to, const char* from, size_t bytes), (to, from, bytes),
     (READS(from, text_bytes(from, bytes)), WRITES(to, bytes)), )
WRAP(char*, strcat, (char* to, const char* from), (to, from),
     (READS(from, __real_strlen(from) + 1), WRITES(to + __real_strlen(to), __real_strlen(from) + 1)), )
WRAP(int, strcmp, (const char* first, const char* second), (first, second),
     (READS(first, text_bytes(first, __real_strlen(second) + 1)),
      READS(second, text_bytes(second, __real_strlen(first) + 1))), )
WRAP(size_t, strlen, (const char* text), (text), , READS(text, result + 1))
WRAP(size_t, strnlen, (const char* text, size_t most), (text, most), , READS(text, text_bytes(text, most)))

WRAP(ssize_t, read, (int file, void* to, size_t bytes), (file, to, bytes), ,
     WRITES(to, result > 0 ? result : 0))
WRAP(ssize_t, write, (int file, const void* from, size_t bytes), (file, from, bytes), READS(from, bytes), )
#define RECEIVE(name, Last)                                                                     \
  WRAP(ssize_t, name, (int file, void* to, size_t bytes, Last last), (file, to, bytes, last), , \
       WRITES(to, result > 0 ? result : 0))
#define SEND(name, Last)                                                                                \
  WRAP(ssize_t, name, (int file, const void* from, size_t bytes, Last last), (file, from, bytes, last), \
       READS(from, bytes), )
RECEIVE(pread, off_t)
RECEIVE(pread64, off_t)
RECEIVE(recv, int)
SEND(pwrite, off_t)
SEND(pwrite64, off_t)
SEND(send, int)
WRAP(size_t, fread, (void* to, size_t size, size_t count, FILE* file), (to, size, count, file), ,
     WRITES(to, (size * result)))
WRAP(size_t, fwrite, (const void* from, size_t size, size_t count, FILE* file), (from, size, count, file),
     READS(from, (size * count)), )

/* Clang calls these from version 16 on. */
void* __tsan_memcpy(void* to, const void* from, size_t bytes) __attribute__((alias("__wrap_memcpy")));
void* __tsan_memmove(void* to, const void* from, size_t bytes) __attribute__((alias("__wrap_memmove")));
void* __tsan_memset(void* to, int value, size_t bytes) __attribute__((alias("__wrap_memset")));

WRAP(void*, malloc, (size_t bytes), (bytes), , gnisim_rma_recycle(0, result, bytes))
WRAP(void*, calloc, (size_t count, size_t size), (count, size), ,
     gnisim_rma_recycle(0, result, (count * size)))
WRAP(void*, realloc, (void* block, size_t bytes), (block, bytes),
     gnisim_rma_recycle(CALLER, block, malloc_usable_size(block)), gnisim_rma_recycle(0, result, bytes))
WRAP_VOID(free, (void* block), (block), gnisim_rma_recycle(CALLER, block, malloc_usable_size(block)))
WRAP(int, munmap, (void* start, size_t bytes), (start, bytes), gnisim_rma_recycle(CALLER, start, bytes), )
