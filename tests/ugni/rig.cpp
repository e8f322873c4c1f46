#include "tests/ugni/rig.hpp"

#include <sys/mman.h>

namespace test {

uint32_t listed(const char* variable, int which) {
  const char* text = getenv(variable);
  CHECK(text != nullptr);
  return static_cast<uint32_t>(std::stoul(which == 0 ? text : std::strchr(text, ':') + 1));
}

Domain::Domain(uint32_t instance, uint32_t modes, int credential) {
  OK(GNI_CdmCreate(instance, listed("PMI_GNI_PTAG", credential), listed("PMI_GNI_COOKIE", credential), modes,
                   &cdm));
  OK(GNI_CdmAttach(cdm, 0, &node, &nic));
}

gni_cq_handle_t Domain::queue(uint32_t entries, uint32_t mode) const {
  gni_cq_handle_t made = nullptr;
  OK(GNI_CqCreate(nic, entries, 0, mode, nullptr, nullptr, &made));
  return made;
}

gni_ep_handle_t Domain::endpoint(gni_cq_handle_t source, uint32_t to_node, uint32_t instance) const {
  gni_ep_handle_t made = nullptr;
  OK(GNI_EpCreate(nic, source, &made));
  OK(GNI_EpBind(made, to_node, instance));
  return made;
}

Region Domain::region(void* start, uint64_t length, gni_cq_handle_t events, uint32_t flags) const {
  Region made{address(start)};
  OK(GNI_MemRegister(nic, made.start, length, events, flags, ~0U, &made.handle));
  return made;
}

Rig::Rig(uint32_t modes, uint32_t entries, bool mappable)
    : Domain(rank(), modes), source(queue(entries)), arrivals(queue(entries)) {
  void* pages = map_pages(words * 8);
  if (mappable) OK(gnisim_mem_map(nullptr, words * 8, &pages));
  memory = static_cast<uint64_t*>(pages);
  own = region(memory, words * 8, arrivals);
  peer = gather(own)[next_rank()];
  peer_node = gather(node)[next_rank()];
  ep = endpoint(source, peer_node, next_rank());
}

gni_post_descriptor_t Rig::post(gni_post_type_t type, size_t local_word, size_t remote_word,
                                uint64_t length) const {
  gni_post_descriptor_t descriptor;
  std::memset(&descriptor, 0xA5, sizeof descriptor);
  descriptor.type = type;
  descriptor.cq_mode = GNI_CQMODE_GLOBAL_EVENT;
  descriptor.dlvr_mode = GNI_DLVMODE_PERFORMANCE;
  descriptor.local_addr = address(memory + local_word);
  if (type != GNI_POST_FMA_PUT && type != GNI_POST_FMA_PUT_W_SYNCFLAG) descriptor.local_mem_hndl = own.handle;
  descriptor.remote_addr = peer.start + remote_word * 8;
  descriptor.remote_mem_hndl = peer.handle;
  descriptor.length = length;
  if (type == GNI_POST_RDMA_PUT || type == GNI_POST_RDMA_GET) {
    descriptor.rdma_mode = 0;
    descriptor.src_cq_hndl = nullptr;
  }
  return descriptor;
}

gni_return_t Rig::start(gni_post_descriptor_t& descriptor) const {
  if (descriptor.type == GNI_POST_CQWRITE) return GNI_PostCqWrite(ep, &descriptor);
  return (descriptor.type == GNI_POST_RDMA_PUT || descriptor.type == GNI_POST_RDMA_GET
              ? GNI_PostRdma
              : GNI_PostFma)(ep, &descriptor);
}

gni_cq_entry_t Rig::finish(gni_post_descriptor_t& descriptor) const {
  gni_cq_entry_t entry = 0;
  const gni_return_t result = GNI_CqWaitEvent(source, ~0ULL, &entry);
  CHECK_EQ(result, GNI_CQ_STATUS_OK(entry) ? GNI_RC_SUCCESS : GNI_RC_TRANSACTION_ERROR);
  gni_post_descriptor_t* completed = nullptr;
  CHECK_EQ(GNI_GetCompleted(source, entry, &completed), result);
  CHECK(completed == &descriptor);
  return entry;
}

gni_cq_entry_t Rig::run(gni_post_descriptor_t descriptor) const {
  OK(start(descriptor));
  const gni_cq_entry_t entry = finish(descriptor);
  OK(GNI_CQ_GET_STATUS(entry));
  return entry;
}

std::string Rig::status_of(const gni_post_descriptor_t& descriptor) const {
  gni_post_descriptor_t copy = descriptor;
  OK(start(copy));
  const std::string text = text_of(finish(copy));
  const std::string rest = text.substr(text.find(':') + 1);
  return rest.substr(0, rest.find(':'));
}

gni_cq_entry_t wait_event(gni_cq_handle_t queue, gni_return_t expected) {
  gni_cq_entry_t entry = 0;
  CHECK_EQ(GNI_CqWaitEvent(queue, ~0ULL, &entry), expected);
  return entry;
}

bool is_empty(gni_cq_handle_t queue) { return GNI_CqTestEvent(queue) == GNI_RC_NOT_DONE; }

std::string text_of(gni_cq_entry_t entry) {
  std::array<char, 100> text{};
  OK(GNI_CqErrorStr(entry, text.data(), text.size()));
  return text.data();
}

gni_post_descriptor_t aimed(const Rig& rig, gni_post_type_t type, const Region& region, uint64_t length) {
  auto descriptor = rig.post(type, 0, 0, length);
  descriptor.remote_addr = region.start;
  descriptor.remote_mem_hndl = region.handle;
  return descriptor;
}

void* map_pages(size_t bytes, int flags) {
  void* pages =
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, (flags != 0 ? flags : MAP_PRIVATE) | MAP_ANONYMOUS, -1, 0);
  CHECK(pages != MAP_FAILED);
  return pages;
}

}  // namespace test
