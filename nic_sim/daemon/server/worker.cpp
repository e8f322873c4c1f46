#include "nic_sim/daemon/server/worker.hpp"

#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/read.hpp>
#include <memory>
#include <utility>

namespace gnisim::daemon {

void Worker::run(std::function<void()> work, std::function<void()> then) {
  if (!thread_) thread_.emplace(1);
  boost::asio::post(*thread_, [this, work = std::move(work), then = std::move(then)]() mutable {
    const std::lock_guard lock(working_);
    std::exchange(work, nullptr)();
    // What `then` holds belongs to the daemon's own thread, so no copy of it stays here.
    boost::asio::post(io_, std::exchange(then, nullptr));
  });
}

pid_t Worker::fork() {
  const std::lock_guard lock(working_);
  return ::fork();
}

void Worker::read_to_end(UniqueFd pipe, std::function<void(const std::string&)> then) {
  struct Reading {
    boost::asio::posix::stream_descriptor pipe;
    std::string text;
  };
  const auto reading = std::make_shared<Reading>(Reading{{io_, pipe.release()}});
  boost::asio::async_read(reading->pipe, boost::asio::dynamic_buffer(reading->text),
                          [reading, then = std::move(then)](boost::system::error_code /*end*/,
                                                            size_t /*bytes*/) { then(reading->text); });
}

}  // namespace gnisim::daemon
