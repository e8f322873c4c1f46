// Two jobs: the host offers a word through the file "card", and the guest tries to write it.
#include <unistd.h>

#include <cstdio>
#include <fstream>

#include "tests/ugni/rig.hpp"

using namespace test;

int main(int /*count*/, char** arguments) {
  Rig rig;
  if (std::string(arguments[1]) == "host") {
    std::ofstream("card") << rig.node << ' ' << rig.own.start << ' ' << rig.own.handle.qword1 << ' '
                          << rig.own.handle.qword2;
    while (access("done", F_OK) != 0) sleep_ms(5);
    std::printf("host: %d\n", static_cast<int>(rig.memory[0]));
    return 0;
  }
  std::ifstream("card") >> rig.peer_node >> rig.peer.start >> rig.peer.handle.qword1 >>
      rig.peer.handle.qword2;
  OK(GNI_EpBind(rig.ep, rig.peer_node, 0));
  rig.memory[0] = 42;
  auto put = rig.post(GNI_POST_FMA_PUT);
  OK(rig.start(put));
  std::printf("guest: %s\n", text_of(rig.finish(put)).c_str());
  return 0;
}
