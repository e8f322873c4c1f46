#include "nic_sim/daemon/server.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>

#include "nic_sim/daemon/links/tcp_mesh.hpp"
#include "nic_sim/daemon/log.hpp"
#include "nic_sim/daemon/refuse.hpp"
#include "nic_sim/daemon/session.hpp"
#include "nic_sim/host/scheduling.hpp"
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
// It wakes this long before a transaction is due, and spins for the rest.
constexpr Duration wake_up_time = 100us;
// A core that has been idle for long is slower to wake.
constexpr Duration long_sleep = 4ms;
constexpr Duration wake_up_time_after_long_sleep = 400us;
constexpr Duration starter_check_period = 100ms;

class Connection : public std::enable_shared_from_this<Connection> {
 public:
  // `half_sent` counts the connections that have yet to send the rest of an answer.
  Connection(asio::io_context& io, UniqueFd socket, pid_t peer, World& world, size_t& half_sent)
      : socket_(io, socket.release()),
        process_(io),
        unmap_events_(io),
        half_sent_(half_sent),
        session_(world, peer, [this](Session::Answer answer) { take(std::move(answer)); }) {}

  Connection(const Connection&) = delete;
  ~Connection() {
    if (unmap_events_.is_open()) unmap_events_.release();
  }

  void serve() {
    if (!socket_.is_open()) return;
    try {
      protocol::FrameReader::Frame request;
      while (flush()) {
        if (!owes_answer_ && reader_.next(request)) {
          owes_answer_ = is_answering_ = true;
          session_.answer(std::move(request));
          is_answering_ = false;
          watch_process();
          watch_unmappings();
          continue;
        }
        const auto read = reader_.read_from(socket_.native_handle());
        if (read == protocol::FrameReader::Read::closed) return close();
        if (read == protocol::FrameReader::Read::would_block) return wait(Watched::wait_read);
        // Others get their turn between two reads of a long or endless stream.
        if (++reads_ % 16 == 0)
          return asio::post(socket_.get_executor(), [self = shared_from_this()] { self->serve(); });
      }
      if (protocol::is_passing_shortage(errno))
        return after(protocol::shortage_retry_period, &Connection::serve);
      if (errno != EAGAIN) return close();
      wait(Watched::wait_write);
    } catch (const protocol::Malformed& error) {
      hang_up(Code::invalid_param, error.what());
    } catch (const std::bad_alloc&) {
      hang_up(Code::no_memory, "the daemon is out of memory");
    }
  }

 private:
  void hang_up(Code code, std::string_view why) {
    log_warning(fmt::format("hung up on process {}: {}", session_.peer(), why));
    protocol::send_some(socket_.native_handle(), protocol::make_frame(static_cast<uint16_t>(code), why), {});
    close();
  }

  void after(Duration delay, void (Connection::*work)()) {
    auto timer = std::make_shared<asio::steady_timer>(socket_.get_executor(), delay);
    timer->async_wait([timer, self = shared_from_this(), work](error_code /*error*/) { (*self.*work)(); });
  }

  void take(Session::Answer answer) {
    answer_ = std::move(answer);
    owes_answer_ = false;
    if (!is_answering_) asio::post(socket_.get_executor(), [self = shared_from_this()] { self->serve(); });
  }

  void wait(Watched::wait_type event) {
    if (std::exchange(is_waiting_.at(event), true)) return;
    socket_.async_wait(event, [self = shared_from_this(), event](error_code /*error*/) {
      self->is_waiting_.at(event) = false;
      self->serve();
    });
  }

  // False, with errno set, if some of the answer is left.
  bool flush() {
    while (sent_ < answer_.frame.size()) {
      std::vector<int> fds;
      for (const UniqueFd& fd : answer_.fds) fds.push_back(fd.get());
      const ssize_t count =
          protocol::send_some(socket_.native_handle(), std::string_view(answer_.frame).substr(sent_), fds);
      set_half_sent(count < 0);
      if (count < 0) return false;
      sent_ += static_cast<size_t>(count);
      answer_.fds.clear();
    }
    std::string().swap(answer_.frame);
    sent_ = 0;
    return true;
  }

  // A child may keep the socket open after the process has gone, so watch the process too.
  void watch_process() {
    if (session_.process() == nullptr || process_.is_open()) return;
    const auto pidfd = static_cast<int>(syscall(SYS_pidfd_open, session_.peer(), 0));
    if (pidfd < 0) return;
    process_.assign(pidfd);
    process_.async_wait(Watched::wait_read,
                        [self = shared_from_this()](error_code /*error*/) { self->close(); });
  }

  void watch_unmappings() {
    const int events = session_.process() != nullptr ? session_.process()->unmap_watch.fd() : -1;
    if (events < 0 || unmap_events_.is_open()) return;
    error_code error;
    unmap_events_.assign(events, error);
    // Nobody would read the events, and the process would wait for that.
    error ? session_.process()->unmap_watch.stop() : await_unmapping();
  }

  void await_unmapping() {
    unmap_events_.async_wait(Watched::wait_read,
                             [self = shared_from_this()](error_code /*error*/) { self->take_unmapping(); });
  }

  void take_unmapping() {
    if (!unmap_events_.is_open()) return;
    if (session_.process()->unmap_watch.take_events()) return await_unmapping();
    after(lock_retry_period, &Connection::take_unmapping);
  }

  void set_half_sent(bool is_half_sent) {
    half_sent_ += (is_half_sent ? 1 : 0) - (std::exchange(is_half_sent_, is_half_sent) ? 1 : 0);
  }

  void close() {
    if (!socket_.is_open()) return;
    set_half_sent(false);
    // The descriptor is the process's.
    if (unmap_events_.is_open()) unmap_events_.release();
    session_.close();
    error_code ignored;
    socket_.close(ignored);
    process_.close(ignored);
  }

  Watched socket_;
  Watched process_;
  Watched unmap_events_;
  size_t& half_sent_;
  bool is_half_sent_ = false;
  Session session_;
  protocol::FrameReader reader_{protocol::request_bytes_max};
  Session::Answer answer_;
  size_t sent_ = 0;
  bool owes_answer_ = false;
  bool is_answering_ = false;
  // To read, and to write.
  std::array<bool, 2> is_waiting_{};
  uint64_t reads_ = 0;
};

class Server {
 public:
  Server(UniqueFd listener, const ServerSettings& settings)
      : standing_(settings.standing),
        listener_(io_, listener.release()),
        doorbell_(io_, checked(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "cannot make the doorbell")),
        signals_(io_, SIGINT, SIGTERM, SIGHUP),
        world_(
            settings.name, settings.defaults,
            [this](Duration delay, std::function<void()> work) { later(delay, std::move(work)); },
            doorbell_.native_handle(),
            standing_ ? MeshMaker() : [this](Mesh::Listener& events) { return make_tcp_mesh(io_, events); }) {
    listener_.non_blocking(true);
    signals_.async_wait([this](error_code /*error*/, int /*signal*/) { world_.stop_requested = true; });
    if (!standing_) watch_starter(settings.starter);
    accept();
    hear_doorbell();
  }

  void run() {
    auto last_work = Clock::now();
    while (!world_.stop_requested && (standing_ || half_sent_ != 0 || !world_.machine.has_finished_work())) {
      if (world_.pump()) last_work = Clock::now();
      const auto now = Clock::now();
      const Duration margin = world_.scheduler.wake_time({}) - last_work < long_sleep
                                  ? wake_up_time
                                  : wake_up_time_after_long_sleep;
      const auto wake_time = world_.scheduler.wake_time(margin);
      world_.scheduler.give_warning(margin);
      if (now >= wake_time || (now - last_work < spin_time && world_.machine.spare_cores() > 0)) {
        // Hosts may share real cores, as containers do, and each counts only its own PEs.
        if (io_.poll() == 0 && world_.hosts.is_spanning()) sched_yield();
      } else {
        set_alarm(wake_time);
        world_.scheduler.prepare_to_sleep() ? io_.run_one() : io_.poll();
        world_.scheduler.wake_up();
      }
    }
    world_.hosts.pump();
  }

 private:
  void later(Duration delay, std::function<void()> work) {
    auto timer = std::make_shared<asio::steady_timer>(io_, delay);
    timer->async_wait([timer, work = std::move(work)](error_code /*error*/) { work(); });
  }

  // A daemon that was started for a launch which never comes ends by itself.
  void watch_starter(pid_t starter) {
    if (!world_.machine.launches().empty()) return;
    world_.stop_requested |= getppid() != starter && !world_.linking.has_live_rank();
    later(starter_check_period, [this, starter] { watch_starter(starter); });
  }

  // One that is set for sooner stays: it only wakes the loop once too often.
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
      return log_warning(fmt::format("refused a connection from user {}: {}", peer.uid, why));
    }
    std::make_shared<Connection>(io_, std::move(socket), peer.pid, world_, half_sent_)->serve();
  }

  // Out of descriptors. The spare one lets us tell the caller, who would otherwise wait for ever.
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

  bool standing_;
  size_t half_sent_ = 0;
  asio::io_context io_{BOOST_ASIO_CONCURRENCY_HINT_UNSAFE_IO};
  Watched listener_;
  Watched doorbell_;
  uint64_t rings_ = 0;
  asio::steady_timer alarm_{io_};
  Clock::time_point alarm_time_ = never;
  UniqueFd spare_{open("/dev/null", O_RDONLY | O_CLOEXEC)};
  asio::signal_set signals_;
  World world_;
};

}  // namespace

void serve(UniqueFd listener, const ServerSettings& settings,
           const std::function<void()>& before_hanging_up) {
  start_log(settings.standing);
  // A job takes up to six descriptors a PE here.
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
