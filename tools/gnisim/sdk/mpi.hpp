// What gnisim knows of the MPI libraries on this machine.
#pragma once

#include "nic_sim/protocol/environment.hpp"
#include "tools/gnisim/options/options.hpp"
#include "tools/gnisim/sdk/linked_libraries.hpp"
#include "tools/gnisim/sdk/sdk.hpp"

namespace gnisim::command {

struct MpiFlags {
  Words compile;
  Words link;
};

// The compiler flags of the MPI that GNISIM_MPI names, or else of the one on the path. Without an MPI there
// are none.
MpiFlags mpi_flags(Language language);

struct MpiLibrary {
  MpiKind kind = MpiKind::none;
  std::string path;
};

// The MPI that a command uses. Its arguments count too, for wrappers such as env and valgrind.
MpiLibrary mpi_used_by(const Words& command);
// Such a one starts by Cray's PMI, and so needs no launcher of its own.
bool is_built_for_cray(const MpiLibrary& library);

// The start of a command line that runs ranks on this host.
Words mpi_launcher(const MpiLibrary& library, bool tag_output);

// The variables that let Open MPI run as root, and with more ranks than cores.
protocol::Variables mpi_permissions();

}  // namespace gnisim::command
