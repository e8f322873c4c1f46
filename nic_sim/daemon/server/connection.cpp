#include "nic_sim/daemon/server/connection.hpp"

#include <sys/resource.h>
#include <sys/syscall.h>

#include <array>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "nic_sim/daemon/log.hpp"
#include "nic_sim/daemon/server/session.hpp"

namespace gnisim::daemon {
namespace {

namespace asio = boost::asio;
using Watched = asio::posix::stream_descriptor;
using boost::system::error_code;

// Such a job does without the one descriptor that is seldom needed.
bool is_short_of_files(const Job& job) {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  return job.roster.size() * files_per_pe > files.rlim_cur;
}

class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(asio::io_context& io, UniqueFd socket, pid_t peer, World& world, size_t& half_sent)
      : socket_(io, socket.release()),
        process_(io),
        unmap_events_(io),
        half_sent_(half_sent),
        loop_(world.machine.loop()),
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
    log(LogLevel::warning, "hung up on process {}: {}", session_.caller().pid, why);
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
    if (!session_.caller().process || process_.is_open() || is_short_of_files(*session_.caller().job)) return;
    const auto pidfd = static_cast<int>(syscall(SYS_pidfd_open, session_.caller().pid, 0));
    if (pidfd < 0) return;
    process_.assign(pidfd);
    process_.async_wait(Watched::wait_read,
                        [self = shared_from_this()](error_code /*error*/) { self->close(); });
  }

  void watch_unmappings() {
    const int events = session_.caller().process ? session_.caller().process->unmap_watch.fd() : -1;
    if (events < 0 || unmap_events_.is_open()) return;
    error_code error;
    unmap_events_.assign(events, error);
    // If nobody can read the events, the process must not wait for that.
    error ? session_.caller().process->unmap_watch.stop() : await_unmapping();
  }

  void await_unmapping() {
    unmap_events_.async_wait(Watched::wait_read,
                             [self = shared_from_this()](error_code /*error*/) { self->take_unmapping(); });
  }

  void take_unmapping() {
    if (!unmap_events_.is_open()) return;
    if (session_.caller().process->unmap_watch.take_event(loop_.now())) return await_unmapping();
    after(lock_retry_period, &Connection::take_unmapping);
  }

  void set_half_sent(bool is_half_sent) {
    half_sent_ += (is_half_sent ? 1 : 0) - (std::exchange(is_half_sent_, is_half_sent) ? 1 : 0);
  }

  void close() {
    if (!socket_.is_open()) return;
    set_half_sent(false);
    // The Process owns this descriptor, and closes it.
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
  const EventLoop& loop_;
  bool is_half_sent_ = false;
  Session session_;
  protocol::FrameReader reader_{protocol::request_bytes_max};
  Session::Answer answer_;
  size_t sent_ = 0;
  bool owes_answer_ = false;
  bool is_answering_ = false;
  // Whether it waits to read, and whether it waits to write.
  std::array<bool, 2> is_waiting_{};
  uint64_t reads_ = 0;
};

}  // namespace

void start_connection(boost::asio::io_context& io, UniqueFd socket, pid_t peer, World& world,
                      size_t& half_sent) {
  std::make_shared<Connection>(io, std::move(socket), peer, world, half_sent)->serve();
}

}  // namespace gnisim::daemon
