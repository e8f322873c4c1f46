// BGML's one-sided transfers, accumulates and locks.
#include <complex>
#include <optional>
#include <thread>
#include <utility>

#include "tests/bgml/rig.hpp"

using namespace test;

namespace {

char* bytes_of(void* memory) { return static_cast<char*>(memory); }

void put_word(unsigned target, const uint64_t& value, char* there, unsigned is_consistent = 1) {
  OK(BG1S_Memput(&request, target, reinterpret_cast<const char*>(&value), 0, there, sizeof value, nullptr,
                 is_consistent));
}

template <class T>
T modify(unsigned target, char* there, T value, BGML_Op op, BGML_Dt type) {
  const Done done;
  OK(BG1S_rmw(&request, target, 0, there, &value, &value, op, type, done, 1));
  done.await();
  return value;
}

}  // namespace

JOB_TEST("BG1S_Memput and BG1S_Memget reach the stack, static data and memory that comes later", .pes = 3) {
  const Rig rig;
  static std::array<char, 100> global;
  std::array<char, 100> local{};
  std::vector<char> large(700'001);
  for (const auto& [memory, size] :
       {std::pair{global.data(), 100U}, {local.data(), 100U}, {large.data(), 700'001U}}) {
    std::vector<char> sent(size - 1);
    std::vector<char> fetched(size - 1);
    std::iota(sent.begin(), sent.end(), rig.me);
    char* there = address_on(rig.next, memory) + 1;
    const Done done;
    OK(BG1S_Memput(&request, rig.next, sent.data(), 0, there, size - 1, done, 1));
    OK(BG1S_Memget(&request, rig.next, fetched.data(), 0, there, size - 1, done, 1));
    OK(BG1S_Memput(&request, rig.me, nullptr, 0, nullptr, 0, done, 1));
    done.await(3);
    CHECK(fetched == sent);
    complete_all();
    CHECK(memory[2] == static_cast<char>(rig.previous + 1));
  }
}

JOB_TEST("BG1S_MemputS, BG1S_MemgetS, BG1S_MemputV and BG1S_MemgetV move only their runs") {
  const Rig rig;
  std::array<int, 64> cube{};
  std::array<int, 12> packed{};
  std::array<int, 12> back{};
  std::iota(packed.begin(), packed.end(), 1);
  char* there = address_on(rig.next, cube.data());
  std::array counts{8, 3, 2};
  std::array tight{8, 24};
  std::array wide{16, 128};
  const Done done;
  OK(BG1S_MemputS(&request, rig.next, packed.data(), tight.data(), there, wide.data(), counts.data(), 2, 0,
                  done, 1));
  OK(BG1S_MemgetS(&request, rig.next, there, wide.data(), back.data(), tight.data(), counts.data(), 2, 0,
                  done, 1));
  done.await(2);
  CHECK(back == packed);
  std::array<void*, 2> here{&packed[11], packed.data()};
  std::array<void*, 2> far{there + 252, there + 8};
  std::array<void*, 2> home{back.data(), &back[5]};
  std::array<BGML_giov_t, 2> vectors{{{here.data(), far.data(), 2, 4}, {nullptr, nullptr, 0, 4}}};
  OK(BG1S_MemputV(&request, rig.next, 2, vectors.data(), 0, done, 1));
  BGML_giov_t fetch{far.data(), home.data(), 2, 4};
  OK(BG1S_MemgetV(&request, rig.next, 1, &fetch, 0, done, 1));
  done.await(4);
  CHECK((std::array{back[0], back[5]}) == (std::array{12, 1}));
  complete_all();
  CHECK((std::array{cube[2], cube[3], cube[9], cube[41], cube[63]}) == (std::array{1, 0, 6, 12, 12}));
  CHECK(std::accumulate(cube.begin(), cube.end(), 0) == 78 + 13);
}

JOB_TEST("BG1S_Accumulate, BG1S_AccumulateS and BG1S_AccumulateV lose no update, the owner's included",
         .pes = 3) {
  const Rig rig;
  using Complex = std::complex<double>;
  constexpr int rounds = 5;
  struct {
    std::array<long, 8> longs;
    Complex complex;
    fp64int32_t best;
  } sums{};
  char* there = address_on(0, &sums);
  std::array<long, 4> ones{1, 1, 1, 1};
  const long scale = 1L << 33;
  Complex one(1, 2);
  const Complex turn(0, 1);
  fp64int32_t own{rig.me == 0 ? 1.0 : 2.0, static_cast<int>(rig.me)};
  std::array counts{8, 4};
  std::array strides{8, 16};
  // The same element twice in one call.
  std::array<void*, 2> sources{&one, &one};
  std::array<void*, 2> targets{there + 64, there + 64};
  BGML_giov_t vector{sources.data(), targets.data(), 2, sizeof one};
  const Done done;
  for (int round = 0; round < rounds; ++round) {
    OK(BG1S_AccumulateS(&request, 0, ones.data(), strides.data(), there, &strides[1], counts.data(), 1,
                        reinterpret_cast<const char*>(&scale), 0, BGML_SIGNED_LONG, BGML_PROD, BGML_SUM, done,
                        1));
    OK(BG1S_AccumulateV(&request, 0, 1, &vector, reinterpret_cast<const char*>(&turn), 0, BGML_DOUBLE_COMPLEX,
                        BGML_PROD, BGML_SUM, done, 0));
    OK(BG1S_Accumulate(&request, 0, bytes_of(&own), nullptr, 0, there + 80, 1, BGML_DOUBLE_INT, BGML_NOOP,
                       BGML_MAXLOC, done, 1));
  }
  done.await(3 * rounds);
  complete_all();
  if (rig.me != 0) return;
  CHECK((std::array{sums.longs[0], sums.longs[5], sums.longs[6]}) ==
        (std::array{15 * scale, 0L, 15 * scale}));
  CHECK(sums.complex == Complex(-60, 30));
  CHECK(sums.best.secondary == 1);
}

JOB_TEST("a long accumulate, and the flag behind it, land while the target only spins") {
  const Rig rig;
  std::vector<float> values(300'000, 1.5F);
  volatile uint64_t flag = 0;
  char* there = address_on(1, values.data());
  char* flag_there = address_on(1, const_cast<uint64_t*>(&flag));
  const uint64_t raised = 1;
  const float twice = 2;
  if (rig.me == 0) {
    OK(BG1S_Accumulate(&request, 1, bytes_of(values.data()), reinterpret_cast<const char*>(&twice), 0, there,
                       values.size(), BGML_FLOAT, BGML_PROD, BGML_SUM, nullptr, 1));
    put_word(1, raised, flag_there);
  } else {
    spin_until(flag, 1);
    CHECK(values == std::vector(values.size(), 4.5F));
  }
  complete_all();
}

JOB_TEST("BG1S_rmw gives each old value once, and touches only its element", .pes = 3) {
  const Rig rig;
  struct {
    std::array<int, 2> ints{0, -1};
    std::array<short, 2> shorts{0, -1};
    double real = 1;
  } words;
  char* there = address_on(1, &words);
  int seen = 0;
  for (int round = 0; round < 4; ++round) seen |= 1 << modify(1, there, 1, BGML_SUM, BGML_SIGNED_INT);
  modify<short>(1, there + 8, 1 << rig.me, BGML_BOR, BGML_SIGNED_SHORT);
  double replaced = modify(1, there + 16, 10.0 * (rig.me + 1), BGML_NOOP, BGML_DOUBLE);
  complete_all();
  BGTr_Allreduce(&seen, &seen, 1, BGML_SIGNED_INT, BGML_SUM, -1, 3);
  BGTr_Allreduce(&replaced, &replaced, 1, BGML_DOUBLE, BGML_SUM, -1, 3);
  CHECK(seen == 0xFFF);
  if (rig.me != 1) return;
  CHECK((std::array<int, 4>{words.ints[0], words.ints[1], words.shorts[0], words.shorts[1]}) ==
        (std::array{12, -1, 7, -1}));
  CHECK(replaced + words.real == 61);
}

JOB_TEST("BG1S_WaitProc and BG1S_WaitAll call back when all has landed, and never if they give 0", .pes = 3) {
  const Rig rig;
  uint64_t word = 0;
  const std::vector<char*> there = gather(bytes_of(&word));
  const uint64_t value = 5;
  const Done never;
  const Done landed;
  CHECK(BG1S_WaitAll(never) == 0);
  if (rig.me == 0) {
    {
      const Fault hold("delay 1h op=put holds=remote");
      const Done is_free;
      OK(BG1S_Memput(&request, 1, reinterpret_cast<const char*>(&value), 0, there[1], sizeof value, is_free,
                     1));
      is_free.await();
      CHECK(BG1S_WaitProc(2, never) == 0);
      CHECK(BG1S_WaitProc(1, landed) != 0);
      CHECK(BG1S_WaitAll(landed) != 0);
      BGTr_Barrier(3);
      CHECK(landed.runs.load() == 0);
    }
    landed.await(2);
  } else {
    BGTr_Barrier(3);
  }
  BGTr_Barrier(3);
  CHECK(word == (rig.me == 1 ? 5 : 0));
  CHECK(never.runs.load() == 0);
}

JOB_TEST("BG1S_Configure chooses the order: none, to each rank, or of all", .pes = 3) {
  const Rig rig;
  static std::array<uint64_t, 2> words;
  const std::vector<char*> there = gather(bytes_of(words.data()));
  static constexpr std::array<uint64_t, 4> values{0, 1, 2, 3};
  CHECK(BG1S_Configure(nullptr).consistency == BG1S_ConsistencyModel_Weak);
  for (const auto model :
       {BG1S_ConsistencyModel_Relaxed, BG1S_ConsistencyModel_Weak, BG1S_ConsistencyModel_Sequential}) {
    configure([=](BG1S_Configuration_t& own) { own.consistency = model; });
    const uint64_t& value = values.at(model + 1);
    const unsigned flagged = model == BG1S_ConsistencyModel_Sequential ? 2 : 1;
    std::optional<Fault> late;
    if (rig.me == 0) {
      late.emplace(model == BG1S_ConsistencyModel_Relaxed ? "delay 1h op=put nth=1"
                                                          : "delay 20ms op=put nth=1");
      put_word(1, value, there[1]);
      put_word(flagged, value, there[flagged] + sizeof value);
    } else if (rig.me == flagged) {
      spin_until(words[1], value);
      uint64_t data = 9;
      const Done done;
      OK(BG1S_Memget(&request, 1, bytes_of(&data), 0, there[1], sizeof data, done, 1));
      done.await();
      CHECK(data == (model == BG1S_ConsistencyModel_Relaxed ? 0 : value));
    }
    BGGI_Barrier();
    late.reset();
    complete_all();
  }
}

JOB_TEST("cb_map, cb_notify and cb_alloc run, though their rank makes no call") {
  const Rig rig;
  static std::array<std::array<int, 4>, 2> windows;
  static volatile uint64_t notices = 0;
  static int blocks = 0;
  configure([&](BG1S_Configuration_t& own) {
    own.cb_alloc = [](unsigned bytes, void* /*unused*/) { return blocks += 10, malloc(bytes); };
    own.cb_free = [](void* memory, void* /*unused*/) { --blocks, free(memory); };
    if (rig.me == 0) return;
    own.cb_map = [](void* offset, unsigned base, void* /*unused*/) -> void* {
      return bytes_of(&windows.at(base)) + reinterpret_cast<uintptr_t>(offset);
    };
    own.cb_notify = [](void* address, unsigned bytes, unsigned origin, unsigned /*id*/, unsigned complete,
                       void* /*unused*/) {
      CHECK(bytes + origin == sizeof(int));
      CHECK(*static_cast<int*>(address) == (complete != 0 ? 6 : 0));
      __atomic_fetch_add(&notices, 1, __ATOMIC_RELEASE);
    };
  });
  BGGI_Barrier();
  int six = 6;
  if (rig.me == 0) {
    OK(BG1S_Memput(&request, 1, bytes_of(&six), 1, nullptr, sizeof six, nullptr, 1));
    OK(BG1S_Accumulate(&request, 1, bytes_of(&six), nullptr, 0, reinterpret_cast<char*>(8), 1,
                       BGML_SIGNED_INT, BGML_NOOP, BGML_SUM, nullptr, 1));
    CHECK(blocks == 9);
  } else {
    spin_until(notices, 4);
    CHECK(windows[1][0] + windows[0][2] == 12);
  }
  complete_all();
}

JOB_TEST("BG1S_Lock waits until BG1S_Unlock has freed its resource, while the owner is elsewhere", .pes = 4) {
  const Rig rig;
  static bool is_held = false;
  configure([](BG1S_Configuration_t& own) {
    own.cb_lock = [](BGQuad* wanted, void* /*unused*/, BGQuad* out) {
      *out = is_held ? BGQuad{77} : BGQuad{wanted->w0 + 100};
      return std::exchange(is_held, true) ? 0U : 1U;
    };
    own.cb_unlock = [](BGQuad* /*key*/, void* /*unused*/) { return is_held = false, BGQuad{77}; };
  });
  uint64_t counter = 0;
  char* there = address_on(0, &counter);
  for (int round = 0; round < 3 && rig.me != 0; ++round) {
    const BGQuad wanted{rig.me};
    BGQuad key{};
    uint64_t value = 0;
    const Done done;
    OK(BG1S_Lock(&request, 0, &wanted, &key, done, 1));
    done.await(1);
    CHECK(key.w0 == rig.me + 100);
    OK(BG1S_Memget(&request, 0, bytes_of(&value), 0, there, sizeof value, done, 1));
    done.await(2);
    put_word(0, ++value, there);
    OK(BG1S_Unlock(&request, 0, &key, done, 1));
    done.await(3);
  }
  barrier();
  CHECK(counter == (rig.me == 0 ? 9 : 0));
}

JOB_TEST("a callback comes without advancing, but not between BGML_CriticalSection_enter and _exit",
         .pes = 1) {
  const Rig rig;
  uint64_t source = 3;
  uint64_t fetched = 0;
  const Done done;
  const Fault delay("delay 1ms op=get");
  BGML_CriticalSection_enter();
  BGML_CriticalSection_enter();
  OK(BG1S_Memget(&request, 0, bytes_of(&fetched), 0, bytes_of(&source), sizeof source, done, 1));
  const int runs_in_post = done.runs;
  BGML_CriticalSection_exit();
  std::thread([] { CHECK(BGML_Messager_advance() == 0); }).join();
  sleep_ms(50);
  CHECK(done.runs.load() == runs_in_post);
  BGML_CriticalSection_exit();
  while (done.runs == 0) std::this_thread::yield();
  CHECK(fetched == 3);
}

JOB_TEST("a put to memory that is not mapped ends the job", .status = 1,
         .says = "BG1S_Memput: 8 bytes at 0x10 of PE") {
  const Rig rig;
  put_word(rig.next, 1, reinterpret_cast<char*>(16));
  complete_all();
}
