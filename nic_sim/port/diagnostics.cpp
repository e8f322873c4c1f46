#include "nic_sim/port/diagnostics.hpp"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <mutex>
#include <tuple>

#include "nic_sim/host/repeat_folder.hpp"
#include "nic_sim/protocol/environment.hpp"

namespace gnisim::port {
namespace {

std::atomic<Pe> own_pe{no_pe};
std::atomic<bool> job_explains{false};

struct Repeats {
  pid_t process = getpid();
  std::mutex mutex;
  RepeatFolder folder;
};

std::atomic<Repeats*> known_repeats{nullptr};

// Never destroyed, for the program's exit handlers. The child of a fork counts for itself.
Repeats& own_repeats() {
  Repeats* known = known_repeats;
  if (known != nullptr && known->process == getpid()) return *known;
  auto fresh = std::make_unique<Repeats>();
  return known_repeats.compare_exchange_strong(known, fresh.get()) ? *fresh.release() : *known;
}

bool is_asked_for() {
  const char* value = getenv(protocol::explain_variable);
  return value != nullptr && *value != '\0' && std::strcmp(value, "0") != 0;
}

}  // namespace

void start_diagnostics(Pe pe, bool explain) {
  own_pe = pe;
  job_explains = explain;
}

bool explaining() { return job_explains || is_asked_for(); }

void say_folded(const std::string& line) {
  Repeats& repeats = own_repeats();
  const std::lock_guard lock(repeats.mutex);
  for (const std::string& shown : repeats.folder.add(line)) say("%s", shown.c_str());
}

void tell_of_repeats() {
  Repeats* repeats = known_repeats;
  if (repeats == nullptr || repeats->process != getpid()) return;
  // The caller may be a signal handler that has interrupted the lock's owner.
  for (int tries_left = 1000; !repeats->mutex.try_lock(); poll(nullptr, 0, 1)) {
    if (--tries_left == 0) return;
  }
  const std::lock_guard lock(repeats->mutex, std::adopt_lock);
  repeats->folder.take_counts([](const std::string& line, uint64_t count) {
    say("%s (%" PRIu64 " times in all)", line.c_str(), count);
  });
}

void say(const char* format, ...) {
  std::array<char, 1024> line{};
  const Pe pe = own_pe;
  auto used =
      static_cast<size_t>(pe == no_pe ? snprintf(line.data(), line.size(), "gnisim: ")
                                      : snprintf(line.data(), line.size(), "gnisim: PE %u: ", raw(pe)));
  va_list values;
  va_start(values, format);
  vsnprintf(&line[used], line.size() - used, format, values);
  va_end(values);
  used = std::strlen(line.data());
  line[used] = '\n';
  std::ignore = write(STDERR_FILENO, line.data(), used + 1);
}

}  // namespace gnisim::port
