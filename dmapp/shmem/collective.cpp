#include "collective.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <mutex>

#include "contexts.hpp"

namespace gnisim::shmem {
namespace {

// Under --check: what the members of the group's next collective release and acquire.
uint64_t next_object_of(const Group& members) {
  static std::mutex mutex;
  static auto& counts = *new std::map<uint64_t, uint64_t>;
  const std::lock_guard lock(mutex);
  return gnisim_sync_object("shmem collective", members.name, ++counts[members.name]);
}

// The checker does not see a collective's transfers, so it could not tell of this by itself.
void check_block(const char* parameter, const void* start, size_t bytes) {
  if (!job.is_checking) return;
  const void* block = dmappx_sheap_find(start);
  const std::string buffer = std::string(parameter) + ", at " + describe_name(symmetric_name(start));
  if (block == nullptr) {
    gnisim_report("use-after-free", (buffer + ", lies in no block of the heap").c_str(), nullptr);
  } else if (dmappx_sheap_find(static_cast<const char*>(start) + bytes - 1) != block) {
    gnisim_report(
        "heap-overrun",
        (buffer + ", has a block that is too small for " + std::to_string(bytes) + " bytes").c_str(),
        nullptr);
  }
}

}  // namespace

void require_buffers(const GroupCall& call, void* dest, size_t dest_bytes, const void* source,
                     size_t source_bytes) {
  if (dest_bytes != 0 && segment_of(call.name, "dest", dest, dest_bytes) == &job.heap)
    check_block("dest", dest, dest_bytes);
  if (source_bytes != 0 && segment_to_read(call.name, source, source_bytes) == &job.heap)
    check_block("source", source, source_bytes);
}

GroupCall in_active_set(const char* name, int start, int log_stride, int size, const void* sync,
                        size_t element) {
  require_running(name);
  constexpr int log_stride_max = 30;
  if (start < 0 || log_stride < 0 || log_stride > log_stride_max || size < 1 ||
      start + (int64_t{size - 1} << log_stride) >= job.pes)
    end_job(name, "PE_start %d, logPE_stride %d and PE_size %d make no active set of the PEs 0 to %d", start,
            log_stride, size, job.pes - 1);
  Group members{start, size > 1 ? 1 << log_stride : 1, size};
  members.name = gnisim_sync_object("shmem active set", uint64_t{static_cast<uint32_t>(start)} << 32 | size,
                                    members.stride);
  if (members.own_member() < 0)
    end_job(name, "this PE is not in the active set of PE_start %d, logPE_stride %d and PE_size %d", start,
            log_stride, size);
  // In Fortran an element has only 4 bytes.
  int32_t first = 0;
  segment_of(name, "pSync", sync, sizeof first);
  std::memcpy(&first, sync, sizeof first);
  if (first != SHMEM_SYNC_VALUE)
    end_job(name, "pSync (%p) holds %d; set all its elements to SHMEM_SYNC_VALUE on all PEs first", sync,
            first);
  return {name, members, element, sync};
}

Group world() { return {0, 1, job.pes, gnisim_sync_object("shmem world", 0, 0)}; }

Collective::Collective(const GroupCall& call, std::initializer_list<Argument> arguments, bool may_repeat)
    : call_(call), own_member_(call.members.own_member()) {
  static_assert(sizeof(Message) <= DMAPPX_MESSAGE_BYTES_MAX);
  require_running(call.name);
  auto* next = std::copy(arguments.begin(), arguments.end(), arguments_.begin());
  if (call.sync != nullptr) *next = Argument::address("pSync", call.sync);
  std::transform(arguments_.begin(), arguments_.end(), own_.arguments.begin(),
                 [](const Argument& each) { return each.value; });
  plain_name(call.name).copy(own_.call.data(), own_.call.size() - 1);
  if (!job.is_checking) return;
  const std::string text = describe();
  const Group& members = call.members;
  checked_ = {text.c_str(),      members.name,  members.first,
              members.stride,    members.count, symmetric_name(call.sync),
              may_repeat ? 1 : 0};
  gnisim_collective_begin(&checked_);
  checked_.text = nullptr;
}

Collective::~Collective() {
  if (job.is_checking) gnisim_collective_end(&checked_);
}

std::string Collective::describe(size_t argument, uint64_t value) const {
  return arguments_[argument].is_address ? describe_name(value) : std::to_string(static_cast<int64_t>(value));
}

std::string Collective::describe() const {
  std::string list;
  for (size_t index = 0; index < arguments_.size() && arguments_[index].name != nullptr; ++index)
    list.append(index == 0 ? "" : ", ")
        .append(arguments_[index].name)
        .append("=")
        .append(describe(index, arguments_[index].value));
  return own_.call.data() + (list.empty() ? "" : '(' + list + ')');
}

void Collective::compare(const Message& theirs, int pe) const {
  if (theirs.call != own_.call)
    end_job(call_.name,
            "PE %d calls %s instead; all members must make the same collective calls in the same order", pe,
            std::string(theirs.call.data(), theirs.call.size()).c_str());
  for (size_t index = 0; index < arguments_.size() && arguments_[index].name != nullptr; ++index) {
    if (theirs.arguments[index] != own_.arguments[index])
      end_job(call_.name, "%s is %s here and %s on PE %d; all members must pass the same",
              arguments_[index].name, describe(index, own_.arguments[index]).c_str(),
              describe(index, theirs.arguments[index]).c_str(), pe);
  }
}

std::array<uint64_t, 2> Collective::shift(int distance, std::array<uint64_t, 2> values) {
  const Group& members = call_.members;
  const dmappx_exchange_t exchange{call_.name, "the same collective call of", members.name,
                                   members.pe_of((own_member_ + distance) % members.count),
                                   members.pe_of((own_member_ + members.count - distance) % members.count)};
  own_.values = values;
  Message theirs{};
  require_success(call_.name, dmappx_exchange(&exchange, &own_, &theirs, sizeof theirs));
  compare(theirs, exchange.from);
  return theirs.values;
}

Collective::Tally Collective::meet(uint64_t value) {
  complete();
  uint64_t sum = value;
  uint64_t max = value;
  for (int distance = 1; distance < call_.members.count; distance *= 2) {
    const auto [their_sum, their_max] = shift(distance, {sum, max});
    sum += own_member_ >= distance ? their_sum : 0;
    max = std::max(max, their_max);
  }
  return {sum - value, max};
}

Collective::Tally Collective::enter(uint64_t value, int sender) {
  if (!job.is_checking) return meet(value);
  const uint64_t object = next_object_of(call_.members);
  if (sender == everyone || sender == own_member_) gnisim_release(object, GNISIM_SYNC_COLLECTIVE);
  const Tally tally = meet(value);
  gnisim_acquire(object, 0);
  return tally;
}

dmappx_transfer_t Collective::transfer_to(int member, const void* address) const {
  return {call_.name,         job.own_stream, address, find_segment(address, 1), call_.members.pe_of(member),
          DMAPPX_NON_BLOCKING};
}

void Collective::put(int member, void* dest, const void* source, size_t bytes) const {
  const dmappx_transfer_t transfer = transfer_to(member, dest);
  if (bytes != 0) require_success(call_.name, dmappx_put(&transfer, source, bytes));
}

void Collective::put(int member, void* dest, const void* source, const dmappx_strides_t& strides) const {
  const dmappx_transfer_t transfer = transfer_to(member, dest);
  require_success(call_.name, dmappx_iput(&transfer, source, &strides));
}

void Collective::get(int member, void* dest, const void* source, size_t bytes) const {
  if (bytes == 0) return;
  const dmappx_transfer_t transfer = transfer_to(member, source);
  if (transfer.segment == nullptr || member == own_member_)
    return static_cast<void>(std::memmove(dest, source, bytes));
  require_success(call_.name, dmappx_get(&transfer, dest, bytes));
}

void Collective::complete() const {
  require_success(call_.name, dmappx_stream_wait(call_.name, job.own_stream));
}

void tell_of_call(const char* text, const Group& members) {
  const gnisim_collective_t collective{text, members.name, members.first, members.stride, members.count};
  gnisim_collective_begin(&collective);
}

// The job's own barrier lets a waiting PE sleep, and takes one step however many there are.
void sync_all(const char* call) {
  require_running(call);
  if (job.is_checking) tell_of_call("a barrier of all PEs", world());
  require_success(call, dmappx_barrier(call));
}

void sync_group(const GroupCall& call) { Collective(call, {}, true).enter(); }

}  // namespace gnisim::shmem

using namespace gnisim::shmem;

GNISIM_ROUTINE(void, shmem_sync_all, ()) { sync_all(GNISIM_CALL); }

GNISIM_ROUTINE(void, shmem_barrier_all, ()) {
  quiet({GNISIM_CALL});
  sync_all(GNISIM_CALL);
}

GNISIM_ROUTINE(void, shmem_sync, (int PE_start, int logPE_stride, int PE_size, long* pSync)) {
  sync_group(in_active_set(GNISIM_CALL, PE_start, logPE_stride, PE_size, pSync));
}

GNISIM_ROUTINE(void, shmem_barrier, (int PE_start, int logPE_stride, int PE_size, long* pSync)) {
  quiet({GNISIM_CALL});
  sync_group(in_active_set(GNISIM_CALL, PE_start, logPE_stride, PE_size, pSync));
}
