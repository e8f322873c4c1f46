#include "blocks.hpp"

namespace gnisim::shmem {
namespace {

using Argument = Collective::Argument;

char* beyond(const void* start, size_t bytes) { return static_cast<char*>(const_cast<void*>(start)) + bytes; }

Argument dest_of(const void* dest, size_t nelems) {
  return Argument::address("dest", nelems != 0 ? dest : nullptr);
}

// Each member starts with the one behind it, so that they do not all go to the same.
template <class Visit>
void for_each_member(const GroupCall& call, const Collective& collective, Visit visit) {
  for (int step = 1; step <= call.members.count; ++step)
    visit((collective.own_member() + step) % call.members.count);
}

void tell_of_elements(const void* start, size_t count, ptrdiff_t stride, size_t element,
                      gnisim_access_kind_t kind) {
  if (stride == 1) return gnisim_access(start, count * element, kind);
  for (size_t index = 0; job.is_checking && index < count; ++index)
    gnisim_access(beyond(start, index * stride * element), element, kind);
}

int gather_on_all(const GroupCall& call, Collective& collective, void* dest, const void* source,
                  size_t nelems) {
  const size_t bytes = bytes_of(call.name, nelems, call.element);
  require_buffers(call, nullptr, 0, source, bytes);
  gnisim_access(source, bytes, GNISIM_ACCESS_LOAD);
  const size_t offset = collective.enter(bytes).sum;
  require_buffers(call, dest, offset + bytes, nullptr, 0);
  for_each_member(call, collective,
                  [&](int member) { collective.put(member, beyond(dest, offset), source, bytes); });
  gnisim_access(dest, collective.meet(offset + bytes).max, GNISIM_ACCESS_STORE);
  return 0;
}

}  // namespace

int broadcast_block(const GroupCall& call, void* dest, const void* source, size_t nelems, int root) {
  if (root < 0 || root >= call.members.count)
    end_job(call.name, "PE_root is %d, but it counts within the %s, from 0 to %d", root,
            call.sync != nullptr ? "active set" : "team", call.members.count - 1);
  const size_t bytes = bytes_of(call.name, nelems, call.element);
  require_buffers(call, dest, bytes, source, bytes);
  Collective collective(
      call, {Argument::number("nelems", nelems), Argument::number("PE_root", root), dest_of(dest, nelems)});
  const bool is_root = collective.own_member() == root;
  // Only the form for teams writes the root's dest.
  const bool writes_root = call.sync == nullptr && dest != source;
  if (is_root) gnisim_access(source, bytes, GNISIM_ACCESS_LOAD);
  collective.enter(0, root);
  if (is_root) {
    for_each_member(call, collective, [&](int member) {
      if (member != root || writes_root) collective.put(member, dest, source, bytes);
    });
  }
  collective.meet();
  if (!is_root || writes_root) gnisim_access(dest, bytes, GNISIM_ACCESS_STORE);
  return 0;
}

int collect_blocks(const GroupCall& call, void* dest, const void* source, size_t nelems) {
  Collective collective(call, {Argument::address("dest", dest)});
  return gather_on_all(call, collective, dest, source, nelems);
}

int collect_equal_blocks(const GroupCall& call, void* dest, const void* source, size_t nelems) {
  Collective collective(call, {Argument::number("nelems", nelems), dest_of(dest, nelems)});
  return gather_on_all(call, collective, dest, source, nelems);
}

int exchange_blocks(const GroupCall& call, void* dest, const void* source, size_t nelems) {
  return exchange_strided(call, dest, source, 1, 1, nelems);
}

int exchange_strided(const GroupCall& call, void* dest, const void* source, ptrdiff_t dst, ptrdiff_t sst,
                     size_t nelems) {
  const size_t all = bytes_of(call.name, nelems, call.members.count);
  require_buffers(call, dest, span_of(call.name, "dst", all, dst, call.element), source,
                  span_of(call.name, "sst", all, sst, call.element));
  if (dest == source && nelems != 0 && call.members.count > 1)
    end_job(call.name, "dest and source are the same (%p), and an all-to-all cannot work in place", dest);
  Collective collective(call, {Argument::number("nelems", nelems), dest_of(dest, nelems),
                               Argument::number("dst", dst), Argument::number("sst", sst)});
  tell_of_elements(source, all, sst, call.element, GNISIM_ACCESS_LOAD);
  collective.enter();
  const size_t block = nelems * call.element;
  for_each_member(call, collective, [&](int member) {
    collective.put(member, beyond(dest, collective.own_member() * block * dst),
                   beyond(source, member * block * sst), dmappx_strides_t{nelems, call.element, sst, dst});
  });
  collective.meet();
  tell_of_elements(dest, all, dst, call.element, GNISIM_ACCESS_STORE);
  return 0;
}

void exchange_varying(const GroupCall& call, const VaryingBlocks& dest, const VaryingBlocks& source) {
  for (const void* array :
       std::initializer_list<const void*>{dest.offsets, dest.sizes, source.offsets, source.sizes})
    require_pointer(call.name, "an array of offsets or sizes", array);
  const int count = call.members.count;
  Collective collective(call, {Argument::address("source", source.start)});
  for (int member = 0; member < count; ++member) {
    require_buffers(call, nullptr, 0, beyond(source.start, source.offsets[member]), source.sizes[member]);
    gnisim_access(beyond(source.start, source.offsets[member]), source.sizes[member], GNISIM_ACCESS_LOAD);
  }
  collective.enter();
  for (int distance = 0; distance < count; ++distance) {
    const int to = (collective.own_member() + distance) % count;
    const int from = (collective.own_member() + count - distance) % count;
    const std::array<uint64_t, 2> offered = {source.offsets[to], source.sizes[to]};
    const auto [offset, bytes] = distance == 0 ? offered : collective.shift(distance, offered);
    char* place = beyond(dest.start, dest.offsets[from]);
    require_buffers(call, place, bytes, nullptr, 0);
    collective.get(from, place, beyond(source.start, offset), bytes);
    dest.sizes[from] = bytes;
    gnisim_access(place, bytes, GNISIM_ACCESS_STORE);
  }
  collective.meet();
}

}  // namespace gnisim::shmem
