/* The hooks that take the place of a program's atomics. Each is sequentially consistent, and counts as a
 * release if it writes and as an acquire if it reads, whatever order the program has asked for. */
#include "rma_runtime.h"

typedef uint8_t word8;
typedef uint16_t word16;
typedef uint32_t word32;
typedef uint64_t word64;
__extension__ typedef unsigned __int128 word128;

#define UNUSED __attribute__((unused))
#define SWAP __sync_val_compare_and_swap

/* `result` is what the word is to hold, from `old` and `operand`. */
#define CHANGE(bits, result) \
  word##bits old = *word;    \
  for (word##bits seen = 0; (seen = SWAP(word, old, result)) != old;) old = seen

#define UPDATE(bits, name, result)                                                                           \
  word##bits __tsan_atomic##bits##_##name(volatile word##bits* word, word##bits operand, int order UNUSED) { \
    gnisim_rma_atomic_update(CALLER, word, sizeof *word);                                                    \
    CHANGE(bits, result);                                                                                    \
    return old;                                                                                              \
  }

#define COMPARE(bits, strength)                                                                          \
  int __tsan_atomic##bits##_compare_exchange_##strength(volatile word##bits* word, word##bits* expected, \
                                                        word##bits wanted, int order UNUSED,             \
                                                        int other UNUSED) {                              \
    gnisim_rma_atomic_update(CALLER, word, sizeof *word);                                                \
    const word##bits hoped = *expected;                                                                  \
    return (*expected = SWAP(word, hoped, wanted)) == hoped;                                             \
  }

#define ATOMICS(bits, load)                                                                             \
  word##bits __tsan_atomic##bits##_load(volatile word##bits* word, int order UNUSED) {                  \
    gnisim_rma_atomic_load(CALLER, word, sizeof *word);                                                 \
    return load;                                                                                        \
  }                                                                                                     \
  void __tsan_atomic##bits##_store(volatile word##bits* word, word##bits operand, int order UNUSED) {   \
    gnisim_rma_atomic_store(CALLER, word, sizeof *word);                                                \
    CHANGE(bits, operand);                                                                              \
  }                                                                                                     \
  word##bits __tsan_atomic##bits##_compare_exchange_val(volatile word##bits* word, word##bits expected, \
                                                        word##bits wanted, int order UNUSED,            \
                                                        int other UNUSED) {                             \
    gnisim_rma_atomic_update(CALLER, word, sizeof *word);                                               \
    return SWAP(word, expected, wanted);                                                                \
  }                                                                                                     \
  COMPARE(bits, strong)                                                                                 \
  COMPARE(bits, weak)                                                                                   \
  UPDATE(bits, exchange, operand)                                                                       \
  UPDATE(bits, fetch_add, old + operand)                                                                \
  UPDATE(bits, fetch_sub, old - operand)                                                                \
  UPDATE(bits, fetch_and, (old & operand))                                                              \
  UPDATE(bits, fetch_or, old | operand)                                                                 \
  UPDATE(bits, fetch_xor, old ^ operand)                                                                \
  UPDATE(bits, fetch_nand, ~(old & operand))

ATOMICS(8, __atomic_load_n(word, __ATOMIC_SEQ_CST))
ATOMICS(16, __atomic_load_n(word, __ATOMIC_SEQ_CST))
ATOMICS(32, __atomic_load_n(word, __ATOMIC_SEQ_CST))
ATOMICS(64, __atomic_load_n(word, __ATOMIC_SEQ_CST))
/* Any other way to load 16 bytes would need libatomic. */
ATOMICS(128, SWAP(word, 0, 0))

void __tsan_atomic_thread_fence(int order UNUSED) { __sync_synchronize(); }
void __tsan_atomic_signal_fence(int order UNUSED) {}
