#include <numeric>

#include "tests/ugni/rig.hpp"

using namespace test;

JOB_TEST("each call takes its own types, lengths and alignments") {
  const Rig rig;
  const auto refusal = [&](gni_post_descriptor_t descriptor) { return rig.start(descriptor); };
  auto put = rig.post(GNI_POST_FMA_PUT);
  CHECK_EQ(GNI_PostRdma(rig.ep, &put), GNI_RC_INVALID_PARAM);
  CHECK_EQ(GNI_PostCqWrite(rig.ep, &put), GNI_RC_INVALID_PARAM);
  CHECK_EQ(refusal(rig.post(GNI_POST_FMA_GET, 0, 0, 0)), GNI_RC_INVALID_PARAM);
  CHECK_EQ(refusal(rig.post(GNI_POST_FMA_GET, 0, 0, 6)), GNI_RC_ALIGNMENT_ERROR);
  CHECK_EQ(refusal(rig.post(GNI_POST_RDMA_GET, 0, 0, 6)), GNI_RC_ALIGNMENT_ERROR);
  CHECK_EQ(refusal(rig.post(GNI_POST_FMA_PUT, 0, 0, (1 << 30) + 1)), GNI_RC_INVALID_PARAM);
  auto odd = rig.post(GNI_POST_FMA_GET);
  odd.local_addr += 1;
  on_aries() ? void(rig.run(odd)) : CHECK_EQ(refusal(odd), GNI_RC_ALIGNMENT_ERROR);
  put.remote_addr += 801;
  put.length = 3;
  rig.run(put);
}

JOB_TEST("FMA and BTE move every size both ways, to private and mappable memory") {
  constexpr size_t words = 1'300'000;
  const Rig rig;
  void* mappable = nullptr;
  OK(gnisim_mem_map(nullptr, words * 8, &mappable));
  std::vector<uint64_t> local(words);
  const Region here = rig.region(local.data(), words * 8);
  for (void* memory : {mappable, map_pages(words * 8)}) {
    const Region there = gather(rig.region(memory, words * 8))[next_rank()];
    for (const auto& [put, get] :
         {std::pair{GNI_POST_FMA_PUT, GNI_POST_RDMA_GET}, {GNI_POST_RDMA_PUT, GNI_POST_FMA_GET}}) {
      for (const size_t count : {size_t{1}, size_t{9}, size_t{9000}, words}) {
        std::iota(local.data(), local.data() + count, count + put);
        for (const gni_post_type_t type : {put, get}) {
          auto descriptor = rig.post(type, 0, 0, count * 8);
          descriptor.local_addr = here.start;
          descriptor.local_mem_hndl = here.handle;
          descriptor.remote_addr = there.start;
          descriptor.remote_mem_hndl = there.handle;
          rig.run(descriptor);
          if (type == put) std::fill_n(local.begin(), count, 0);
        }
        CHECK_EQ(std::accumulate(local.data(), local.data() + count, uint64_t{0}),
                 count * (count + put) + count * (count - 1) / 2);
      }
    }
  }
}

JOB_TEST("a post writes only its status, and its FMA source is any memory, read during the call",
         .options = "--fault 'delay 20ms op=put'") {
  const Rig rig;
  for (const size_t words : {size_t{1}, Rig::words}) {
    std::vector<uint64_t> source(words, words);
    auto put = rig.post(GNI_POST_FMA_PUT, 0, 0, words * 8);
    put.local_addr = address(source.data());
    gni_post_descriptor_t before = put;
    OK(rig.start(put));
    std::fill(source.begin(), source.end(), 0);
    rig.finish(put);
    CHECK(put.status == GNI_RC_SUCCESS);
    CHECK(put.cq_mode_complete == GNI_CQMODE_GLOBAL_EVENT);
    CHECK(put.post_id == before.post_id);
    CHECK(put.next_descr == before.next_descr);
    CHECK(put.first_operand == before.first_operand);
    CHECK(put.sync_flag_value == before.sync_flag_value);
    CHECK(put.cqwrite_value == before.cqwrite_value);
    barrier();
    CHECK_EQ(rig.memory[words - 1], words);
    barrier();
  }
}

JOB_TEST("a silent post has no source entry, and a remote event follows its data") {
  const Rig rig;
  std::fill_n(rig.memory, 1000, 6);
  auto put = rig.post(GNI_POST_FMA_PUT, 0, 1000, 8000);
  put.cq_mode = GNI_CQMODE_SILENT | GNI_CQMODE_REMOTE_EVENT;
  OK(rig.start(put));
  CHECK_EQ(GNI_CQ_GET_REM_INST_ID(wait_event(rig.arrivals)), next_rank());
  CHECK_EQ(rig.memory[1999], 6);
  barrier();
  CHECK(is_empty(rig.source));
}

JOB_TEST("dual events need their mode, come twice, and halve the slots") {
  const Rig rig(GNI_CDM_MODE_DUAL_EVENTS, 4);
  std::array posts = {rig.post(GNI_POST_RDMA_PUT), rig.post(GNI_POST_RDMA_PUT), rig.post(GNI_POST_RDMA_PUT)};
  for (auto& post : posts) post.dlvr_mode = GNI_DLVMODE_IN_ORDER;
  posts[0].cq_mode = GNI_CQMODE_DUAL_EVENTS;
  posts[1].cq_mode = GNI_CQMODE_LOCAL_EVENT | GNI_CQMODE_REMOTE_EVENT;
  OK(rig.start(posts[0]) | rig.start(posts[1]));
  CHECK_EQ(rig.start(posts[2]), GNI_RC_ERROR_RESOURCE);
  posts[0].cq_mode = GNI_CQMODE_GLOBAL_EVENT;
  rig.finish(posts[0]);
  CHECK_EQ(posts[0].cq_mode_complete, GNI_CQMODE_LOCAL_EVENT);
  rig.finish(posts[0]);
  rig.finish(posts[1]);
  CHECK(is_empty(rig.source));

  const Domain plain(50);
  posts[0].cq_mode = GNI_CQMODE_DUAL_EVENTS;
  CHECK_EQ(GNI_PostRdma(plain.endpoint(plain.queue(), rig.peer_node, 0), posts.data()), GNI_RC_INVALID_PARAM);
}

JOB_TEST("a source queue has a slot for each entry, freed by GetCompleted") {
  const Rig rig(0, 128);
  std::vector posts(129, rig.post(GNI_POST_FMA_PUT));
  for (auto& post : posts) post.dlvr_mode = GNI_DLVMODE_IN_ORDER;
  for (size_t index = 0; index < 128; ++index) OK(rig.start(posts[index]));
  const gni_cq_entry_t first = wait_event(rig.source);
  CHECK_EQ(rig.start(posts[128]), GNI_RC_ERROR_RESOURCE);
  gni_post_descriptor_t* completed = nullptr;
  OK(GNI_GetCompleted(rig.source, first, &completed));
  CHECK_EQ(GNI_GetCompleted(rig.source, first, &completed), GNI_RC_DESCRIPTOR_ERROR);
  CHECK(completed == nullptr);
  OK(rig.start(posts[128]));
  for (size_t index = 1; index < posts.size(); ++index) rig.finish(posts[index]);
}

JOB_TEST("event data has its defaults and widths, and is latched at the post",
         .options = "--fault 'delay 5ms op=get'") {
  const Rig rig;
  auto get = rig.post(GNI_POST_FMA_GET);
  get.cq_mode |= GNI_CQMODE_REMOTE_EVENT;
  CHECK_EQ(GNI_CQ_GET_INST_ID(rig.run(get)), next_rank());
  CHECK_EQ(GNI_CQ_GET_INST_ID(wait_event(rig.arrivals)), next_rank());
  OK(GNI_EpSetEventData(rig.ep, 0x1112'1314, 0x8182'8384));
  OK(rig.start(get));
  OK(GNI_EpSetEventData(rig.ep, 0, 0));
  gni_cq_entry_t entry = rig.finish(get);
  CHECK_EQ(GNI_CQ_GET_INST_ID(entry), on_aries() ? 0x12'1314 : 0x1112'1314);
  CHECK_EQ(GNI_CQ_GET_TYPE(entry), GNI_CQ_EVENT_TYPE_POST);
  entry = wait_event(rig.arrivals);
  CHECK_EQ(GNI_CQ_GET_REM_INST_ID(entry), 0x8182'8384);
  CHECK_EQ(GNI_CQ_GET_INST_ID(entry), on_aries() ? 0x82'8384 : 0x8182'8384);
  GNI_CQ_SET_TID(entry, 9);
  GNI_CQ_SET_TYPE(entry, GNI_CQ_EVENT_TYPE_MSGQ);
  CHECK(GNI_CQ_GET_TID(entry) == 9);
  CHECK(GNI_CQ_GET_TYPE(entry) == GNI_CQ_EVENT_TYPE_MSGQ);
  CHECK(GNI_CQ_GET_MSG_ID(entry) == 0x8182'8384);
}

JOB_TEST("a remote event needs a queue, and an unmanaged one takes any number") {
  const Rig rig;
  auto put = rig.post(GNI_POST_FMA_PUT);
  put.cq_mode |= GNI_CQMODE_REMOTE_EVENT;
  put.remote_mem_hndl = gather(rig.region(rig.memory, 8))[next_rank()].handle;
  CHECK(rig.status_of(put) != "OKAY");
  put.remote_mem_hndl = gather(rig.region(rig.memory, 8, rig.queue(1, GNI_CQ_UNMANAGED)))[next_rank()].handle;
  for (int round = 0; round < 20; ++round) OK(GNI_CQ_REM_OVERRUN(rig.run(put)));
}

JOB_TEST("an RDMA post may name another source queue, and its physical flag is ignored") {
  Rig rig;
  gni_cq_handle_t endpoint_queue = rig.source;
  auto put = rig.post(GNI_POST_RDMA_PUT);
  put.src_cq_hndl = rig.source = rig.queue();
  put.rdma_mode = GNI_RDMAMODE_PHYS_ADDR;
  rig.run(put);
  CHECK(is_empty(endpoint_queue));
}

JOB_TEST("a CQ write always makes an entry with 48 bits, and touches no memory") {
  const Rig rig;
  auto write = rig.post(GNI_POST_CQWRITE);
  write.remote_addr = write.length = ~0ULL;
  write.cqwrite_value = 0xFFFF'1234'5678'9ABC;
  rig.run(write);
  const gni_cq_entry_t entry = wait_event(rig.arrivals);
  CHECK(GNI_CQ_GET_DATA(entry) == 0x1234'5678'9ABC);
  CHECK(GNI_CQ_GET_REM_INST_ID(entry) == 0x5678'9ABC);
  CHECK(rig.memory[0] == 0);
}

JOB_TEST("whoever sees a sync flag sees its data, even none") {
  const Rig rig;
  for (uint64_t round = 1; round <= 200; ++round) {
    const size_t words = round % 3 * 120 + round % 2;
    std::fill_n(rig.memory, words, round);
    auto put = rig.post(GNI_POST_FMA_PUT_W_SYNCFLAG, 0, 1000, words * 8);
    put.sync_flag_addr = rig.peer.start + 8000 - 8;
    put.sync_flag_value = round;
    OK(rig.start(put));
    spin_until(rig.memory[999], round);
    if (words != 0) CHECK(rig.memory[999 + words] == round);
    rig.finish(put);
    barrier();
  }
}

JOB_TEST("a flagged get holds at most 60 bytes, and its flag follows the data") {
  const Rig rig;
  rig.memory[100] = 4;
  barrier();
  rig.run(rig.post(GNI_POST_FMA_GET_W_FLAG, 0, 100));
  CHECK(rig.memory[0] == 4);
  CHECK(rig.memory[1] == 1);
  auto whole_line = rig.post(GNI_POST_FMA_GET_W_FLAG, 0, 0, 64);
  CHECK_EQ(rig.start(whole_line), GNI_RC_INVALID_PARAM);
}

JOB_TEST("a chain reaches several nodes and completes once", .pes = 3) {
  const Rig rig(GNI_CDM_MODE_FMA_SHARED);
  const int last = (rank() + 2) % 3;
  const Region far = gather(rig.own)[last];
  gni_ep_handle_t far_ep = rig.endpoint(rig.queue(), gather(rig.node)[last], last);
  rig.memory[0] = 10 + rank();
  gni_ct_put_post_descriptor_t put_link{nullptr, far_ep, 8, far.start + 16, far.handle, rig.own.start};
  gni_ct_get_post_descriptor_t get_link{nullptr,       far_ep, 8, far.start, far.handle, rig.own.start + 32,
                                        rig.own.handle};
  gni_ct_amo_post_descriptor_t amo_link{
      nullptr, far_ep, 8, far.start + 40, far.handle, 0, {}, GNI_FMA_ATOMIC_ADD, 2, 0};
  gni_ct_cqw_post_descriptor_t write_link{nullptr, far_ep, far.handle, 7};
  const auto run = [&](gni_post_descriptor_t head, void* link) {
    head.next_descr = link;
    head.amo_cmd = GNI_FMA_ATOMIC_ADD;
    head.first_operand = 1;
    head.cqwrite_value = 7;
    OK((head.type == GNI_POST_CQWRITE ? GNI_CtPostCqWrite : GNI_CtPostFma)(rig.ep, &head));
    OK(GNI_CQ_GET_STATUS(rig.finish(head)));
    CHECK(is_empty(rig.source));
    barrier();
  };
  run(rig.post(GNI_POST_FMA_PUT, 0, 1), &put_link);
  run(rig.post(GNI_POST_FMA_GET, 3, 0), &get_link);
  run(rig.post(GNI_POST_AMO, 0, 5), &amo_link);
  run(rig.post(GNI_POST_AMO, 0, 5), nullptr);
  run(rig.post(GNI_POST_CQWRITE), &write_link);
  const std::array<int, 5> expected = {10 + last, 10 + next_rank(), 10 + next_rank(), 10 + last, 4};
  CHECK(std::equal(expected.begin(), expected.end(), rig.memory + 1));
  CHECK_EQ(GNI_CQ_GET_DATA(wait_event(rig.arrivals)) + GNI_CQ_GET_DATA(wait_event(rig.arrivals)), 14);

  auto head = rig.post(GNI_POST_FMA_PUT, 0, 0, 65536);
  std::vector links(16, gni_ct_put_post_descriptor_t{nullptr, rig.ep, 65536, rig.peer.start, rig.peer.handle,
                                                     rig.own.start});
  for (size_t index = 1; index < links.size(); ++index) links[index - 1].next_descr = &links[index];
  head.next_descr = links.data();
  if (on_aries()) CHECK_EQ(GNI_CtPostFma(rig.ep, &head), GNI_RC_SIZE_ERROR);
  links[0].ep_hndl = nullptr;
  CHECK_EQ(GNI_CtPostFma(rig.ep, &head), GNI_RC_INVALID_PARAM);
  head.next_descr = nullptr;
  head.dlvr_mode = GNI_DLVMODE_ORDERED_TAIL;
  CHECK_EQ(GNI_CtPostFma(rig.ep, &head), GNI_RC_INVALID_PARAM);
}

JOB_TEST("a held post is overtaken exactly where its delivery mode allows", .pes = 1,
         .options = "--fault 'delay 10s size=16' --fault 'delay 30ms size=24'") {
  const Rig rig;
  const auto pair = [&](gni_post_type_t first_type, gni_post_type_t second_type, uint16_t mode,
                        size_t second_word, bool overtakes, uint16_t rdma_mode = 0) {
    static size_t word = 0;
    word += 10;
    // Those that are overtaken stay in flight for the rest of the test.
    auto& first = *new gni_post_descriptor_t(rig.post(first_type, 0, word, overtakes ? 16 : 24));
    auto second = rig.post(second_type, 0, word + second_word);
    first.dlvr_mode = second.dlvr_mode = mode;
    first.rdma_mode = rdma_mode;
    OK(rig.start(first) | rig.start(second));
    if (!overtakes) rig.finish(first);
    rig.finish(second);
  };
  pair(GNI_POST_FMA_PUT, GNI_POST_FMA_PUT, GNI_DLVMODE_IN_ORDER, 5, false);
  pair(GNI_POST_RDMA_PUT, GNI_POST_RDMA_GET, GNI_DLVMODE_NO_ADAPT, 5, false);
  pair(GNI_POST_FMA_PUT, GNI_POST_FMA_PUT, GNI_DLVMODE_NMIN_HASH, 1, false);
  pair(GNI_POST_RDMA_PUT, GNI_POST_RDMA_PUT, GNI_DLVMODE_PERFORMANCE, 5, false, GNI_RDMAMODE_FENCE);
  pair(GNI_POST_FMA_PUT, GNI_POST_FMA_PUT, GNI_DLVMODE_PERFORMANCE, 0, true);
  pair(GNI_POST_FMA_PUT, GNI_POST_FMA_PUT, GNI_DLVMODE_MIN_HASH, 5, true);
  pair(GNI_POST_RDMA_PUT, GNI_POST_FMA_PUT, GNI_DLVMODE_IN_ORDER, 5, true, GNI_RDMAMODE_FENCE);
}

JOB_TEST("what follows a fence also follows what came before it", .pes = 1,
         .options = "--fault 'delay 30ms nth=1'") {
  const Rig rig;
  std::array posts = {rig.post(GNI_POST_RDMA_PUT), rig.post(GNI_POST_RDMA_PUT), rig.post(GNI_POST_RDMA_PUT)};
  posts[1].rdma_mode = GNI_RDMAMODE_FENCE;
  for (auto& post : posts) OK(rig.start(post));
  for (auto& post : posts) rig.finish(post);
}

JOB_TEST("a post beyond its engine's limit is refused by name", .options = "--explain",
         .says = "over this engine's limit of 4294967295") {
  const Rig rig;
  auto fma = rig.post(GNI_POST_FMA_PUT, 0, 0, (uint64_t{1} << 30) + 1);
  auto bte = rig.post(GNI_POST_RDMA_PUT, 0, 0, uint64_t{1} << 32);
  CHECK(rig.start(fma) == GNI_RC_INVALID_PARAM);
  CHECK(rig.start(bte) == GNI_RC_INVALID_PARAM);
}

JOB_TEST("completions do not pass a fence, even when one is held",
         .options = "--fault 'delay 30ms holds=event nth=1'") {
  const Rig rig;
  std::array posts = {rig.post(GNI_POST_RDMA_PUT), rig.post(GNI_POST_RDMA_PUT), rig.post(GNI_POST_RDMA_PUT)};
  posts[1].rdma_mode = GNI_RDMAMODE_FENCE;
  for (auto& post : posts) OK(rig.start(post));
  for (auto& post : posts) rig.finish(post);
}
