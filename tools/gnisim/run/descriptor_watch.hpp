// A descriptor of the launcher's own, which the event loop watches for input. Asio makes such a descriptor
// non-blocking, so it must never be a standard stream, which other processes share.
#pragma once

#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <system_error>

#include "nic_sim/host/unique_fd.hpp"

namespace gnisim::command {

class DescriptorWatch {
 public:
  // Throws std::system_error.
  DescriptorWatch(boost::asio::io_context& io, UniqueFd fd) : descriptor_(io) {
    boost::system::error_code error;
    descriptor_.assign(fd.get(), error);
    if (!error) fd.release(), descriptor_.non_blocking(true, error);
    if (error) throw std::system_error(error.value(), std::generic_category(), "cannot watch a descriptor");
  }

  bool is_open() const { return descriptor_.is_open(); }
  int fd() { return descriptor_.native_handle(); }
  void close() { descriptor_.close(); }

  // Calls `then` once. By that time the input may have been read, or the descriptor closed, by other code.
  template <class Then>
  void when_readable(Then then) {
    descriptor_.async_wait(Descriptor::wait_read,
                           [then = std::move(then)](const boost::system::error_code& error) {
                             if (!error) then();
                           });
  }

 private:
  using Descriptor = boost::asio::posix::basic_stream_descriptor<boost::asio::io_context::executor_type>;

  Descriptor descriptor_;
};

}  // namespace gnisim::command
