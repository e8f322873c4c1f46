#include "tests/dmapp/rig.hpp"

using namespace test;

namespace {

template <class Element>
Element reduce(dmapp_c_pset_handle_t pset, Element own, dmapp_c_type_t type, dmapp_c_op_t op) {
  uint32_t most = 0;
  OK(dmapp_c_greduce_nelems_max(type, &most));
  std::vector<Element> in(most + 1, own);
  std::vector<Element> out(most);
  CHECK_EQ(dmapp_c_greduce_start(pset, in.data(), out.data(), most + 1, type, op), DMAPP_RC_INVALID_PARAM);
  OK(dmapp_c_greduce_start(pset, in.data(), out.data(), most, type, op));
  OK(dmapp_c_pset_wait(pset));
  return out.back();
}

// The five PEs bring 1, 2, 0, 4 and 5, or for a product 3 in place of the 0.
template <class Number>
void check_numbers(dmapp_c_pset_handle_t pset, dmapp_c_type_t type) {
  const auto own = static_cast<Number>(rank() == 2 ? 0 : rank() + 1);
  CHECK_EQ(reduce(pset, own, type, DMAPP_C_SUM), 12);
  CHECK_EQ(reduce<Number>(pset, rank() + 1, type, DMAPP_C_PROD), 120);
  CHECK_EQ(reduce<Number>(pset, own - 1, type, DMAPP_C_MIN), std::is_signed_v<Number> ? -1 : 0);
  CHECK_EQ(reduce(pset, own, type, DMAPP_C_MAX), 5);
  if constexpr (std::is_integral_v<Number>) {
    for (const auto& [op, expected] : {std::pair{DMAPP_C_LAND, 0},
                                       {DMAPP_C_LOR, 1},
                                       {DMAPP_C_LXOR, 0},
                                       {DMAPP_C_BOR, 7},
                                       {DMAPP_C_BXOR, 2}})
      CHECK_EQ(reduce(pset, own, type, op), expected);
    CHECK_EQ(reduce<Number>(pset, own | 8, type, DMAPP_C_BAND), 8);
  }
}

template <class Complex>
void check_complex(dmapp_c_pset_handle_t pset, dmapp_c_type_t type) {
  const Complex sum = reduce(pset, Complex{1, 1}, type, DMAPP_C_SUM);
  const Complex product = reduce(pset, Complex{1, 1}, type, DMAPP_C_PROD);
  CHECK(sum.re == 5);
  CHECK(sum.im == 5);
  CHECK(product.re == -4);
  CHECK(product.im == -4);
}

template <class Pair>
void check_pairs(dmapp_c_pset_handle_t pset, dmapp_c_type_t type) {
  const Pair own{static_cast<decltype(Pair::value)>(rank() % 2 == 0 ? -3 : 8), 100U - rank()};
  const Pair least = reduce(pset, own, type, DMAPP_C_MINLOC);
  const Pair most = reduce(pset, own, type, DMAPP_C_MAXLOC);
  CHECK(least.value == -3);
  CHECK(least.loc == 96);
  CHECK(most.value == 8);
  CHECK(most.loc == 97);
}

}  // namespace

JOB_TEST("every valid reduction gives its result to all members, and others are refused", .pes = 5) {
  Rig rig;
  dmapp_c_pset_handle_t all = Rig::pset(1, 5);
  check_numbers<int32_t>(all, DMAPP_C_INT32);
  check_numbers<uint32_t>(all, DMAPP_C_UINT32);
  check_numbers<int64_t>(all, DMAPP_C_INT64);
  check_numbers<uint64_t>(all, DMAPP_C_UINT64);
  check_numbers<float>(all, DMAPP_C_FLOAT);
  check_numbers<double>(all, DMAPP_C_DOUBLE);
  check_complex<dmapp_c_complex8_t>(all, DMAPP_C_COMPLEX8);
  check_complex<dmapp_c_complex16_t>(all, DMAPP_C_COMPLEX16);
  check_pairs<dmapp_c_float_uint64_t>(all, DMAPP_C_FLOAT_UINT64);
  check_pairs<dmapp_c_double_uint64_t>(all, DMAPP_C_DOUBLE_UINT64);
  check_pairs<dmapp_c_int_uint64_t>(all, DMAPP_C_INT32_UINT64);
  check_pairs<dmapp_c_int64_uint64_t>(all, DMAPP_C_INT64_UINT64);
  for (const auto& [type, op] : {std::pair{DMAPP_C_DOUBLE, DMAPP_C_BAND},
                                 {DMAPP_C_COMPLEX8, DMAPP_C_MAX},
                                 {DMAPP_C_INT32, DMAPP_C_MINLOC},
                                 {DMAPP_C_FLOAT_UINT64, DMAPP_C_SUM},
                                 {DMAPP_C_TYPE_LAST, DMAPP_C_SUM}}) {
    CHECK_EQ(dmapp_c_greduce_start(all, rig.heap, rig.heap, 1, type, op), DMAPP_RC_INVALID_PARAM);
  }
}

JOB_TEST("a barrier holds everyone in a deep tree, untouched by rules for the program", .pes = 11,
         .options = "--fault 'error op=put'") {
  Rig rig;
  std::vector<uint32_t> members = {10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0};
  dmapp_c_pset_desc_t description{rig.heap, 88, DMAPP_C_PSET_DELIMITER_VEC, {{11, members.data()}}};
  dmapp_c_pset_attrs_t attributes{DMAPP_C_PSET_ATTRS_VER1, {{2}}};
  dmapp_c_pset_handle_t all = nullptr;
  OK(dmapp_c_pset_create(&description, 7, DMAPP_C_PSET_MODE_CONCAT | DMAPP_C_PSET_MODE_HW_OFFLOAD,
                         &attributes, &all));
  members.assign(11, 0);
  barrier();
  OK(dmapp_c_pset_export(all));
  for (uint64_t round = 1; round <= 30; ++round) {
    OK(dmapp_aadd_qw(rig.heap, &rig.sheap_seg, 0, 1));
    OK(dmapp_c_barrier_join(all));
    while (dmapp_c_pset_test(all) == DMAPP_RC_NOT_DONE) {
    }
    CHECK(rig.get(0, 0) >= round * 11);
  }
  CHECK_EQ(rig.put(1, 1), DMAPP_RC_TRANSACTION_ERROR);
}

JOB_TEST("create checks its members and identifier, and export needs all to have created", .pes = 4) {
  const Rig rig;
  dmapp_c_pset_desc_t description{nullptr, 0, DMAPP_C_PSET_DELIMITER_STRIDED, {}};
  dmapp_c_pset_handle_t pset = nullptr;
  const auto create = [&](uint64_t identifier, uint32_t base) {
    description.u.stride_type = {2, base, 2};
    return dmapp_c_pset_create(&description, identifier, 0, nullptr, &pset);
  };
  const uint32_t own_base = rig.pe % 2;
  CHECK(create(0, own_base) == DMAPP_RC_INVALID_PARAM);
  CHECK(create(5, 1 - own_base) == DMAPP_RC_INVALID_PARAM);
  if (rig.pe < 2) {
    OK(create(5, own_base));
    CHECK(dmapp_c_pset_export(pset) == DMAPP_RC_NOT_FOUND);
    CHECK(dmapp_c_barrier_join(pset) == DMAPP_RC_INVALID_PARAM);
  }
  barrier();
  CHECK_EQ(create(5, own_base), rig.pe < 2 ? DMAPP_RC_BUSY : DMAPP_RC_SUCCESS);
  barrier();
  OK(dmapp_c_pset_export(pset));
  CHECK_EQ(reduce(pset, rig.pe, DMAPP_C_INT32, DMAPP_C_SUM), 2 + 2 * own_base);
  OK(dmapp_c_pset_destroy(pset));
  CHECK_EQ(dmapp_c_pset_destroy(pset), DMAPP_RC_INVALID_PARAM);
  uint64_t identifier = 1;
  while (create(identifier, own_base) == DMAPP_RC_SUCCESS) ++identifier;
  CHECK_EQ(create(identifier, own_base), DMAPP_RC_NO_SPACE);
}

JOB_TEST("a pset has one operation at a time, and after a cancellation can only go") {
  const Rig rig;
  dmapp_c_pset_handle_t pset = Rig::pset(1, 2);
  OK(dmapp_c_pset_test(pset) | dmapp_c_pset_wait(pset) | dmapp_c_pset_cancel_op(pset));
  if (rig.pe == 1) {
    OK(dmapp_c_barrier_join(pset));
    CHECK(dmapp_c_barrier_join(pset) == DMAPP_RC_BUSY);
    CHECK(dmapp_c_pset_test(pset) == DMAPP_RC_NOT_DONE);
    CHECK(dmapp_c_pset_destroy(pset) == DMAPP_RC_BUSY);
    OK(dmapp_c_pset_cancel_op(pset));
    CHECK_EQ(dmapp_c_barrier_join(pset), DMAPP_RC_INVALID_PARAM);
  }
  while (dmapp_c_pset_destroy(pset) == DMAPP_RC_BUSY) {
  }
  barrier();
  CHECK_EQ(reduce(Rig::pset(1, 2), 1, DMAPP_C_INT32, DMAPP_C_SUM), 2);
}

JOB_TEST("when one member's traffic fails, all learn of it", .pes = 3,
         .options = "--fault 'error op=internal from=2 to=0 nth=2'") {
  const Rig rig;
  dmapp_c_pset_handle_t pset = Rig::pset(1, 3);
  OK(dmapp_c_barrier_join(pset));
  CHECK_EQ(dmapp_c_pset_wait(pset), DMAPP_RC_TRANSACTION_ERROR);
  CHECK_EQ(reduce(pset, 1, DMAPP_C_INT32, DMAPP_C_SUM), 3);
}

JOB_TEST("a member that only polls with gets still passes a collective on") {
  Rig rig;
  dmapp_c_pset_handle_t pset = Rig::pset(1, 2);
  if (rig.pe == 1) sleep_ms(20);
  OK(dmapp_c_barrier_join(pset));
  while (rig.pe == 0 && rig.get(0, 0) == 0) {
  }
  OK(dmapp_c_pset_wait(pset));
  OK(rig.put(0, 1));
}
