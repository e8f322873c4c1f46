#include "tests/bgml/rig.hpp"

namespace test {

void Done::await(int count) const {
  while (runs < count) BGML_Messager_advance();
  CHECK(runs.load() == count);
}

Rig::Rig() { CHECK(BGML_Messager_Init() == 1); }

void complete_all() {
  const Done done;
  done.await(BG1S_WaitAll(done));
  BGGI_Barrier();
}

}  // namespace test
