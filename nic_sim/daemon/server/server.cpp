#include "nic_sim/daemon/server/server.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/eventfd.h>
#include <sys/resource.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <chrono>
#include <memory>
#include <utility>

#include "nic_sim/daemon/links/tcp_mesh.hpp"
#include "nic_sim/daemon/log.hpp"
#include "nic_sim/daemon/server/connection.hpp"
#include "nic_sim/daemon/server/session.hpp"
#include "nic_sim/daemon/server/worker.hpp"
#include "nic_sim/daemon/time/host_loop.hpp"
#include "nic_sim/host/node_folders.hpp"
#include "nic_sim/host/scheduling.hpp"
#include "nic_sim/host/spin_habit.hpp"
#include "nic_sim/host/system_error.hpp"
#include "nic_sim/protocol/codec.hpp"

namespace gnisim::daemon {
namespace {

namespace asio = boost::asio;
using namespace std::chrono_literals;
using Watched = asio::posix::stream_descriptor;
using boost::system::error_code;

// How long the daemon looks for more work before it sleeps, if a core is to spare.
constexpr Duration spin_time = 200us;
constexpr Duration spin_time_for_holder = 40us;
// The daemon wakes this long before an event is due, and spins for the rest.
constexpr Duration wake_up_time = 100us;
// A core that has been idle for long is slower to wake.
constexpr Duration long_sleep = 4ms;
constexpr Duration wake_up_time_after_long_sleep = 400us;
constexpr uint32_t rounds_per_poll_when_simulating = 16;
constexpr Duration starter_check_period = 100ms;

class Server {
 public:
  Server(UniqueFd listener, const ServerSettings& settings)
      : listener_(io_, listener.release()),
        doorbell_(io_, checked(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "cannot make the doorbell")),
        signals_(io_, SIGINT, SIGTERM, SIGHUP),
        world_(settings.name, settings.defaults, settings.standing,
               {loop_, worker_, doorbell_.native_handle(),
                settings.standing ? MeshMaker()
                                  : [this](Mesh::Listener& events) { return make_tcp_mesh(io_, events); }},
               serve_without_files) {
    world_.machine.after_launch = [socket = settings.socket_path](LaunchId launch) {
      remove_node_folders(node_folders_of(socket, raw(launch)));
    };
    listener_.non_blocking(true);
    signals_.async_wait([this](error_code /*error*/, int /*signal*/) { world_.is_stop_requested = true; });
    if (!settings.standing) watch_starter(settings.starter);
    accept();
    hear_doorbell();
  }

  void run() {
    Machine& machine = world_.machine;
    ModelTime last_work = loop_.now();
    uint32_t rounds = 0;
    while (!world_.is_stop_requested &&
           (world_.is_standing || half_sent_ != 0 || !machine.has_finished_work())) {
      const bool has_worked = work();
      const ModelTime now = loop_.now();
      if (has_worked) last_work = now;
      const ModelTime next = loop_.next_time();
      const Duration wake_up = next - last_work < long_sleep ? wake_up_time : wake_up_time_after_long_sleep;
      // A simulation's timers need not be punctual, and spinning for them would take the holder's core.
      const Duration margin = machine.is_simulating() ? Duration{} : wake_up;
      if (machine.spare_cores() >= 0) loop_.herald_next(margin);
      if (next - now <= margin || is_spinning(has_worked, now - last_work)) {
        // A look at the sockets takes as long as the rest of a turn, and most turns need none.
        if (machine.is_simulating() && ++rounds % rounds_per_poll_when_simulating != 0) continue;
        // Hosts may share real cores, as containers do, and each counts only its own PEs.
        if (io_.poll() == 0 && world_.linking.is_spanning()) sched_yield();
      } else if (!machine.has_finished_work() || world_.is_standing || half_sent_ != 0) {
        if (next != end_of_time) set_alarm(HostLoop::host_time(next - margin));
        machine.rings().prepare_to_sleep() ? io_.run_one() : io_.poll();
        machine.rings().wake_up();
      }
    }
    world_.linking.pump();
  }

 private:
  // A simulated job needs only two cores, however many its PEs. But nobody tells whether other jobs have
  // those.
  bool is_spinning(bool has_worked, Duration idle) {
    const Machine& machine = world_.machine;
    if (!machine.is_simulating()) return idle < spin_time && machine.spare_cores() > 0;
    if (has_worked) {
      if (awaits_holder_) spin_habit_.note_success();
      awaits_holder_ = spin_habit_.is_worth_trying();
    } else if (idle >= spin_time_for_holder && std::exchange(awaits_holder_, false)) {
      spin_habit_.note_failure();
    }
    return awaits_holder_;
  }

  // Does a bounded amount of each kind of work. False if there was none.
  bool work() {
    const bool has_read = world_.machine.rings().poll();
    const bool has_run = loop_.run_due();
    return world_.linking.pump() || has_read || has_run;
  }

  // The loop's events wake the daemon early to spin, which these are not worth.
  void later(Duration delay, std::function<void()> task) {
    auto timer = std::make_shared<asio::steady_timer>(io_, delay);
    timer->async_wait([timer, task = std::move(task)](error_code /*error*/) { task(); });
  }

  // A daemon that was started for a launch which never comes ends by itself.
  void watch_starter(pid_t starter) {
    if (!world_.machine.launches().empty()) return;
    world_.is_stop_requested |= getppid() != starter && !world_.linking.has_live_rank();
    later(starter_check_period, [this, starter] { watch_starter(starter); });
  }

  // An alarm that is set for sooner stays: it only wakes the loop once too often.
  void set_alarm(Clock::time_point time) {
    if (time >= alarm_time_) return;
    alarm_.expires_at(alarm_time_ = time);
    alarm_.async_wait([this](error_code error) { alarm_time_ = error ? alarm_time_ : never; });
  }

  void accept() {
    for (;;) {
      UniqueFd socket(accept4(listener_.native_handle(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
      if (socket) {
        admit(std::move(socket));
      } else if (errno == EAGAIN) {
        return listener_.async_wait(Watched::wait_read, [this](error_code /*error*/) { accept(); });
      } else if (errno != ECONNABORTED && errno != EINTR) {
        return turn_away();
      }
    }
  }

  void admit(UniqueFd socket) {
    ucred peer{};
    socklen_t size = sizeof peer;
    if (getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 || peer.uid != geteuid()) {
      const std::string why = "a daemon serves only the user who started it";
      protocol::send_some(socket.get(), protocol::make_frame(raw(Code::no_permission), why), {});
      return log(LogLevel::warning, "refused a connection from user {}: {}", peer.uid, why);
    }
    start_connection(io_, std::move(socket), peer.pid, world_, half_sent_);
  }

  // The daemon is out of descriptors. The spare one lets us tell the caller, who would otherwise wait for
  // ever.
  void turn_away() {
    spare_.reset();
    if (const UniqueFd socket(
            accept4(listener_.native_handle(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
        socket) {
      protocol::send_some(socket.get(), protocol::make_frame(raw(Code::no_resource), out_of_files), {});
    }
    spare_ = UniqueFd(open("/dev/null", O_RDONLY | O_CLOEXEC));
    later(10ms, [this] { accept(); });
  }

  void hear_doorbell() {
    doorbell_.async_read_some(asio::buffer(&rings_, sizeof rings_),
                              [this](error_code /*error*/, size_t /*bytes*/) { hear_doorbell(); });
  }

  // It comes first, since whatever has a timer must go before it.
  HostLoop loop_;
  size_t half_sent_ = 0;
  asio::io_context io_{BOOST_ASIO_CONCURRENCY_HINT_UNSAFE_IO};
  Watched listener_;
  Watched doorbell_;
  uint64_t rings_ = 0;
  asio::steady_timer alarm_{io_};
  Clock::time_point alarm_time_ = never;
  UniqueFd spare_{open("/dev/null", O_RDONLY | O_CLOEXEC)};
  asio::signal_set signals_;
  Worker worker_{io_};
  World world_;
  SpinHabit spin_habit_;
  bool awaits_holder_ = false;
};

}  // namespace

void serve(UniqueFd listener, const ServerSettings& settings,
           const std::function<void()>& before_hanging_up) {
  start_log(settings.standing);
  if (settings.defaults.log_level) set_log_level(*settings.defaults.log_level);
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
  signal(SIGPIPE, SIG_IGN);
  // A trace that grows past a limit on files only ends early, and the processes that take stacks reap
  // themselves.
  signal(SIGXFSZ, SIG_IGN);
  signal(SIGCHLD, SIG_IGN);
  ask_for_prompt_wake_ups();
  Server server(std::move(listener), settings);
  server.run();
  before_hanging_up();
}

}  // namespace gnisim::daemon
