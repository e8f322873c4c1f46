/* A lock-free queue of messages with many producers and one consumer, which sleeps while it is empty. The
 * messages lie in a small pool of blocks, whose free list is a Treiber stack. All of that is on PE 0.
 *
 * Bug 1: the free list's head has no tag, so it is open to ABA.
 * Bug 2: a producer reads the tail and then writes it, where it should add to it.
 * Bug 3: a message is published before its words have arrived.
 * Bug 4: the consumer does not look again after it has said that it sleeps, and so loses a wake-up. */
#include "planted.h"

enum { BLOCKS = 6, SLOTS = 8, WORDS = 4, MESSAGES = 12, BATCH = 2, HOME = 0, NO_BLOCK = 0, TAG = 256 };

struct message {
  int64_t producer;
  int64_t number;
  int64_t words[WORDS];
};

struct block {
  int64_t next;
  /* How many PEs think that it is theirs. */
  int64_t owners;
  struct message message;
};

struct queue {
  /* A block's number from 1, and above it a tag that each change raises. */
  int64_t free_head;
  int64_t tail;
  int64_t is_asleep;
  int64_t wake_ups;
  /* A ring of blocks' numbers. There are more slots than blocks, so it is never full. */
  int64_t slots[SLOTS];
  struct block blocks[BLOCKS + 1];
};

static struct queue* queue;

/* ---- The pool ---- */

static int64_t head_after(int64_t head, int64_t block) {
  return (BUG == 1 ? 0 : head / TAG + 1) * TAG + block;
}

static int64_t take_block(void) {
  for (;;) {
    const int64_t head = load(&queue->free_head, HOME);
    const int64_t block = head % TAG;
    if (block == NO_BLOCK) continue;
    const int64_t next = load(&queue->blocks[block].next, HOME);
    if (!swap_if(&queue->free_head, HOME, head, head_after(head, next))) continue;
    const int64_t other_owners = fetch_add(&queue->blocks[block].owners, HOME, 1);
    assert(other_owners == 0);
    return block;
  }
}

static void give_block(int64_t block) {
  fetch_add(&queue->blocks[block].owners, HOME, -1);
  for (;;) {
    const int64_t head = load(&queue->free_head, HOME);
    store(&queue->blocks[block].next, HOME, head % TAG);
    if (swap_if(&queue->free_head, HOME, head, head_after(head, block))) return;
  }
}

static void fill_pool(void) {
  for (int64_t block = 1; block <= BLOCKS; ++block)
    queue->blocks[block].next = block < BLOCKS ? block + 1 : NO_BLOCK;
  queue->free_head = 1;
}

/* ---- Producers ---- */

static int64_t word_of(int64_t producer, int64_t number, int index) {
  return producer * 1000003 + number * 101 + index;
}

static int64_t claim_slot(void) {
  if (BUG != 2) return fetch_add(&queue->tail, HOME, 1);
  const int64_t tail = load(&queue->tail, HOME);
  store(&queue->tail, HOME, tail + 1);
  return tail;
}

static void wake_consumer(void) {
  if (swap_if(&queue->is_asleep, HOME, 1, 0)) fetch_add(&queue->wake_ups, HOME, 1);
}

static void send_message(int64_t block, int64_t number) {
  struct message message = {job.pe, number, {0}};
  for (int index = 0; index < WORDS; ++index) message.words[index] = word_of(job.pe, number, index);
  check(dmapp_put_nbi(&queue->blocks[block].message, heap, HOME, &message, sizeof message / 8, DMAPP_QW));
  const int64_t ticket = claim_slot();
  if (BUG != 3) check(dmapp_gsync_wait());
  store(&queue->slots[ticket % SLOTS], HOME, block);
  wake_consumer();
  check(dmapp_gsync_wait());
}

static void produce(void) {
  for (int64_t number = 0; number < MESSAGES; number += BATCH) {
    /* Three producers can each hold one block of a batch and still find a second. */
    int64_t blocks[BATCH];
    for (int index = 0; index < BATCH; ++index) blocks[index] = take_block();
    for (int index = 0; index < BATCH; ++index) send_message(blocks[index], number + index);
  }
}

/* ---- The consumer ---- */

static int64_t await_block(int64_t* slot) {
  static int64_t wake_ups;
  for (;;) {
    int64_t block = load(slot, HOME);
    if (block != NO_BLOCK) return block;
    store(&queue->is_asleep, HOME, 1);
    if (BUG != 4) block = load(slot, HOME);
    /* If the flag is gone, a producer has taken it, and its wake-up is on the way. */
    if (block != NO_BLOCK && swap_if(&queue->is_asleep, HOME, 1, 0)) return block;
    await_at_least(&queue->wake_ups, ++wake_ups);
  }
}

static void check_message(const struct message* message, int64_t* numbers) {
  assert(message->producer > 0 && message->producer < job.npes);
  assert(message->number == numbers[message->producer]);
  ++numbers[message->producer];
  for (int index = 0; index < WORDS; ++index)
    assert(message->words[index] == word_of(message->producer, message->number, index));
}

static void consume(void) {
  int64_t* numbers = calloc((size_t)job.npes, sizeof *numbers);
  const int64_t all = (int64_t)(job.npes - 1) * MESSAGES;
  for (int64_t head = 0; head < all; ++head) {
    int64_t* slot = &queue->slots[head % SLOTS];
    const int64_t block = await_block(slot);
    store(slot, HOME, NO_BLOCK);
    struct message message;
    check(dmapp_get(&message, &queue->blocks[block].message, heap, HOME, sizeof message / 8, DMAPP_QW));
    check_message(&message, numbers);
    give_block(block);
  }
  printf("%ld messages from %d producers\n", (long)all, job.npes - 1);
  free(numbers);
}

int main(void) {
  start();
  if (job.npes < 2 || (job.npes - 1) * (BATCH - 1) >= BLOCKS) {
    fprintf(stderr, "queue needs 2 to %d PEs\n", BLOCKS);
    return 2;
  }
  queue = allocate(sizeof *queue);
  if (job.pe == HOME) fill_pool();
  PMI_Barrier();
  if (job.pe == HOME) {
    consume();
  } else {
    produce();
  }
  PMI_Barrier();
  return dmapp_finalize();
}
