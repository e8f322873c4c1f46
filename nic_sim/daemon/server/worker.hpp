// The daemon's Background: one more thread, which starts when it is first needed, and pipes that Asio reads.
#pragma once

#include <boost/asio/io_context.hpp>
#include <boost/asio/thread_pool.hpp>
#include <functional>
#include <mutex>
#include <optional>
#include <string>

#include "nic_sim/daemon/diagnose/background.hpp"

namespace gnisim::daemon {

class Worker : public Background {
 public:
  explicit Worker(boost::asio::io_context& io) : io_(io) {}

  void run(std::function<void()> work, std::function<void()> then) override;
  pid_t fork() override;
  void read_to_end(UniqueFd pipe, std::function<void(const std::string&)> then) override;

 private:
  boost::asio::io_context& io_;
  // The thread holds it while it works.
  std::mutex working_;
  std::optional<boost::asio::thread_pool> thread_;
};

}  // namespace gnisim::daemon
