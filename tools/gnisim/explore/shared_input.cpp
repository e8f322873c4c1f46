#include "tools/gnisim/explore/shared_input.hpp"

#include <poll.h>
#include <sys/stat.h>

#include <boost/asio/write.hpp>
#include <utility>

#include "nic_sim/host/pipe.hpp"
#include "tools/gnisim/failure.hpp"

namespace gnisim::command {
namespace {

constexpr size_t chunk_bytes = size_t{64} << 10;
constexpr size_t bytes_max = size_t{1} << 30;

// Opening it anew gives a place and flags of our own. A socket cannot be opened so.
UniqueFd reopen_input(int flags) {
  UniqueFd own(open("/proc/self/fd/0", O_RDONLY | O_CLOEXEC | flags));
  return own ? std::move(own) : UniqueFd(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0));
}

}  // namespace

SharedInput::SharedInput(boost::asio::io_context& io) : io_(io), source_(io) {
  struct stat status {};
  fstat(STDIN_FILENO, &status);
  if (S_ISREG(status.st_mode)) start_ = lseek(STDIN_FILENO, 0, SEEK_CUR);
  is_piped_ = S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode);
  if (is_piped_) source_.assign(reopen_input(O_NONBLOCK).release());
}

UniqueFd SharedInput::open_for_run() {
  if (start_) {
    UniqueFd file = reopen_input(0);
    lseek(file.get(), *start_, SEEK_SET);
    return file;
  }
  if (!is_piped_) return UniqueFd(open("/dev/null", O_RDONLY | O_CLOEXEC));
  // The source may stay silent for good, and then no write finds that a run has ended.
  std::erase_if(feeds_, [](Feed& feed) {
    pollfd reader{feed.pipe.native_handle(), 0, 0};
    return !feed.is_writing && poll(&reader, 1, 0) != 0;
  });
  Pipe pipe = make_pipe();
  write_on(feeds_.insert(feeds_.end(), {Descriptor(io_, pipe.write_end.release())}));
  return std::move(pipe.read_end);
}

void SharedInput::close_after_fork() {
  for (Feed& feed : feeds_) close(feed.pipe.native_handle());
}

void SharedInput::write_on(std::list<Feed>::iterator feed) {
  if (feed->next_chunk == chunks_.size())
    return source_.is_open() ? read_more() : static_cast<void>(feeds_.erase(feed));
  feed->is_writing = true;
  boost::asio::async_write(feed->pipe, boost::asio::buffer(chunks_[feed->next_chunk++]),
                           [this, feed](const boost::system::error_code& error, size_t /*count*/) {
                             feed->is_writing = false;
                             error ? static_cast<void>(feeds_.erase(feed)) : write_on(feed);
                           });
}

void SharedInput::read_more() {
  if (std::exchange(is_reading_, true)) return;
  if (bytes_ > bytes_max)
    fail("explore keeps at most 1 GiB of piped input; put it into a file, and redirect that");
  incoming_.resize(chunk_bytes);
  source_.async_read_some(
      boost::asio::buffer(incoming_), [this](const boost::system::error_code& error, size_t count) {
        error ? source_.close() : static_cast<void>(chunks_.push_back(incoming_.substr(0, count)));
        bytes_ += count;
        is_reading_ = false;
        for (auto feed = feeds_.begin(); feed != feeds_.end();) {
          if (const auto waiting = feed++; !waiting->is_writing) write_on(waiting);
        }
      });
}

}  // namespace gnisim::command
