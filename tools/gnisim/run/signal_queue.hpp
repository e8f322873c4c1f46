// The signals that the launcher handles, queued in a signalfd for the event loop. Asio's signal_set would not
// do. It does not tell who sent a signal, which the supervisor needs, and its handlers would replace
// dispositions that the PEs must inherit, such as the ignored SIGHUP of nohup.
#pragma once

#include <sys/signalfd.h>

#include <array>
#include <csignal>
#include <optional>
#include <span>

#include "tools/gnisim/run/descriptor_watch.hpp"

namespace gnisim::command {

class SignalQueue {
 public:
  // Blocks the signals for good, so that one which comes after the job cannot replace its exit status.
  SignalQueue(boost::asio::io_context& io, std::span<const int> signals);

  DescriptorWatch& watch() { return queue_; }
  std::optional<signalfd_siginfo> take();
  // Whether the signal is in the queue. It stays there.
  static bool is_pending(int signal);
  // Whether it asks us to end. One that we were started to ignore, as under nohup, asks for nothing.
  static bool is_interruption(int signal);
  static constexpr std::array interruptions = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
  // The mask that the launcher was started with, which its children get back.
  const sigset_t& original_mask() const { return original_mask_; }

 private:
  sigset_t original_mask_{};
  DescriptorWatch queue_;
};

}  // namespace gnisim::command
