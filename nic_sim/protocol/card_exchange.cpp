#include "nic_sim/protocol/card_exchange.hpp"

#include <dlfcn.h>
#include <pmix.h>
#include <sys/socket.h>

#include <memory>
#include <thread>

#include "nic_sim/host/modules.hpp"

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

  // PMIx counts its users.
  void finish() override { call<decltype(PMIx_Finalize)>("PMIx_Finalize", nullptr, 0); }

 private:
  template <class Function, class... Arguments>
  void call(const char* name, Arguments... arguments) {
    auto* function = reinterpret_cast<Function*>(dlsym(library_, name));
    if (const int status = function != nullptr ? function(arguments...) : PMIX_ERR_NOT_SUPPORTED;
        status != PMIX_SUCCESS)
      throw std::runtime_error(std::string(name) + " failed with status " + std::to_string(status) +
                               ", so the hosts cannot find each other");
  }

  void* library_ = nullptr;
  pmix_proc_t own_{};
};

// The lines of PMI 1, as MPICH's launcher and Slurm's pmi2 plugin take them. Their libraries' names clash
// with ours.
class PmiStore : public Store {
 public:
  explicit PmiStore(int socket) : socket_(socket) {
    if (!has_mpi() || awaits_mpi_init()) ask("init pmi_version=1 pmi_subversion=1");
    name_ = field(ask("get_my_kvsname"), "kvsname");
  }

  void publish(Pe own, const std::string& card) override {
    ask("put " + place_of(own) + " value=" + card);
    ask("barrier_in");
  }

  std::string fetch(Pe pe) override { return field(ask("get " + place_of(pe)), "value"); }

  // This ends the connection, so an MPI that has started does it.
  void finish() override {
    if (!has_mpi() || awaits_mpi_init()) ask("finalize");
  }

 private:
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
    std::string line;
    char letter = 0;
    if (TEMP_FAILURE_RETRY(send(socket_, request.data(), request.size(), MSG_NOSIGNAL)) > 0) {
      while (TEMP_FAILURE_RETRY(read(socket_, &letter, 1)) == 1 && letter != '\n') line += letter;
    }
    if (const std::string code = field(line, "rc"); letter != '\n' || (!code.empty() && code != "0")) {
      throw std::runtime_error("the launcher's PMI turned down '" + command.substr(0, command.find(' ')) +
                               "', so the hosts cannot find each other; a rank can start only one such job");
    }
    return line;
  }

  int socket_;
  std::string name_;
};

std::unique_ptr<Store> open_store() {
  if (const char* socket = getenv("PMI_FD"))
    return std::make_unique<PmiStore>(static_cast<int>(std::strtol(socket, nullptr, 10)));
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

LaunchId link_hosts(Client& daemon, Pe pe, uint32_t pes) {
  const Card own = daemon.ask(AskCard{pe});
  std::unique_ptr<Store> store = open_store();
  store->publish(pe, own.text);
  JoinHosts join;
  for (uint32_t rank = 0; own.is_collector && rank < pes; ++rank)
    join.cards.push_back(store->fetch(Pe{rank}));
  awaits_mpi_init() ? finish_at_exit(std::move(store)) : store->finish();
  for (;; join = {}) {
    if (const auto launch = daemon.ask(join)) return *launch;
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

}  // namespace gnisim::protocol
