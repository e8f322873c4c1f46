// Gives each of explore's runs the same standard input: a file from its start, what comes through a pipe, or
// nothing. A pipe is read only as far as some run takes it, since it may never end.
#pragma once

#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <deque>
#include <list>
#include <optional>
#include <string>

#include "nic_sim/host/unique_fd.hpp"

namespace gnisim::command {

class SharedInput {
 public:
  explicit SharedInput(boost::asio::io_context& io);

  UniqueFd open_for_run();
  // In a child, which must not keep another run's input from ending.
  void close_after_fork();

 private:
  using Descriptor = boost::asio::posix::basic_stream_descriptor<boost::asio::io_context::executor_type>;
  struct Feed {
    Descriptor pipe;
    size_t next_chunk = 0;
    bool is_writing = false;
  };

  void write_on(std::list<Feed>::iterator feed);
  void read_more();

  boost::asio::io_context& io_;
  // Set for a file.
  std::optional<off_t> start_;
  bool is_piped_ = false;
  // It is closed at its end.
  Descriptor source_;
  bool is_reading_ = false;
  std::string incoming_;
  std::deque<std::string> chunks_;
  size_t bytes_ = 0;
  std::list<Feed> feeds_;
};

}  // namespace gnisim::command
