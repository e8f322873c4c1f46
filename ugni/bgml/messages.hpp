// Two-sided messages. They go through the mailboxes, which keep their order, and their handlers run only
// within the program's calls.
#pragma once

#include "callbacks.hpp"
#include "network.hpp"

namespace gnisim::bgml {

struct Handlers {
  cb_BG2S_RecvShort on_short;
  cb_BG2S_Recv on_long;
  cb_BG2S_Control on_control;
};
// The section guards them. Until they are set, messages wait.
inline constinit std::optional<Handlers> handlers;

// The collectives' tags lie above these.
enum MessageTag : Mailboxes::Tag { plain_message, control_message, end_of_messages };

class Messages {
 public:
  Messages(Network& network, Callbacks& callbacks) : network_(network), callbacks_(callbacks) {}

  // A control message has no `msginfo`.
  void send(const char* call, int rank, const BGQuad* msginfo, std::span<const char> data,
            const BGML_Callback_t& done);
  // Gives how many it has handed to their handlers.
  unsigned deliver();

 private:
  void deliver(const Mailboxes::Message& message);

  Network& network_;
  Callbacks& callbacks_;
  // Of the messages that have been called back before they have landed.
  size_t buffered_bytes_ = 0;
};

}  // namespace gnisim::bgml
