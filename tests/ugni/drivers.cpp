// The posting thread and the daemon must give a program the same results.
//
// A seed makes a scenario: queues of several sizes and roles, regions of mapped and private memory, and
// random posts, some of them faulty. Each PE plays it three times on fresh domains: as it is, under a rule
// that sends every post through the daemon, and with that rule coming and going. All that the PE can see goes
// into a log, and the logs must be equal. Each post has ended before the next begins, so that only one order
// is legal.
#include <fcntl.h>

#include <algorithm>
#include <deque>
#include <optional>
#include <random>
#include <utility>

#include "tests/ugni/rig.hpp"

using namespace test;

namespace {

using Log = std::vector<std::string>;
enum class Driver { poster, daemon, either };

constexpr uint64_t region_bytes = 16384;
constexpr uint16_t message_credits = 6;
constexpr uint32_t message_bytes_max = 64;

// Sends all of this PE's posts through the daemon for as long as it lives. The rule's turn never comes, since
// posts that it held could pass each other, as their delivery modes allow.
struct DaemonRule {
  DaemonRule()
      : id(gnisim_fault_add(("delay 0 nth=1000000 expect=0 from=" + std::to_string(rank())).c_str())) {
    CHECK(id > 0);
  }
  DaemonRule(const DaemonRule&) = delete;
  ~DaemonRule() { OK(gnisim_fault_remove(id)); }

  int id;
};

// Waits for all earlier posts without taking their entries. The daemon drives every fenced post, and takes a
// process's posts in order.
class Flusher {
 public:
  explicit Flusher(const Domain& domain)
      : queue_(domain.queue()), endpoint_(domain.endpoint(queue_, domain.node, 0)) {
    static std::array<uint64_t, 2> words{};
    const Region region = domain.region(words.data(), sizeof words);
    get_.type = GNI_POST_RDMA_GET;
    get_.cq_mode = GNI_CQMODE_GLOBAL_EVENT;
    get_.rdma_mode = GNI_RDMAMODE_FENCE;
    get_.local_addr = region.start;
    get_.remote_addr = region.start + 8;
    get_.local_mem_hndl = get_.remote_mem_hndl = region.handle;
    get_.length = 8;
  }

  void flush() {
    gni_post_descriptor_t* completed = nullptr;
    OK(GNI_PostRdma(endpoint_, &get_));
    OK(GNI_GetCompleted(queue_, wait_event(queue_), &completed));
  }

  // Only the posting thread can complete a post within its call.
  bool can_poster_drive() const {
    gni_post_descriptor_t get = get_;
    get.type = GNI_POST_FMA_GET;
    get.cq_mode = GNISIM_CQMODE_NOW;
    return GNI_PostFma(endpoint_, &get) == GNI_RC_SUCCESS;
  }

 private:
  gni_cq_handle_t queue_;
  gni_ep_handle_t endpoint_;
  gni_post_descriptor_t get_{};
};

// Zeroed memory that peers map, or that they reach by system calls. It lasts as long as the process.
uint8_t* allocate(bool mapped) {
  void* pages = nullptr;
  if (mapped) OK(gnisim_mem_map(nullptr, region_bytes, &pages));
  return static_cast<uint8_t*>(mapped ? pages : map_pages(region_bytes));
}

class Scenario {
 public:
  Scenario(uint32_t seed, Driver driver)
      : random_(2 * seed + rank()),
        driver_(driver),
        domain_(rank(), GNI_CDM_MODE_ERR_NO_KILL | (seed % 4 != 0 ? GNI_CDM_MODE_DUAL_EVENTS : 0)),
        flusher_(domain_) {
    create_queues();
    register_memory();
    connect();
  }

  Log play() {
    for (int turn = 0; turn < 4; ++turn) {
      if (turn % 2 == rank()) take_turn();
      barrier();
    }
    for (gni_cq_handle_t queue : queues_) {
      while (take_entry(queue, 0)) {
      }
    }
    note_messages();
    for (const uint8_t* bytes : memory_) note("memory", {digest(bytes, region_bytes)});
    for (const auto& post : posts_) note("descriptor", {post.status, post.cq_mode_complete});
    OK(GNI_CdmDestroy(domain_.cdm));
    return log_;
  }

 private:
  // What a PE offers as the target of posts. The last two regions are read-only and deregistered.
  struct Target {
    uint32_t node;
    std::array<Region, 5> regions;
    gni_smsg_attr_t mailbox;
  };

  uint64_t below(uint64_t limit) { return random_() % limit; }
  bool one_in(uint64_t count) { return below(count) == 0; }
  template <class Item>
  Item one_of(std::initializer_list<Item> items) {
    return items.begin()[below(items.size())];
  }
  gni_cq_handle_t any_queue() { return queues_[below(queues_.size())]; }
  uint64_t index_of(gni_cq_handle_t queue) const {
    return std::find(queues_.begin(), queues_.end(), queue) - queues_.begin();
  }

  static uint64_t digest(const void* bytes, size_t count) {
    return std::hash<std::string_view>()({static_cast<const char*>(bytes), count});
  }

  void note(std::string what, std::initializer_list<uint64_t> values) {
    std::ostringstream text;
    for (const uint64_t value : values) text << ' ' << std::hex << std::showbase << value;
    log_.push_back(what.append(text.str()));
  }

  void create_queues() {
    int fd = -1;
    OK(GNI_CompChanCreate(domain_.nic, &channel_));
    OK(GNI_CompChanFd(channel_, &fd));
    OK(fcntl(fd, F_SETFL, O_NONBLOCK));
    for (gni_cq_handle_t& queue : queues_) {
      const uint32_t mode = one_in(12) ? GNI_CQ_UNMANAGED : one_in(4) ? GNI_CQ_NOBLOCK : GNI_CQ_BLOCKING;
      queue = domain_.queue(one_of({1, 3, 4, 8, 16, 64}), mode);
      if (one_in(2)) OK(GNI_CqAttachCompChan(queue, channel_));
    }
  }

  // The last queue takes only source events.
  gni_cq_handle_t destination_queue() { return one_in(8) ? nullptr : queues_[below(queues_.size() - 1)]; }

  void register_memory() {
    for (size_t index = 0; index < memory_.size(); ++index) {
      memory_[index] = allocate(index % 2 == 0);
      for (size_t byte = 0; byte < region_bytes; byte += 3) memory_[index][byte] = below(256);
    }
    for (size_t index = 0; index < locals_.size(); ++index)
      locals_[index] = domain_.region(memory_[2 + index], region_bytes);
    auto* mailbox = allocate(one_in(2));
    const Region messages = domain_.region(mailbox, region_bytes, destination_queue());
    Target own{
        domain_.node,
        {},
        {GNI_SMSG_TYPE_MBOX, mailbox, region_bytes, messages.handle, 0, message_credits, message_bytes_max}};
    for (size_t index = 0; index < own.regions.size(); ++index)
      own.regions[index] = domain_.region(memory_[index % 2], region_bytes, destination_queue(),
                                          index == 3 ? GNI_MEM_READ_ONLY : GNI_MEM_READWRITE);
    Region stale = own.regions.back();
    OK(GNI_MemDeregister(domain_.nic, &stale.handle));
    targets_ = gather(own);
  }

  // Endpoint `index` leads to PE `index % 2`, so some posts come back to this PE's own queues.
  void connect() {
    for (uint32_t index = 0; index < endpoints_.size(); ++index) {
      endpoints_[index] = domain_.endpoint(any_queue(), targets_[index % 2].node, index % 2);
      OK(GNI_EpSetEventData(endpoints_[index], 0x100 + index, 0x200 + index));
    }
    OK(GNI_SmsgInit(endpoints_[next_rank()], &targets_[rank()].mailbox, &targets_[next_rank()].mailbox));
    barrier();
  }

  void take_turn() {
    std::optional<DaemonRule> rule;
    for (int step = 0; step < 30; ++step) {
      if (one_in(3)) look_at_queues();
      const bool tossed = one_in(2);
      if (driver_ == Driver::poster || (driver_ == Driver::either && tossed)) {
        rule.reset();
      } else if (!rule) {
        rule.emplace();
      }
      CHECK_EQ(flusher_.can_poster_drive(), !rule);
      one_in(7) ? send_message() : post();
      flusher_.flush();
    }
  }

  // Aims a descriptor or a link of a chain at a region of the PE behind the endpoint.
  template <class Link>
  void aim(Link& link, size_t endpoint) {
    const Region& remote = targets_[endpoint % 2].regions[one_in(6) ? 3 + below(2) : below(3)];
    link.remote_mem_hndl = remote.handle;
    if (one_in(40)) link.remote_mem_hndl = {};
    if constexpr (requires { link.length; }) {
      const Region& local = locals_[below(locals_.size())];
      link.length = one_of({4, 8, 8, 8, 24, 13, 1000, 8000});
      link.remote_addr = remote.start + (one_in(30) ? region_bytes - 4 : 8 * below(1000));
      link.local_addr = local.start + 8 * below(1000);
      if constexpr (requires { link.local_mem_hndl; }) link.local_mem_hndl = local.handle;
    }
    if constexpr (requires { link.cqwrite_value; }) link.cqwrite_value = below(1 << 20);
    if constexpr (requires { link.amo_cmd; }) {
      link.amo_cmd = one_of({GNI_FMA_ATOMIC_ADD, GNI_FMA_ATOMIC_FADD, GNI_FMA_ATOMIC_FAX, GNI_FMA_ATOMIC_XOR,
                             GNI_FMA_ATOMIC_CSWAP, GNI_FMA_ATOMIC2_FIADD});
      link.first_operand = random_();
      link.second_operand = random_();
    }
  }

  template <class Link>
  gni_return_t post_chain(size_t head, gni_post_descriptor_t& descriptor) {
    std::vector<Link> links(1 + below(3));
    void** last = &descriptor.next_descr;
    for (Link& link : links) {
      const size_t endpoint = below(endpoints_.size());
      aim(link, endpoint);
      if constexpr (requires { link.amo_cmd; }) link.length = 8;
      link.ep_hndl = endpoints_[endpoint];
      *std::exchange(last, &link.next_descr) = &link;
    }
    return (descriptor.type == GNI_POST_CQWRITE ? GNI_CtPostCqWrite : GNI_CtPostFma)(endpoints_[head],
                                                                                     &descriptor);
  }

  gni_return_t start(size_t endpoint, gni_post_descriptor_t& post) {
    const bool is_chain = one_in(3);
    switch (post.type) {
      case GNI_POST_RDMA_PUT:
      case GNI_POST_RDMA_GET: return GNI_PostRdma(endpoints_[endpoint], &post);
      case GNI_POST_CQWRITE:
        return is_chain ? post_chain<gni_ct_cqw_post_descriptor_t>(endpoint, post)
                        : GNI_PostCqWrite(endpoints_[endpoint], &post);
      case GNI_POST_FMA_PUT:
        if (is_chain) return post_chain<gni_ct_put_post_descriptor_t>(endpoint, post);
        break;
      case GNI_POST_FMA_GET:
        if (is_chain) return post_chain<gni_ct_get_post_descriptor_t>(endpoint, post);
        break;
      case GNI_POST_AMO:
        if (is_chain) return post_chain<gni_ct_amo_post_descriptor_t>(endpoint, post);
        break;
      default: break;
    }
    return GNI_PostFma(endpoints_[endpoint], &post);
  }

  void post() {
    const size_t endpoint = below(endpoints_.size());
    gni_post_descriptor_t& post = posts_.emplace_back();
    aim(post, endpoint);
    post.post_id = posts_.size();
    post.type = one_of({GNI_POST_FMA_PUT, GNI_POST_FMA_PUT, GNI_POST_FMA_PUT_W_SYNCFLAG, GNI_POST_FMA_GET,
                        GNI_POST_FMA_GET_W_FLAG, GNI_POST_AMO, GNI_POST_AMO_W_FLAG, GNI_POST_RDMA_PUT,
                        GNI_POST_RDMA_GET, GNI_POST_CQWRITE});
    if (post.type == GNI_POST_AMO || post.type == GNI_POST_AMO_W_FLAG) post.length = 8;
    post.cq_mode = below(8);
    post.dlvr_mode =
        one_of({GNI_DLVMODE_PERFORMANCE, GNI_DLVMODE_NO_ADAPT, GNI_DLVMODE_NO_HASH, GNI_DLVMODE_NO_RADAPT,
                GNI_DLVMODE_IN_ORDER, GNI_DLVMODE_NMIN_HASH, GNI_DLVMODE_MIN_HASH, GNI_DLVMODE_ADAPTIVE1,
                GNI_DLVMODE_ADAPTIVE2, GNI_DLVMODE_ADAPTIVE3, GNI_DLVMODE_ORDERED_TAIL});
    post.rdma_mode = one_in(6) ? GNI_RDMAMODE_FENCE : 0;
    post.src_cq_hndl = one_in(3) ? any_queue() : nullptr;
    post.sync_flag_addr = post.remote_addr + 8000;
    post.sync_flag_value = random_();
    const gni_return_t result = start(endpoint, post);
    note("post", {post.post_id, post.type, post.cq_mode, result});
  }

  void send_message() {
    const auto length = static_cast<uint32_t>(below(message_bytes_max));
    const auto id = static_cast<uint32_t>(below(1000));
    std::array<uint8_t, message_bytes_max> text{};
    text.fill(id);
    note("send", {GNI_SmsgSendWTag(endpoints_[next_rank()], &header_, 1, text.data(), length, id, length)});
  }

  // A message's tag is the length of its data.
  void note_messages() {
    void* message = nullptr;
    for (uint8_t tag = GNI_SMSG_ANY_TAG;
         GNI_SmsgGetNextWTag(endpoints_[next_rank()], &message, &tag) == GNI_RC_SUCCESS;
         tag = GNI_SMSG_ANY_TAG) {
      note("message", {tag, digest(message, 1 + tag)});
      OK(GNI_SmsgRelease(endpoints_[next_rank()]));
    }
  }

  // Takes an entry by one of three calls. Gives false if there was neither an entry nor an overrun.
  bool take_entry(gni_cq_handle_t queue, uint64_t how) {
    gni_cq_entry_t entry = 0;
    uint32_t which = 0;
    const gni_return_t result = how == 0   ? GNI_CqGetEvent(queue, &entry)
                                : how == 1 ? GNI_CqWaitEvent(queue, 0, &entry)
                                           : GNI_CqVectorWaitEvent(queues_.data(), 3, 0, &entry, &which);
    if (how == 2) queue = queues_[which];
    note("entry", {index_of(queue), result, entry});
    if (entry == 0) return false;
    gni_post_descriptor_t* post = nullptr;
    const gni_return_t completed = GNI_GetCompleted(queue, entry, &post);
    note("completed", {completed, post != nullptr ? post->post_id : 0});
    return true;
  }

  void look_at_queues() {
    gni_cq_handle_t queue = any_queue();
    note("test", {GNI_CqTestEvent(queue)});
    for (gni_cq_handle_t fired = nullptr; GNI_CompChanGetEvent(channel_, &fired) == GNI_RC_SUCCESS;)
      note("channel", {index_of(fired)});
    for (uint64_t count = below(6); count != 0; --count) take_entry(queue, below(3));
    if (one_in(2)) note("arm", {GNI_CqArmCompChan(&queue, 1)});
    if (one_in(4)) note_messages();
  }

  std::mt19937_64 random_;
  Driver driver_;
  Domain domain_;
  Flusher flusher_;
  gni_comp_chan_handle_t channel_ = nullptr;
  std::array<gni_cq_handle_t, 3> queues_{};
  std::array<gni_ep_handle_t, 4> endpoints_{};
  // Posts reach the first two buffers from afar, and have their local ends in the other two.
  std::array<uint8_t*, 4> memory_{};
  std::array<Region, 2> locals_;
  std::vector<Target> targets_;
  std::deque<gni_post_descriptor_t> posts_;
  uint8_t header_ = 0x5A;
  Log log_;
};

void compare(uint32_t seed, const Log& by_poster, const Log& by_other) {
  const auto line_of = [&](const Log& log, size_t line) {
    return "seed " + std::to_string(seed) + ", line " + std::to_string(line) + ": " + log[line];
  };
  for (size_t line = 0; line < std::min(by_poster.size(), by_other.size()); ++line)
    CHECK_EQ(line_of(by_poster, line), line_of(by_other, line));
  CHECK_EQ(by_poster.size(), by_other.size());
}

}  // namespace

JOB_TEST("random posts give the same results under either driver", .spans_hosts = false,
         .compares_drivers = true) {
  const char* shift = getenv("TEST_CHAOS_SEED");
  const auto first = static_cast<uint32_t>(shift != nullptr ? std::stoul(shift) : 0);
  for (uint32_t seed = first; seed < first + 12; ++seed) {
    const Log by_poster = Scenario(seed, Driver::poster).play();
    compare(seed, by_poster, Scenario(seed, Driver::daemon).play());
    compare(seed, by_poster, Scenario(seed, Driver::either).play());
  }
}
