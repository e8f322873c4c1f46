#include "tools/gnisim/options/run_options.hpp"

#include <array>

#include "nic_sim/faults/values.hpp"

namespace gnisim::command {

uint32_t parse_pe_count(std::string_view text) {
  const uint64_t count = faults::parse_count(text);
  if (count == 0 || count > pes_max)
    throw faults::BadInput(fmt::format("{} is not a number of PEs from 1 to {}", count, pes_max));
  return static_cast<uint32_t>(count);
}

MpiKind parse_mpi_kind(std::string_view text) {
  constexpr std::array<std::string_view, 3> names = {"none", "openmpi", "mpich"};
  return static_cast<MpiKind>(faults::parse_choice(text, names, "MPI"));
}

uint32_t parse_id(std::string_view text) {
  const uint64_t id = faults::parse_count(text);
  if (id > UINT32_MAX) throw faults::BadInput(faults::in_quotes(text) + " is larger than any id");
  return static_cast<uint32_t>(id);
}

}  // namespace gnisim::command
