// BGML's messager, two-sided messages and collectives.
#include <pmi.h>
#include <rca_lib.h>

#include <complex>

#include "tests/bgml/rig.hpp"

using namespace test;

extern "C" void* BGLML_memcpy(void* dst, const void* src, uint64_t bytes);

namespace {

// What the handlers have seen, in order.
std::vector<std::string> heard;
std::string long_buffer;

void listen() {
  const auto on_short = [](const BGQuad* info, unsigned /*sender*/, const char* data, unsigned length) {
    heard.push_back(std::to_string(info->w3) + std::string(data, length));
  };
  const auto on_long = [](const BGQuad* info, unsigned /*sender*/, unsigned length, unsigned* wanted,
                          char** buffer, BGML_Callback_t* done) {
    static BG2S_t storage;
    long_buffer.assign(length, '-');
    *wanted = length - info->w3;
    *buffer = long_buffer.data();
    *done = {
        [](void* /*unused*/) {
          heard.push_back(std::to_string(long_buffer.size()) + long_buffer.substr(long_buffer.size() - 2));
        },
        nullptr};
    return &storage;
  };
  BG2S_Configure(on_short, on_long, [](unsigned sender, const char* data, unsigned length) {
    heard.push_back(std::string(data, length) + std::to_string(sender));
  });
}

void await_messages(size_t count) {
  while (heard.size() < count) BGML_Messager_advance();
}

template <class T>
T reduced(T own, BGML_Dt type, BGML_Op op) {
  CHECK(BGML_DatatypeSize[type] == sizeof own);
  BGTr_Allreduce(&own, &own, 1, type, op, -1, 3);
  return own;
}

}  // namespace

JOB_TEST("the messager starts and ends once, and knows its ranks' places in the machine before", .pes = 5,
         .options = "-N 2") {
  CHECK(BGML_Messager_rank() == rank());
  CHECK(BGML_Messager_size() == 5);
  CHECK(BGML_Messager_mode() == BGML_MESSAGER_VNMODE);
  CHECK(BGML_Messager_available() == 63);
  std::array<unsigned, 3> extents{};
  rca_mesh_coord_t mesh{};
  BGML_Messager_geometry(extents.data(), &extents[1], &extents[2]);
  OK(rca_get_max_dimension(&mesh));
  CHECK(extents == (std::array{mesh.mesh_x + 1U, mesh.mesh_y + 1U, mesh.mesh_z + 1U}));
  int x = 0, y = 0, z = 0, t = 0, node = 0;
  for (int each = 0; each < 5; ++each) {
    OK(BGML_Messager_rank2torus(each, &x, &y, &z, &t));
    OK(PMI_Get_nid(each, &node));
    OK(rca_get_meshcoord(node, &mesh));
    CHECK((std::array{x, y, z}) == (std::array<int, 3>{mesh.mesh_x, mesh.mesh_y, mesh.mesh_z}));
    CHECK(BGML_Messager_torus2rank(x, y, z, t) == each);
  }
  CHECK(BGML_Messager_torus2rank(x, y, z, t + 1) == -1);
  CHECK(BGML_Messager_rank2torus(5, &x, &y, &z, &t) == -1);
  const double before = BGML_Timer();
  sleep_ms(2);
  CHECK(BGML_Timer() - before > 0.0019);
  BGLML_memcpy(&x, &node, uint64_t{1} << 40 | sizeof x);
  CHECK(x == node);
  CHECK(BGML_Messager_Init() == 1);
  CHECK(BGML_Messager_Init() == 0);
  CHECK(BGML_Messager_Finalize() == 1);
  CHECK(BGML_Messager_Finalize() == 0);
}

JOB_TEST(
    "BG2S_Send, BG2S_Control and a request of BG2S_Create arrive in order, once BG2S_Configure has come") {
  const Rig rig;
  BG2S_t once;
  BG2S_t again;
  const BGQuad info{0, 0, 0, 1};
  const std::string large(1'200'000, 'x');
  std::string text = "a";
  const Done done;
  BG2S_Create(&again, done, &info, text.data(), 1, rig.next);
  BG2S_Start(&again);
  done.await(1);
  BGGI_Barrier();
  CHECK(heard.empty());
  listen();
  BG2S_Send(&once, done, &info, large.data(), large.size(), rig.next);
  BG2S_Control(&once, done, "from ", 5, rig.next);
  text[0] = 'b';
  BG2S_Reset(&again);
  BG2S_Start(&again);
  done.await(4);
  await_messages(4);
  CHECK(heard == (std::vector<std::string>{"1a", "1200000x-", "from " + std::to_string(rig.previous), "1b"}));
}

JOB_TEST("a sender does not wait for a receiver that is elsewhere, and may exit without finalizing") {
  BGML_Messager_Init();
  constexpr unsigned count = 40;
  listen();
  BG2S_t storage;
  const Done done;
  for (unsigned number = 0; number < count && rank() == 0; ++number) {
    const BGQuad info{0, 0, 0, number};
    BG2S_Send(&storage, done, &info, nullptr, 0, 1);
    done.await(static_cast<int>(number) + 1);
  }
  barrier();
  if (rank() == 0) return;
  await_messages(count);
  for (unsigned number = 0; number < count; ++number) CHECK(heard[number] == std::to_string(number));
}

JOB_TEST("BGTr_Allreduce takes each operation, and each kind of type", .pes = 3) {
  const Rig rig;
  BGTr_Configure(0, 0, 0);
  const int own = static_cast<int>(rig.me);
  CHECK(reduced<signed char>(own - 1, BGML_SIGNED_CHAR, BGML_MIN) == -1);
  CHECK(reduced<unsigned char>(own - 1, BGML_UNSIGNED_CHAR, BGML_MAX) == 255);
  CHECK(reduced<unsigned short>(65535, BGML_UNSIGNED_SHORT, BGML_PROD) == 65535);
  CHECK(reduced(1L << (40 + own), BGML_SIGNED_LONG, BGML_SUM) == 7L << 40);
  CHECK(reduced(own + 0.5L, BGML_LONG_DOUBLE, BGML_SUM) == 4.5L);
  CHECK(reduced(std::complex<float>(0, 1), BGML_SINGLE_COMPLEX, BGML_PROD) == std::complex<float>(0, -1));
  for (const auto& [op, result] : {std::pair{BGML_LAND, 0}, {BGML_LOR, 1}, {BGML_LXOR, 0}})
    CHECK(reduced(own, BGML_LOGICAL, op) == result);
  for (const auto& [op, result] : {std::pair{BGML_BAND, 4U}, {BGML_BOR, 7U}, {BGML_BXOR, 7U}})
    CHECK(reduced(rig.me + 4, BGML_UNSIGNED_INT, op) == result);
  CHECK(reduced(int16int32_t{static_cast<short>(own % 2), 9 - own}, BGML_SHORT_INT, BGML_MINLOC).secondary ==
        7);
  CHECK(reduced(fp32fp32_t{static_cast<float>(own % 2), 2.5F * own}, BGML_2REAL, BGML_MAXLOC).secondary ==
        2.5F);
}

JOB_TEST("BGTr_Bcast, and BGTr_Barrier_start, BGTr_Bcast_start and BGTr_Allreduce_start in a row",
         .pes = 10) {
  const Rig rig;
  std::vector<unsigned> large(20'000, rig.me);
  BGTr_Bcast(9, large.data(), static_cast<int>(large.size() * sizeof large[0]), 3);
  CHECK(large == std::vector(large.size(), 9U));
  unsigned first = rig.me + 5;
  unsigned sum = 0;
  const Done done;
  BGTr_Barrier_start(done, 3);
  BGTr_Bcast_start(done, &first, sizeof first, 3);
  BGTr_Allreduce_start(done, &rig.me, &sum, 1, BGML_UNSIGNED_INT, BGML_SUM, 4, 3);
  done.await(3);
  CHECK(first == 5);
  CHECK(sum == (rig.me == 4 ? 45 : 0));
}

JOB_TEST(
    "BGTsC_Barrier_Init, BGTsC_Barrier_Start, BGTsC_Barrier and BGTsC_Alltoallv_start keep to their ranks",
    .pes = 4) {
  const Rig rig;
  std::array<unsigned, 2> pair{rig.me % 2, rig.me % 2 + 2};
  BGTsC_Barrier_t storage;
  BGTsC_Barrier_Init(&storage, 4000, 2, pair.data());
  const Done done;
  if (rig.me < 2) BGTsC_Barrier_Start(4000, done);
  BGGI_Barrier();
  CHECK(done.runs.load() == 0);
  barrier();
  rig.me < 2 ? done.await() : BGTsC_Barrier(4000);

  // A rank sends as many letters as the receiver's number.
  const std::array<unsigned, 3> ranks{3, 0, 2};
  if (rig.me == 1) return;
  const std::string sent(9, static_cast<char>('a' + rig.me));
  std::string received(9, '.');
  const std::array<unsigned, 3> offsets{0, 3, 6};
  const std::array<unsigned, 3> lengths{rig.me, rig.me, rig.me};
  std::array<unsigned, 3> scratch{};
  BGTsC_Alltoallv_t exchange;
  const Done exchanged;
  BGTsC_Alltoallv_start(&exchange, exchanged, 1, 3, ranks.data(), sent.data(), ranks.data(), offsets.data(),
                        received.data(), lengths.data(), offsets.data(), scratch.data(), scratch.data());
  exchanged.await();
  CHECK(received == (std::array{".........", "", "dd.aa.cc.", "dddaaaccc"}[rig.me]));
}

JOB_TEST("BGTsRC_Barrier_start, BGTsRC_Bcast_start and BGTsRC_Allreduce_start keep to their box", .pes = 6) {
  const Rig rig;
  std::array<int, 4> own{};
  OK(BGML_Messager_rank2torus(rank(), own.data(), &own[1], &own[2], &own[3]));
  const auto [x, y, z, t] = own;
  // The box is one router, with all its ranks.
  const BGTsRC_Geometry_t box{
      static_cast<unsigned>(x), static_cast<unsigned>(y), static_cast<unsigned>(z), 0, 1, 1, 1, 4};
  const int root = BGML_Messager_torus2rank(x, y, z, 0);
  int members = 0;
  while (BGML_Messager_torus2rank(x, y, z, members) >= 0) ++members;
  CHECK(members < 6);
  int value = rank();
  int count = 1;
  BGTsRC_Barrier_t storage;
  const Done done;
  BGTsRC_Barrier_start(&storage, done, 2, &box);
  BGTsRC_Bcast_start(&storage, done, 2, &box, root, reinterpret_cast<char*>(&value), sizeof value);
  BGTsRC_Allreduce_start(&storage, done, 2, &box, &count, &count, 1, BGML_SIGNED_INT, BGML_SUM);
  done.await(3);
  CHECK((std::array{value, count}) == (std::array{root, members}));
}

JOB_TEST("collectives that differ end the job", .status = 1, .says = "make different collective calls") {
  const Rig rig;
  int value = 0;
  BGTr_Bcast(rank(), &value, sizeof value, 3);
}
