// Where no launcher judges a run, the last process to exit fetches the verdict and takes its status.
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "nic_sim/host/proc.hpp"
#include "nic_sim/port/crash.hpp"
#include "nic_sim/port/diagnostics.hpp"
#include "nic_sim/port/port.hpp"

namespace gnisim::port {

bool Port::awaits_judgement() {
  const Port* port = if_open();
  return port != nullptr && port->page().wants(ProcessPage::farewell) && !port->has_left_ &&
         port->is_own_process();
}

int Port::take_judgement() try {
  Port& port = *if_open();
  if (port.has_left_.exchange(true)) return 0;
  std::optional<protocol::Judgement> judgement;
  while (!(judgement = port.ask(protocol::Leave{})))
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  for (const std::string& line : judgement->lines) write_all(STDERR_FILENO, "gnisim: " + line + '\n');
  return judgement->status;
} catch (const std::exception& error) {
  say("the run cannot be judged: %s", error.what());
  return own_error_status;
}

void Port::take_leave(int status, void* /*unused*/) {
  tell_of_exit(status);
  if ((status & 0xFF) != 0 || !awaits_judgement()) return;
  std::fflush(nullptr);
  // The C library goes on with the handlers that are left.
  if (const int verdict = take_judgement(); verdict != 0) std::exit(verdict);
}

}  // namespace gnisim::port
