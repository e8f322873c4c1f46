#include "nic_sim/daemon/dispatch.hpp"

#include <system_error>

namespace gnisim::daemon {

void respond_to_exception(const Respond& respond) try { throw; } catch (const protocol::Malformed&) {
  throw;
} catch (const protocol::Refusal& refused) {
  respond({refused.code, refused.what()});
} catch (const std::bad_alloc&) {
  respond({Code::no_memory, "the daemon is out of memory"});
} catch (const std::system_error& error) {
  if (error.code() == std::errc::not_enough_memory)
    return respond(
        {Code::no_memory,
         fmt::format("the daemon is out of memory: {}; free some, or raise its ulimit -v", error.what())});
  respond({Code::no_resource, error.code() == std::errc::too_many_files_open ? out_of_files : error.what()});
} catch (const std::exception& error) {
  respond({Code::invalid_param, error.what()});
}

}  // namespace gnisim::daemon
