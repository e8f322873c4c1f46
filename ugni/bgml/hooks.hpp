// The callbacks of BG1S_Configure, which run at the target: cb_map, cb_notify, cb_lock and cb_unlock. An
// origin asks for them by a message, and the target answers when it advances, or from its own thread.
#pragma once

#include <set>

#include "network.hpp"

namespace gnisim::bgml {

// The section guards it. It is not the Runtime's, since a program may configure before it starts BGML.
inline constinit BG1S_Configuration_t configuration{.consistency = BG1S_ConsistencyModel_Weak};

inline bool has_transfer_hooks() {
  return configuration.cb_map != nullptr || configuration.cb_notify != nullptr;
}

class Hooks {
 public:
  enum class Kind : uint32_t { arrival, completion, lock, unlock };

  // A request, or its answer.
  struct Note {
    Kind kind{};
    unsigned base = 0;
    unsigned bytes = 0;
    // A transfer's two notes share it.
    unsigned transfer = 0;
    // A lock's description, or a key.
    BGQuad quad{};
  };
  struct Letter {
    Note note;
    std::vector<uint64_t> addresses;
  };

  explicit Hooks(Network& network) : network_(network) {}

  // Gives a number by which to take the answer.
  uint64_t ask(const char* call, int rank, const Letter& request);
  // It ends the job if the answer can never come.
  std::optional<Letter> take_answer(const char* call, int rank, uint64_t number);
  // It serves others meanwhile, since that rank may be waiting for this one.
  Letter await_answer(const char* call, int rank, uint64_t number);

  // Gives how many requests it has served.
  unsigned serve();

 private:
  enum Tag : Mailboxes::Tag { request_tag, answer_tag, end_of_tags };
  struct Request {
    int origin;
    uint64_t number;
    Letter letter;
  };

  void send(const char* call, int rank, Tag tag, uint64_t number, const Letter& letter);
  void serve(Request request);
  void offer_lock(Request request);

  Network& network_;
  uint64_t last_number_ = 0;
  std::map<uint64_t, Letter> answers_;
  // The last answer of a rank that has ended may still lie in the mailbox. It is lost only after one more
  // look.
  std::set<int> doubted_;
  std::set<int> lost_;
  // Oldest first, each with the resource that it waits for.
  std::list<std::pair<Request, std::array<unsigned, 4>>> refused_;
};

}  // namespace gnisim::bgml
