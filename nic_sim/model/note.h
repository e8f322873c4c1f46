/* What a thread tells the checker beside its transfers. This is C, as the libraries that stand in for MPI's
 * calls and for the compiler's hooks make notes too. */
#pragma once

#include <stdint.h>

enum gnisim_note_kind {
  /* The subject is an address, and the amount a number of bytes. Volatile counts as atomic. */
  GNISIM_NOTE_LOAD,
  GNISIM_NOTE_STORE,
  GNISIM_NOTE_ATOMIC_LOAD,
  GNISIM_NOTE_ATOMIC_STORE,
  /* The memory goes back to its allocator, or has just become a thread's stack. */
  GNISIM_NOTE_RECYCLE,
  GNISIM_NOTE_TAKE_MESSAGE,
  GNISIM_NOTE_RELEASE_MESSAGE,

  /* The subject names an object. An acquire follows all earlier releases of it. */
  GNISIM_NOTE_RELEASE,
  GNISIM_NOTE_ACQUIRE,
  /* The subject names a channel. A receive follows one send: the oldest, but for `amount` that it passes. */
  GNISIM_NOTE_SEND,
  GNISIM_NOTE_RECEIVE,
  GNISIM_NOTE_PROBE,
  /* The subject is a completion queue, and the amount the body of a remote event. */
  GNISIM_NOTE_TAKE_EVENT,
  /* The subject is the object that the thread's creator has released. */
  GNISIM_NOTE_START_THREAD,
  GNISIM_NOTE_END_THREAD,

  /* The subject is a runtime's context. A call has its flags as the amount, and a completion its PE. */
  GNISIM_NOTE_CALL,
  GNISIM_NOTE_FENCE,
  GNISIM_NOTE_COMPLETE,
  GNISIM_NOTE_COMPLETE_LOCALLY,
  /* The subject is the work space of a collective. */
  GNISIM_NOTE_LEAVE_COLLECTIVE,

  /* From now on the process may synchronise with others in a way that is not seen. */
  GNISIM_NOTE_GO_BLIND,
  /* The process exits with status 0. */
  GNISIM_NOTE_EXIT,
  /* All PEs are at a barrier, so their releases lie in their rings. */
  GNISIM_NOTE_ALL_ARRIVED,
};

enum gnisim_note_flag {
  /* The object's name holds only within the process. */
  GNISIM_NOTE_AMONG_THREADS = 1,
  /* Of a release: it is part of a barrier or another collective. */
  GNISIM_NOTE_COLLECTIVE = 2,
  /* Of an atomic store or a recycling: peers may reach the memory. */
  GNISIM_NOTE_EXPOSED = 4,
  /* Of an atomic load: it is half of an update, whose store has been told of. */
  GNISIM_NOTE_UPDATE = 8,
  /* Of a release: nobody acquires it before a GNISIM_NOTE_ALL_ARRIVED has been read. */
  GNISIM_NOTE_READ_LATER = 16,
  /* Of an access: a runtime's call has made it, and not the program's own code. */
  GNISIM_NOTE_BY_RUNTIME = 32,
};

struct gnisim_note {
  uint16_t kind;
  uint16_t flags;
  uint32_t site;
  uint64_t subject;
  uint64_t amount;
};

/* Makes the name of an object or a channel from parts. */
static inline uint64_t gnisim_mix(uint64_t name, uint64_t part) {
  const uint64_t sum = (name ^ name >> 29) * UINT64_C(0x9E3779B97F4A7C15) + part + 1;
  return (sum ^ sum >> 32) * UINT64_C(0xD6E8FEB86659FD93);
}
