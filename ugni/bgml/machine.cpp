#include "machine.hpp"

#include <pmi.h>
#include <rca_lib.h>

#include <cinttypes>
#include <map>

namespace gnisim::bgml {
namespace {

Machine* survey(const char* call) {
  const PmiScope pmi(call);
  auto* machine = new Machine;
  int size = 0;
  PMI_Get_rank(&machine->rank);
  PMI_Get_size(&size);
  rca_mesh_coord_t mesh{};
  rca_get_max_dimension(&mesh);
  machine->extents = {mesh.mesh_x + 1U, mesh.mesh_y + 1U, mesh.mesh_z + 1U};
  std::map<Machine::Place, unsigned> ranks_at;
  for (int rank = 0; rank < size; ++rank) {
    int node = 0;
    PMI_Get_nid(rank, &node);
    rca_get_meshcoord(node, &mesh);
    Machine::Place& place =
        machine->places.emplace_back(Machine::Place{mesh.mesh_x, mesh.mesh_y, mesh.mesh_z, 0});
    const unsigned earlier = ranks_at[place]++;
    place.back() = earlier;
  }
  return machine;
}

}  // namespace

PmiScope::PmiScope(const char* call) {
  if (int spawned = 0; PMI_Init(&spawned) != PMI_SUCCESS)
    end_job_for_failure(call, "this process cannot join a job");
}

PmiScope::~PmiScope() { PMI_Finalize(); }

const Machine& Machine::get(const char* call) {
  static const Machine* machine = survey(call);
  return *machine;
}

int Machine::require_rank(const char* call, const char* parameter, int64_t given) const {
  if (given < 0 || given >= size())
    end_job(call, "%s is %" PRId64 ", but the job has the ranks 0 to %d", parameter, given, size() - 1);
  return static_cast<int>(given);
}

}  // namespace gnisim::bgml
