#include "reductions.hpp"

#include <algorithm>
#include <cstring>
#include <vector>

namespace gnisim::shmem {
namespace {

// Each of the first members works out a slice of at least this size, which the others then fetch.
constexpr size_t slice_bytes_min = 4096;
// A member fetches about this much of its peers' operands at once.
constexpr size_t batch_bytes = size_t{1} << 20;
constexpr size_t piece_bytes_max = size_t{64} << 10;

// Only the caller reads this part of any source, so dest may be the same.
void reduce_piece(const GroupCall& call, const Collective& collective, conduit::Combiner combine, char* dest,
                  const char* source, size_t bytes) {
  const int batch = static_cast<int>(std::min<size_t>(batch_bytes / bytes, call.members.count));
  std::vector<char> results(bytes);
  std::vector<char> operands(batch * bytes);
  collective.get(0, results.data(), source, bytes);
  for (int first = 1; first < call.members.count; first += batch) {
    const int count = std::min(batch, call.members.count - first);
    for (int index = 0; index < count; ++index)
      collective.get(first + index, &operands[index * bytes], source, bytes);
    collective.complete();
    for (int index = 0; index < count; ++index)
      combine(results.data(), &operands[index * bytes], bytes / call.element);
  }
  std::memcpy(dest, results.data(), bytes);
}

}  // namespace

int reduce(const GroupCall& call, conduit::Combiner combine, void* dest, const void* source, size_t count,
           const void* work) {
  using Argument = Collective::Argument;
  if (static_cast<ptrdiff_t>(count) < 0) end_job(call.name, "nreduce is %td", static_cast<ptrdiff_t>(count));
  const size_t bytes = bytes_of(call.name, count, call.element);
  require_buffers(call, dest, bytes, source, bytes);
  if (bytes != 0) {
    if (call.sync != nullptr) segment_of(call.name, "pWrk", work, call.element);
    if (dest != source && address_of(dest) < address_of(source) + bytes &&
        address_of(source) < address_of(dest) + bytes)
      end_job(call.name, "dest (%p) and source (%p) overlap, and are not the same", dest, source);
  }
  Collective collective(
      call, {Argument::number("nreduce", count), Argument::address("dest", bytes != 0 ? dest : nullptr),
             Argument::address("source", bytes != 0 ? source : nullptr)});
  gnisim_access(source, bytes, GNISIM_ACCESS_LOAD);
  collective.enter();

  const size_t slice =
      std::max((count + call.members.count - 1) / call.members.count * call.element, slice_bytes_min);
  const auto start_of = [&](size_t member) { return std::min(member * slice, bytes); };
  auto* results = static_cast<char*>(dest);
  const size_t own_end = start_of(collective.own_member() + 1);
  for (size_t start = start_of(collective.own_member()); start < own_end; start += piece_bytes_max)
    reduce_piece(call, collective, combine, results + start, static_cast<const char*>(source) + start,
                 std::min(own_end - start, piece_bytes_max));
  collective.meet();
  for (int member = 0; start_of(member) < bytes; ++member)
    collective.get(member, results + start_of(member), results + start_of(member),
                   start_of(member + 1) - start_of(member));
  collective.meet();
  gnisim_access(dest, bytes, GNISIM_ACCESS_STORE);
  return 0;
}

}  // namespace gnisim::shmem
