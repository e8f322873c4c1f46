/* Makes std::random_device follow the seed of a simulated run, so that a program which seeds its generators
 * from it can be replayed. The kernel's calls for entropy stay the host's: keys and unique names come from
 * those. */
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "program_clock.h"

static uint64_t stream;
static _Atomic uint64_t draws;

/* SplitMix64. */
static uint64_t mix(uint64_t value) {
  value += UINT64_C(0x9E3779B97F4A7C15);
  value = (value ^ value >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
  value = (value ^ value >> 27) * UINT64_C(0x94D049BB133111EB);
  return value ^ value >> 31;
}

static uint64_t draw(void) { return mix(stream ^ mix(draws++)); }

static uint64_t number_in(const char* variable) {
  const char* text = getenv(variable);
  return text != NULL ? strtoull(text, NULL, 10) : 0;
}

/* A child must not repeat its parent's numbers, or those of an earlier child. */
static void count_fork(void) { ++draws; }
static void branch_off(void) { stream = ~draw(); }

/* A program may draw before its first call, so the seed and the PE come from the launcher. */
__attribute__((constructor)) static void choose_stream(void) {
  static const char* const sources[] = {"GNISIM_RUN_SEED", "GNISIM_PE", "OMPI_COMM_WORLD_RANK", "PMI_RANK"};
  for (size_t index = 0; index < sizeof sources / sizeof *sources; ++index)
    stream = mix(stream ^ number_in(sources[index]));
  pthread_atfork(count_fork, NULL, branch_off);
}

/* Outside a simulation the kernel serves, since libstdc++ may be in a module that dlopen keeps to itself. */
unsigned draw_from_device(void* device) __asm__("_ZNSt13random_device9_M_getvalEv");
unsigned draw_from_device(void* device) {
  (void)device;
  unsigned number = 0;
  if (is_modelled(CLOCK_REALTIME)) return (unsigned)draw();
  if (getentropy(&number, sizeof number) != 0) abort();
  return number;
}
