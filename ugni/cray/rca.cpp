#include <rca_lib.h>

#include "nic_sim/model/topology.hpp"
#include "ugni/cray/job.hpp"

using namespace gnisim;

namespace {

template <class Find>
int give(rca_mesh_coord_t* coordinates, Find find) {
  const auto job = cray::Job::join();
  if (!job || coordinates == nullptr) return -1;
  const Coordinates found = find(
      Topology{job->on_aries ? Chip::aries : Chip::gemini, {job->shape[0], job->shape[1], job->shape[2]}});
  *coordinates = {static_cast<uint8_t>(found.x), static_cast<uint8_t>(found.y),
                  static_cast<uint8_t>(found.z)};
  return 0;
}

}  // namespace

int rca_get_meshcoord(int nid, rca_mesh_coord_t* coordinates) {
  if (static_cast<uint32_t>(nid) >= nic_addresses_max) return -1;
  return give(coordinates,
              [=](const Topology& topology) { return topology.locate(static_cast<NicAddress>(nid)); });
}

int rca_get_max_dimension(rca_mesh_coord_t* coordinates) {
  return give(coordinates, [](const Topology& topology) {
    return Coordinates{topology.size.x - 1, topology.size.y - 1, topology.size.z - 1};
  });
}
