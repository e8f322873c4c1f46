#include "nic_sim/daemon/server/session.hpp"

#include <fmt/format.h>

#include <array>
#include <boost/core/demangle.hpp>
#include <optional>
#include <tuple>
#include <utility>
#include <variant>

#include "nic_sim/daemon/log.hpp"
#include "nic_sim/daemon/server/call.hpp"
#include "nic_sim/host/proc.hpp"

namespace gnisim::daemon {
namespace {

template <class Family, class... Others>
void serve_in(std::type_identity<std::tuple<Family, Others...>> /*families*/, const Call& call, size_t number,
              std::string_view body) {
  if constexpr (sizeof...(Others) != 0) {
    if (number >= std::variant_size_v<Family>)
      return serve_in(std::type_identity<std::tuple<Others...>>(), call, number - std::variant_size_v<Family>,
                      body);
  }
  serve_family<Family>(call, number, body);
}

void serve(const Call& call, uint16_t number, std::string_view body) {
  serve_in(std::type_identity<protocol::RequestFamilies>(), call, number, body);
}

template <class... Messages>
std::string name_of_request(std::type_identity<std::variant<Messages...>> /*all*/, uint16_t number) {
  const std::array names = {typeid(Messages).name()...};
  const std::string name =
      number < names.size() ? boost::core::demangle(names[number]) : std::to_string(number);
  return name.substr(name.rfind(':') + 1);
}

// A process that ends or calls exec has given up its memory by the time that its socket closes. One that
// still has it has closed our descriptors. Its peers' transfers fail from now on, and may end the job before
// it finds that out.
void tell_of_closed_socket(const Process& process, Notices& notices) {
  char byte = 0;
  // Nothing is mapped at address 0, and reading there fails only as long as the memory exists.
  if (process.domains.empty() || process.is_killed || pread(process.space->memory_file(), &byte, 1, 0) == 0 ||
      errno != EIO || read_file(fmt::format("/proc/{}/cmdline", process.pid)).empty())
    return;
  notices.say(fmt::format("PE {} has closed descriptors of gnisim, so transfers to it fail from now on",
                          raw(process.pe)));
}

}  // namespace

void serve_without_files(World& world, Caller& caller, uint16_t number, std::string_view body,
                         const Respond& respond) {
  protocol::Fds received;
  protocol::Fds sent;
  serve({world, caller, received, sent, respond}, number, body);
}

void Session::answer(protocol::FrameReader::Frame request) {
  if (is_logged(LogLevel::trace))
    log(LogLevel::trace, "process {} asks {}", caller_.pid,
        name_of_request(std::type_identity<protocol::Request>(), request.kind));
  const auto sent = std::make_shared<protocol::Fds>();
  const Respond respond = [deliver = std::weak_ptr(deliver_), sent, pid = caller_.pid](Reply reply) {
    if (!reply.is_success()) log(LogLevel::debug, "process {} is refused: {}", pid, reply.body);
    if (const auto open = deliver.lock())
      (*open)({protocol::make_frame(static_cast<uint16_t>(reply.code), reply.body),
               reply.is_success() ? std::move(*sent) : protocol::Fds()});
  };
  try {
    if (request.lost_fds) {
      // The PE's peers fail too, and may end the job before it can say why.
      if (caller_.job) caller_.job->run().notices.say_folded(out_of_files);
      return respond({Code::no_resource, out_of_files});
    }
    // A request comes after the posts that its process made before it. Only some options ask for sites or
    // refusals, and they must not change a simulated order.
    const bool is_simulated = caller_.process && caller_.job->simulation;
    if (is_simulated) caller_.job->simulation->catch_up();
    if (caller_.process && request.kind != protocol::number_of<protocol::NoteSite>() &&
        !(is_simulated && request.kind == protocol::number_of<protocol::AskRefusal>()))
      world_.machine.rings().drain(*caller_.process);
    if (!world_.linking.relay(caller_, request.kind, request.body, *sent, respond))
      serve({world_, caller_, request.fds, *sent, respond}, request.kind, request.body);
  } catch (const Exhausted& refused) {
    caller_.job->note_exhaustion(caller_.pe, refused);
    respond_to_exception(respond);
  } catch (const std::exception&) {
    respond_to_exception(respond);
  }
}

void Session::close() {
  deliver_.reset();
  if (caller_.process) {
    tell_of_closed_socket(*caller_.process, caller_.job->run().notices);
    world_.machine.detach(caller_.job, *caller_.process);
    caller_.process.reset();
    caller_.job.reset();
    world_.linking.note_detached();
  }
  if (caller_.launch) world_.machine.close_launch(*std::exchange(caller_.launch, std::nullopt));
}

}  // namespace gnisim::daemon
