#include <alps/libalpsutil.h>

#include <algorithm>
#include <cstdlib>
#include <new>

#include "ugni/cray/job.hpp"

using gnisim::cray::Job;
using gnisim::cray::Ranks;

namespace {

// Hands out an array that the caller frees.
template <class Element, class Make>
void hand_out(Element** array, size_t count, Make make) {
  if (array == nullptr) return;
  *array = static_cast<Element*>(std::calloc(count, sizeof(Element)));
  if (*array == nullptr) throw std::bad_alloc();
  for (size_t index = 0; index < count; ++index) (*array)[index] = make(static_cast<int>(index));
}

int cpus_per_pe() {
  const char* depth = std::getenv("ALPS_APP_DEPTH");
  return depth != nullptr ? std::max(1, static_cast<int>(std::strtol(depth, nullptr, 10))) : 1;
}

}  // namespace

int alps_get_placement_info(uint64_t apid, alpsAppLayout_t* layout, int** placementList, int** targetNids,
                            int** targetPes, int** targetLen, in_addr** targetIps, int** startPe,
                            int** totalPes, int** nodePes, int** peCpus) try {
  const auto job = Job::join();
  if (!job || apid != job->id || layout == nullptr) return -1;
  const std::vector<Ranks> nodes = job->nodes();
  const auto commands = static_cast<size_t>(job->commands);
  *layout = {apid,         job->pes, job->commands, static_cast<int>(nodes.size()), job->first_pe_here,
             job->pes_here};
  hand_out(placementList, static_cast<size_t>(job->pes), [&](int pe) { return job->node_of_pe[pe]; });
  hand_out(targetNids, nodes.size(), [&](int node) { return job->node_of_pe[nodes[node].first]; });
  hand_out(targetPes, nodes.size(), [&](int node) { return nodes[node].first; });
  hand_out(targetLen, nodes.size(), [&](int node) { return nodes[node].count; });
  hand_out(targetIps, nodes.size(), [](int /*node*/) { return in_addr{htonl(INADDR_LOOPBACK)}; });
  hand_out(startPe, commands, [&](int command) { return job->command(command).first; });
  hand_out(totalPes, commands, [&](int command) { return job->command(command).count; });
  hand_out(nodePes, commands, [&](int command) {
    return static_cast<int>(std::count(job->node_of_pe, job->node_of_pe + job->pes,
                                       job->node_of_pe[job->command(command).first]));
  });
  hand_out(peCpus, commands, [](int /*command*/) { return cpus_per_pe(); });
  return 1;
} catch (const std::bad_alloc&) {
  return -1;
}
