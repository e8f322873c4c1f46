#include "nic_sim/protocol/card_exchange.hpp"

#include <dlfcn.h>
#include <netinet/in.h>
#include <pmix.h>
#include <poll.h>
#include <sys/socket.h>

#include <memory>
#include <thread>

#include "nic_sim/host/modules.hpp"
#include "nic_sim/host/proc.hpp"
#include "nic_sim/host/system_error.hpp"

namespace gnisim::protocol {
namespace {

constexpr const char* card_key = "gnisim.card";

// The launcher's store of keys and values. The process's MPI may share the connection, before or after us.
class Store {
 public:
  virtual ~Store() = default;
  // Returns when all ranks have.
  virtual void publish(Pe own, const std::string& card) = 0;
  virtual std::string fetch(Pe pe) = 0;
  virtual JobSize size() = 0;
  virtual void finish() = 0;
};

// It is loaded only when needed, since it is large and few jobs span hosts.
class PmixStore : public Store {
 public:
  PmixStore() {
    // Not by its name, against which a static link would warn. There the command does this instead.
    auto* load = reinterpret_cast<decltype(&dlopen)>(dlsym(RTLD_DEFAULT, "dlopen"));
    library_ = load != nullptr ? load("libpmix.so.2", RTLD_NOW | RTLD_GLOBAL) : nullptr;
    if (library_ == nullptr)
      throw std::runtime_error(
          "the launcher speaks PMIx, but libpmix.so.2 cannot be loaded; install it on every host");
    call<decltype(PMIx_Init)>("PMIx_Init", &own_, nullptr, 0);
  }

  void publish(Pe /*own*/, const std::string& card) override {
    pmix_value_t value{};
    value.type = PMIX_STRING;
    value.data.string = const_cast<char*>(card.c_str());
    call<decltype(PMIx_Put)>("PMIx_Put", PMIX_GLOBAL, card_key, &value);
    call<decltype(PMIx_Commit)>("PMIx_Commit");
    pmix_info_t collect{};
    std::string_view(PMIX_COLLECT_DATA).copy(collect.key, PMIX_MAX_KEYLEN);
    collect.value.type = PMIX_BOOL;
    collect.value.data.flag = true;
    call<decltype(PMIx_Fence)>("PMIx_Fence", nullptr, 0, &collect, 1);
  }

  std::string fetch(Pe pe) override {
    pmix_proc_t other = own_;
    other.rank = raw(pe);
    pmix_value_t* value = nullptr;
    call<decltype(PMIx_Get)>("PMIx_Get", &other, card_key, nullptr, 0, &value);
    std::string card = value->data.string;
    std::free(value->data.string);
    std::free(value);
    return card;
  }

  JobSize size() override { return {count_of(PMIX_JOB_SIZE), count_of(PMIX_LOCAL_SIZE)}; }

  // PMIx counts its users.
  void finish() override { call<decltype(PMIx_Finalize)>("PMIx_Finalize", nullptr, 0); }

 private:
  uint32_t count_of(const char* key) {
    pmix_proc_t job = own_;
    job.rank = PMIX_RANK_WILDCARD;
    pmix_value_t* value = nullptr;
    call<decltype(PMIx_Get)>("PMIx_Get", &job, key, nullptr, 0, &value);
    const uint32_t count = value->data.uint32;
    std::free(value);
    return count;
  }

  template <class Function, class... Arguments>
  void call(const char* name, Arguments... arguments) {
    auto* function = reinterpret_cast<Function*>(dlsym(library_, name));
    if (const int status = function != nullptr ? function(arguments...) : PMIX_ERR_NOT_SUPPORTED;
        status != PMIX_SUCCESS)
      throw std::runtime_error(std::string(name) + " failed with status " + std::to_string(status) +
                               ", so the ranks cannot find each other");
  }

  void* library_ = nullptr;
  pmix_proc_t own_{};
};

// Without its newline. It reads no further, since the rest may be somebody else's.
std::string read_line_from(int socket) {
  std::string line;
  char letter = 0;
  while (TEMP_FAILURE_RETRY(read(socket, &letter, 1)) == 1 && letter != '\n') line += letter;
  return letter == '\n' ? line : "";
}

uint32_t number_of_variable(const char* name) {
  const char* text = getenv(name);
  return text != nullptr ? static_cast<uint32_t>(std::strtoul(text, nullptr, 10)) : 0;
}

uint32_t ranks_on_host() { return number_of_variable("MPI_LOCALNRANKS"); }

// "HOST:PORT"
UniqueFd connect_to_pmi(const std::string& place) {
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_port = htons(static_cast<uint16_t>(std::strtoul(&place[place.rfind(':') + 1], nullptr, 10)));
  // The port is that of the launcher's proxy, of which each host has one.
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  UniqueFd connection(checked(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "cannot make a socket"));
  checked(
      TEMP_FAILURE_RETRY(connect(connection.get(), reinterpret_cast<sockaddr*>(&address), sizeof address)),
      "cannot reach the launcher's PMI at " + place);
  return connection;
}

// The lines of PMI 1, as MPICH's launcher and Slurm's pmi2 plugin take them. Their libraries' names clash
// with ours.
class PmiStore : public Store {
 public:
  explicit PmiStore(int socket) : socket_(socket) { greet(); }

  // On a connection of its own, to the port that a launcher offers in place of a descriptor.
  PmiStore(UniqueFd connection, const std::string& id)
      : connection_(std::move(connection)), socket_(connection_.get()) {
    ask("initack pmiid=" + id);
    // Three settings follow: the size, the rank and the level of debugging.
    for (int line = 0; line < 3; ++line) {
      if (const std::string size = field(read_line(), "size"); !size.empty())
        size_ = static_cast<uint32_t>(std::stoul(size));
    }
    greet();
  }

  JobSize size() override { return {size_, ranks_on_host()}; }

  void publish(Pe own, const std::string& card) override {
    ask("put " + place_of(own) + " value=" + card);
    ask("barrier_in");
  }

  std::string fetch(Pe pe) override { return field(ask("get " + place_of(pe)), "value"); }

  // This ends the connection, so an MPI that has started does it.
  void finish() override {
    if (!is_mpi_running()) ask("finalize");
  }

 private:
  void greet() {
    if (!is_mpi_running()) ask("init pmi_version=1 pmi_subversion=1");
    name_ = field(ask("get_my_kvsname"), "kvsname");
  }

  // Empty if the launcher has hung up.
  std::string read_line() const { return read_line_from(socket_); }

  std::string place_of(Pe pe) const {
    return "kvsname=" + name_ + " key=" + card_key + std::to_string(raw(pe));
  }

  static std::string field(const std::string& line, const std::string& name) {
    const size_t at = line.find(' ' + name + '=');
    const size_t start = at + name.size() + 2;
    return at == std::string::npos ? "" : line.substr(start, line.find(' ', start) - start);
  }

  std::string ask(const std::string& command) const {
    const std::string request = "cmd=" + command + '\n';
    const bool is_sent = TEMP_FAILURE_RETRY(send(socket_, request.data(), request.size(), MSG_NOSIGNAL)) > 0;
    std::string line = is_sent ? read_line() : "";
    if (const std::string code = field(line, "rc"); line.empty() || (!code.empty() && code != "0")) {
      throw std::runtime_error("the launcher's PMI turned down '" + command.substr(0, command.find(' ')) +
                               "', so the ranks cannot find each other; a rank can start only one such job");
    }
    return line;
  }

  UniqueFd connection_;
  int socket_;
  uint32_t size_ = 0;
  std::string name_;
};

std::unique_ptr<Store> open_store() {
  if (getenv("PMI_FD") != nullptr)
    return std::make_unique<PmiStore>(static_cast<int>(number_of_variable("PMI_FD")));
  if (const char* port = getenv("PMI_PORT"), *id = getenv("PMI_ID"); port != nullptr && id != nullptr) {
    if (is_mpi_running())
      throw std::runtime_error(
          "with -pmi-port, the ranks of several hosts cannot find each other once MPI has started; leave "
          "that option out");
    return std::make_unique<PmiStore>(connect_to_pmi(port), id);
  }
  if (getenv("PMIX_NAMESPACE") != nullptr) return std::make_unique<PmixStore>();
  throw std::runtime_error(
      "the ranks are on several hosts, but their launcher offers neither PMIx nor PMI; give srun --mpi=pmix "
      "or --mpi=pmi2");
}

void finish_at_exit(std::unique_ptr<Store> store) {
  static const pid_t owner = getpid();
  on_exit(
      [](int /*status*/, void* kept) {
        try {
          if (getpid() == owner) static_cast<Store*>(kept)->finish();
        } catch (const std::runtime_error&) {
          // The launcher is gone, and has no need of it.
        }
      },
      store.release());
}

}  // namespace

bool needs_first_pmix_connection() {
  return dlsym(RTLD_DEFAULT, "orte_init") != nullptr && getenv("PMI_FD") == nullptr;
}

JobSize ask_job_size() {
  // A second connection would take the place of the one that MPI has.
  if (getenv("PMI_PORT") != nullptr && is_mpi_running()) {
    constexpr int mpich_world = 0x4400'0000;
    int size = 0;
    reinterpret_cast<int (*)(int, int*)>(dlsym(RTLD_DEFAULT, "PMPI_Comm_size"))(mpich_world, &size);
    return {static_cast<uint32_t>(size), ranks_on_host()};
  }
  std::unique_ptr<Store> store = open_store();
  const JobSize size = store->size();
  // MPICH 4.2's launcher finds a rank by its descriptor, and errs if MPI's connection gets the number that
  // another rank's has had. So ours stays open.
  if (getenv("PMI_PORT") != nullptr && awaits_mpi_init()) {
    std::ignore = store.release();
  } else {
    store->finish();
  }
  return size;
}

void relay_pmi(int rank_socket) {
  const auto launcher = static_cast<int>(number_of_variable("PMI_FD"));
  const std::string greeting = read_line_from(rank_socket);
  if (greeting.empty()) {
    // The rank has ended without starting MPI.
    write_all(launcher, "cmd=finalize\n");
    read_line_from(launcher);
    return;
  }
  greeting.starts_with("cmd=init ") && greeting.find("pmi_version=1") != std::string::npos
      ? write_all(rank_socket, "cmd=response_to_init pmi_version=1 pmi_subversion=1 rc=0\n")
      : write_all(launcher, greeting + '\n');
  std::array<char, 4096> bytes{};
  for (std::array<pollfd, 2> ends{{{rank_socket, POLLIN, 0}, {launcher, POLLIN, 0}}};
       TEMP_FAILURE_RETRY(poll(ends.data(), ends.size(), -1)) > 0;) {
    const size_t from = ends[0].revents != 0 ? 0 : 1;
    const ssize_t count = read(ends[from].fd, bytes.data(), bytes.size());
    if (count <= 0) return;
    write_all(ends[1 - from].fd, {bytes.data(), static_cast<size_t>(count)});
  }
}

LaunchId link_hosts(Client& daemon, Pe pe, uint32_t pes, bool keeps_pmi) {
  const Card own = daemon.ask(AskCard{pe});
  std::unique_ptr<Store> store = open_store();
  store->publish(pe, own.text);
  JoinHosts join;
  for (uint32_t rank = 0; own.is_collector && rank < pes; ++rank)
    join.cards.push_back(store->fetch(Pe{rank}));
  std::optional<LaunchId> launch = daemon.ask(join);
  for (; !launch; launch = daemon.ask(JoinHosts{})) std::this_thread::sleep_for(std::chrono::milliseconds(5));
  // This comes only now that all hosts have left the fence. If a rank leaves PMIx sooner, Open MPI 5's next
  // fence can hang.
  if (awaits_mpi_init() && needs_first_pmix_connection()) {
    finish_at_exit(std::move(store));
  } else if (!keeps_pmi) {
    store->finish();
  }
  return *launch;
}

}  // namespace gnisim::protocol
