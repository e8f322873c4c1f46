// All that the daemon models, joined up. It knows nothing of sockets or of the host's clock, so tests can run
// it too.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "nic_sim/daemon/links/linking.hpp"

namespace gnisim::daemon {

struct World {
  struct Parts {
    EventLoop& loop;
    Background& background;
    // The eventfd with which a poster wakes the daemon.
    int doorbell;
    // Without it, the daemon takes no job that spans hosts.
    MeshMaker make_mesh;
  };
  using Serve = void(World&, Caller&, uint16_t number, std::string_view body, const Respond&);

  // `serve` answers the requests that other hosts pass on. A daemon that is not standing serves one launch.
  World(std::string name, protocol::JobOptions defaults, bool its_is_standing, Parts parts, Serve* serve)
      : is_standing(its_is_standing),
        doorbell(parts.doorbell),
        background(parts.background),
        machine(std::move(defaults), parts.loop),
        examiner(std::move(name), machine, background),
        hangs(machine, examiner),
        linking(machine, examiner, hangs, std::bind_front(serve, std::ref(*this)),
                std::move(parts.make_mesh)) {}

  const bool is_standing;
  const int doorbell;
  Background& background;
  Machine machine;
  Examiner examiner;
  Hangs hangs;
  Linking linking;
  bool is_stop_requested = false;
};

}  // namespace gnisim::daemon
