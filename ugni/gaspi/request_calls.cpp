// The routines for requests, notifications, queues, atomics and passive messages.
#include "runtime.hpp"

namespace gnisim::gaspi {
namespace {

// The arrays of a list, or one transfer's arguments as a list of one.
struct Elements {
  gaspi_number_t count = 0;
  const gaspi_segment_id_t* local_segments = nullptr;
  const gaspi_offset_t* local_offsets = nullptr;
  const gaspi_segment_id_t* remote_segments = nullptr;
  const gaspi_offset_t* remote_offsets = nullptr;
  const gaspi_size_t* sizes = nullptr;
};

struct Notification {
  gaspi_segment_id_t segment;
  gaspi_notification_id_t id;
  gaspi_notification_t value = 1;
};

enum class Form : uint8_t { single, list, notification_alone };

void require_list(const Elements& list, gaspi_number_t count_max) {
  if (list.count == 0 || list.count > count_max)
    reject(GASPI_ERR_INV_NUM, "a list has 1 to %u elements, not %u", count_max, list.count);
  if (list.local_segments == nullptr || list.local_offsets == nullptr || list.remote_segments == nullptr ||
      list.remote_offsets == nullptr || list.sizes == nullptr)
    reject(GASPI_ERR_NULLPTR, "an array of the list is NULL");
}

// All is checked before anything moves. It is inline, so that each routine compiles to just its own steps.
template <Direction Way, Form Shape>
[[gnu::always_inline]] inline gaspi_return_t post_request(const char* call, const Elements& elements,
                                                          gaspi_rank_t rank, const Notification* notification,
                                                          gaspi_queue_id_t queue_id) {
  const auto post = [&](Runtime & runtime) __attribute__((always_inline)) {
    const Segments& segments = runtime.segments;
    Queue& queue = runtime.queue(queue_id);
    runtime.network.require_rank(rank);
    if (Shape == Form::list) require_list(elements, runtime.config.rw_list_elem_max);
    const auto local_of = [&](size_t index) __attribute__((always_inline)) {
      return segments.local(elements.local_segments[index], elements.local_offsets[index],
                            elements.sizes[index]);
    };
    const auto remote_of = [&](size_t index) __attribute__((always_inline)) {
      return segments.remote(elements.remote_segments[index], rank, elements.remote_offsets[index],
                             elements.sizes[index]);
    };
    std::byte* local = nullptr;
    RemoteAddress remote{};
    uint64_t bytes = 0;
    for (size_t index = 0; index < elements.count; bytes += elements.sizes[index++]) {
      local = local_of(index);
      remote = remote_of(index);
      if (elements.sizes[index] > runtime.config.transfer_size_max) [[unlikely]]
        reject(GASPI_ERR_INV_COMMSIZE, "%lu bytes are over transfer_size_max, %lu", elements.sizes[index],
               runtime.config.transfer_size_max);
    }
    RemoteAddress word{};
    if (notification != nullptr) {
      word = segments.notification(notification->segment, Way == Direction::put ? rank : runtime.network.pe(),
                                   notification->id);
      if (notification->value == 0) [[unlikely]]
        reject(GASPI_ERR_INV_NOTIF_VAL, "a notification's value must not be 0");
    }
    if (!queue.reserve(std::max(elements.count, 1U), runtime.config.queue_size_max)) [[unlikely]]
      return explain(call, GASPI_QUEUE_FULL,
                     "the queue has no room; call gaspi_wait, or raise queue_size_max");

    Request request(call, queue, Way, rank,
                    Shape == Form::notification_alone ? sizeof(gaspi_notification_t) : bytes,
                    notification != nullptr);
    if (Shape == Form::single) request.move(local, remote, bytes);
    for (size_t index = 0; Shape == Form::list && index < elements.count; ++index)
      request.move(local_of(index), remote_of(index), elements.sizes[index]);
    if (notification != nullptr) request.notify(word, notification->value);
    if (Shape == Form::notification_alone) return GASPI_SUCCESS;
    tally(Way == Direction::put ? Counter::bytes_written : Counter::bytes_read, bytes);
    tally(Way == Direction::put ? (notification != nullptr ? Counter::write_notifies : Counter::writes)
                                : (notification != nullptr ? Counter::read_notifies : Counter::reads));
    return GASPI_SUCCESS;
  };
  return with_runtime(call, post, {rank, Shape == Form::single ? *elements.sizes : 0});
}

// Gives the index of the first that is set, or `count`.
gaspi_number_t find_notification(const gaspi_notification_t* words, gaspi_number_t count) {
  gaspi_number_t index = 0;
  while (index < count && __atomic_load_n(&words[index], __ATOMIC_ACQUIRE) == 0) ++index;
  return index;
}

gaspi_return_t apply_atomic(const char* call, gaspi_segment_id_t segment, gaspi_offset_t offset,
                            gaspi_rank_t rank, const Amo& amo, gaspi_atomic_value_t* old,
                            gaspi_timeout_t timeout) {
  const auto apply = [&](Runtime& runtime, Deadline& deadline) {
    require_pointer(old, "old");
    runtime.segments.of_rank(segment, rank, GASPI_ERR_INV_REM_OFF);
    if (offset % amo.bytes != 0)
      reject(GASPI_ERR_UNALIGN_OFF, "the offset %lu is not a multiple of 8", offset);
    const RemoteAddress word = runtime.segments.remote(segment, rank, offset, amo.bytes);
    if (word.address % amo.bytes != 0)
      reject(GASPI_ERR_UNALIGN_OFF, "rank %u has bound segment %u to memory that is not aligned to 8 bytes",
             rank, segment);
    gni_post_descriptor_t descriptor;
    describe_amo(descriptor, amo, GNI_DLVMODE_PERFORMANCE, word, nullptr, runtime.network.local_handle());
    std::optional<CallScope> terms;
    if (runtime.is_checking) terms.emplace(GNISIM_CALL_OWN_BUFFER);
    const gaspi_return_t result = runtime.requests.make(call, rank, descriptor, deadline, old);
    if (runtime.is_checking && result == GASPI_SUCCESS) gnisim_access(old, sizeof *old, GNISIM_ACCESS_STORE);
    return result;
  };
  return with_deadline(call, timeout, apply, {rank, amo.bytes});
}

std::span<std::byte> passive_buffer(const Runtime& runtime, gaspi_segment_id_t segment, gaspi_offset_t offset,
                                    gaspi_size_t size) {
  std::byte* start = runtime.segments.local(segment, offset, size);
  if (size == 0 || size > runtime.config.passive_transfer_size_max)
    reject(GASPI_ERR_INV_COMMSIZE, "a passive message has 1 to %u bytes, not %lu",
           runtime.config.passive_transfer_size_max, size);
  return {start, size};
}

}  // namespace

}  // namespace gnisim::gaspi

using namespace gnisim::gaspi;

#define GNISIM_SINGLE \
  { 1, &local_segment, &local_offset, &remote_segment, &remote_offset, &size }
#define GNISIM_LIST \
  { count, local_segments, local_offsets, remote_segments, remote_offsets, sizes }

// A request is only posted, so none of these has a use for its timeout.

GNISIM_GASPI(write, (gaspi_segment_id_t local_segment, gaspi_offset_t local_offset, gaspi_rank_t rank,
                     gaspi_segment_id_t remote_segment, gaspi_offset_t remote_offset, gaspi_size_t size,
                     gaspi_queue_id_t queue, gaspi_timeout_t /*timeout*/)) {
  return post_request<Direction::put, Form::single>(GNISIM_CALL, GNISIM_SINGLE, rank, nullptr, queue);
}

GNISIM_GASPI(read, (gaspi_segment_id_t local_segment, gaspi_offset_t local_offset, gaspi_rank_t rank,
                    gaspi_segment_id_t remote_segment, gaspi_offset_t remote_offset, gaspi_size_t size,
                    gaspi_queue_id_t queue, gaspi_timeout_t /*timeout*/)) {
  return post_request<Direction::get, Form::single>(GNISIM_CALL, GNISIM_SINGLE, rank, nullptr, queue);
}

GNISIM_GASPI(write_list,
             (gaspi_number_t count, gaspi_segment_id_t* local_segments, gaspi_offset_t* local_offsets,
              gaspi_rank_t rank, gaspi_segment_id_t* remote_segments, gaspi_offset_t* remote_offsets,
              gaspi_size_t* sizes, gaspi_queue_id_t queue, gaspi_timeout_t /*timeout*/)) {
  return post_request<Direction::put, Form::list>(GNISIM_CALL, GNISIM_LIST, rank, nullptr, queue);
}

GNISIM_GASPI(read_list,
             (gaspi_number_t count, gaspi_segment_id_t* local_segments, gaspi_offset_t* local_offsets,
              gaspi_rank_t rank, gaspi_segment_id_t* remote_segments, gaspi_offset_t* remote_offsets,
              gaspi_size_t* sizes, gaspi_queue_id_t queue, gaspi_timeout_t /*timeout*/)) {
  return post_request<Direction::get, Form::list>(GNISIM_CALL, GNISIM_LIST, rank, nullptr, queue);
}

GNISIM_GASPI(write_notify, (gaspi_segment_id_t local_segment, gaspi_offset_t local_offset, gaspi_rank_t rank,
                            gaspi_segment_id_t remote_segment, gaspi_offset_t remote_offset,
                            gaspi_size_t size, gaspi_notification_id_t id, gaspi_notification_t value,
                            gaspi_queue_id_t queue, gaspi_timeout_t /*timeout*/)) {
  const Notification notification{remote_segment, id, value};
  return post_request<Direction::put, Form::single>(GNISIM_CALL, GNISIM_SINGLE, rank, &notification, queue);
}

GNISIM_GASPI(read_notify, (gaspi_segment_id_t local_segment, gaspi_offset_t local_offset, gaspi_rank_t rank,
                           gaspi_segment_id_t remote_segment, gaspi_offset_t remote_offset, gaspi_size_t size,
                           gaspi_notification_id_t id, gaspi_queue_id_t queue, gaspi_timeout_t /*timeout*/)) {
  const Notification notification{local_segment, id};
  return post_request<Direction::get, Form::single>(GNISIM_CALL, GNISIM_SINGLE, rank, &notification, queue);
}

GNISIM_GASPI(write_list_notify,
             (gaspi_number_t count, gaspi_segment_id_t* local_segments, gaspi_offset_t* local_offsets,
              gaspi_rank_t rank, gaspi_segment_id_t* remote_segments, gaspi_offset_t* remote_offsets,
              gaspi_size_t* sizes, gaspi_segment_id_t segment, gaspi_notification_id_t id,
              gaspi_notification_t value, gaspi_queue_id_t queue, gaspi_timeout_t /*timeout*/)) {
  const Notification notification{segment, id, value};
  return post_request<Direction::put, Form::list>(GNISIM_CALL, GNISIM_LIST, rank, &notification, queue);
}

GNISIM_GASPI(read_list_notify,
             (gaspi_number_t count, gaspi_segment_id_t* local_segments, gaspi_offset_t* local_offsets,
              gaspi_rank_t rank, gaspi_segment_id_t* remote_segments, gaspi_offset_t* remote_offsets,
              gaspi_size_t* sizes, gaspi_segment_id_t segment, gaspi_notification_id_t id,
              gaspi_queue_id_t queue, gaspi_timeout_t /*timeout*/)) {
  const Notification notification{segment, id};
  return post_request<Direction::get, Form::list>(GNISIM_CALL, GNISIM_LIST, rank, &notification, queue);
}

GNISIM_GASPI(notify, (gaspi_segment_id_t segment, gaspi_rank_t rank, gaspi_notification_id_t id,
                      gaspi_notification_t value, gaspi_queue_id_t queue, gaspi_timeout_t /*timeout*/)) {
  const Notification notification{segment, id, value};
  return post_request<Direction::put, Form::notification_alone>(GNISIM_CALL, {}, rank, &notification, queue);
}

GNISIM_GASPI(notify_waitsome, (gaspi_segment_id_t segment, gaspi_notification_id_t first,
                               gaspi_number_t count, gaspi_notification_id_t* id, gaspi_timeout_t timeout)) {
  const Stopwatch stopwatch(Counter::time_in_waitsome);
  return with_deadline(GNISIM_CALL, timeout, [&](Runtime& runtime, Deadline& deadline) {
    require_pointer(id, "id");
    const gaspi_notification_t* words =
        runtime.segments.own_notifications(segment, count != 0 ? first : 0, count);
    if (count == 0) return GASPI_SUCCESS;
    gaspi_number_t index = 0;
    if (!runtime.network.spin({"a notification", -1}, deadline,
                              [&] { return (index = find_notification(words, count)) < count; }))
      return GASPI_TIMEOUT;
    if (runtime.is_checking) gnisim_access(&words[index], sizeof *words, GNISIM_ACCESS_POLL);
    *id = first + index;
    return GASPI_SUCCESS;
  });
}

GNISIM_GASPI(notify_reset,
             (gaspi_segment_id_t segment, gaspi_notification_id_t id, gaspi_notification_t* old)) {
  return with_runtime(GNISIM_CALL, [&](const Runtime& runtime) {
    gaspi_notification_t* word = runtime.segments.own_notifications(segment, id, 1);
    const gaspi_notification_t value = __atomic_exchange_n(word, 0, __ATOMIC_ACQ_REL);
    // A program may poll with this call alone.
    if (value == 0) gnisim_relax();
    if (value != 0 && runtime.is_checking) gnisim_access(word, sizeof *word, GNISIM_ACCESS_POLL);
    if (old != nullptr) *old = value;
  });
}

GNISIM_GASPI(wait, (gaspi_queue_id_t queue, gaspi_timeout_t timeout)) {
  const Stopwatch stopwatch(Counter::time_in_wait);
  tally(Counter::waits);
  return with_deadline(GNISIM_CALL, timeout, [&](Runtime& runtime, Deadline& deadline) {
    return runtime.queue(queue).wait(deadline);
  });
}

GNISIM_GASPI(queue_purge, (gaspi_queue_id_t queue, gaspi_timeout_t timeout)) {
  return with_deadline(GNISIM_CALL, timeout, [&](Runtime& runtime, Deadline& deadline) {
    return runtime.queue(queue).purge(deadline);
  });
}

GNISIM_GASPI(queue_create, (gaspi_queue_id_t * queue, gaspi_timeout_t /*timeout*/)) {
  return give_from_runtime(GNISIM_CALL, queue, [](Runtime& runtime) {
    for (gaspi_queue_id_t id = 0; id < queues_max; ++id) {
      if (runtime.queues[id].open(runtime.network, id)) return id;
    }
    reject(GASPI_ERROR, "all %u queues exist", queues_max);
  });
}

GNISIM_GASPI(queue_delete, (gaspi_queue_id_t queue)) {
  return with_runtime(GNISIM_CALL, [&](Runtime& runtime) { runtime.queue(queue).close(); });
}

GNISIM_GASPI(queue_size, (gaspi_queue_id_t queue, gaspi_number_t* count)) {
  return give_from_runtime(GNISIM_CALL, count, [=](Runtime& runtime) { return runtime.queue(queue).size(); });
}

GNISIM_GASPI(queue_num, (gaspi_number_t * count)) {
  const Runtime* runtime = Runtime::current;
  return give(GNISIM_CALL, count,
              runtime != nullptr ? std::ranges::count_if(runtime->queues, &Queue::exists)
                                 : current_config().queue_num);
}

GNISIM_GASPI(atomic_fetch_add,
             (gaspi_segment_id_t segment, gaspi_offset_t offset, gaspi_rank_t rank,
              gaspi_atomic_value_t addend, gaspi_atomic_value_t* old, gaspi_timeout_t timeout)) {
  return apply_atomic(GNISIM_CALL, segment, offset, rank, {GNI_FMA_ATOMIC_FADD, addend}, old, timeout);
}

GNISIM_GASPI(atomic_compare_swap, (gaspi_segment_id_t segment, gaspi_offset_t offset, gaspi_rank_t rank,
                                   gaspi_atomic_value_t expected, gaspi_atomic_value_t desired,
                                   gaspi_atomic_value_t* old, gaspi_timeout_t timeout)) {
  return apply_atomic(GNISIM_CALL, segment, offset, rank, {GNI_FMA_ATOMIC_CSWAP, expected, desired}, old,
                      timeout);
}

GNISIM_GASPI(passive_send, (gaspi_segment_id_t segment, gaspi_offset_t offset, gaspi_rank_t rank,
                            gaspi_size_t size, gaspi_timeout_t timeout)) {
  const char* call = GNISIM_CALL;
  const auto send = [&](Runtime& runtime, Deadline& deadline) {
    runtime.network.require_rank(rank);
    return runtime.passive.send(call, passive_buffer(runtime, segment, offset, size), rank, deadline);
  };
  return with_deadline(call, timeout, send, {rank, size});
}

GNISIM_GASPI(passive_receive, (gaspi_segment_id_t segment, gaspi_offset_t offset, gaspi_rank_t* sender,
                               gaspi_size_t size, gaspi_timeout_t timeout)) {
  const char* call = GNISIM_CALL;
  const auto receive = [&](Runtime& runtime, Deadline& deadline) {
    require_pointer(sender, "sender");
    return runtime.passive.receive(call, passive_buffer(runtime, segment, offset, size), *sender, deadline);
  };
  return with_deadline(call, timeout, receive, {-1, size});
}

GNISIM_GASPI(passive_queue_purge, (gaspi_timeout_t /*timeout*/)) {
  return with_runtime(GNISIM_CALL, [](Runtime& runtime) { runtime.passive.purge(); });
}
