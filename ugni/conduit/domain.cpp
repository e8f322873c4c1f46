#include "ugni/conduit/domain.hpp"

#include <pmi.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <string>

namespace gnisim::conduit {
namespace {

uint32_t first_number_in(const char* variable) {
  const char* text = std::getenv(variable);
  if (text == nullptr)
    throw Failure(std::string(variable) + " is not set; do not clear it from the environment");
  return static_cast<uint32_t>(std::strtoul(text, nullptr, 10));
}

gni_cq_handle_t create_queue(gni_nic_handle_t nic, uint32_t entries) {
  gni_cq_handle_t queue = nullptr;
  require(GNI_CqCreate(nic, entries, 0, GNI_CQ_BLOCKING, nullptr, nullptr, &queue),
          "create a completion queue");
  return queue;
}

}  // namespace

void require(gni_return_t result, const char* what) {
  if (result != GNI_RC_SUCCESS)
    throw Failure(
        std::string("cannot ") + what + ": " + gni_err_str[result] +
        (gnisim_explaining() != 0 ? ", for the cause above" : "; run with --explain for the cause"));
}

MappableMemory map_memory(size_t bytes) {
  void* memory = nullptr;
  require(gnisim_mem_map(nullptr, bytes, &memory), "map memory");
  return MappableMemory(static_cast<std::byte*>(memory));
}

void WakeUpQueue::open(gni_nic_handle_t nic) {
  // An overrun loses nothing, since one event wakes the sleeper.
  constexpr uint32_t entries = 64;
  handle_ = create_queue(nic, entries);
}

void WakeUpQueue::drain() const {
  const std::lock_guard lock(mutex_);
  for (gni_cq_entry_t entry = 0; GNI_CqGetEvent(handle_, &entry) != GNI_RC_NOT_DONE;) {
  }
}

Domain::Domain(const Settings& settings) : settings_(settings) {
  PMI_Get_size(&pes_);
  PMI_Get_rank(&pe_);
  endpoints_ = std::vector<std::atomic<gni_ep_handle_t>>(static_cast<size_t>(pes_));
}

void Domain::attach(Card& own) {
  gni_cdm_handle_t domain = nullptr;
  // Sharing the FMA descriptor lets a node have more PEs than descriptors.
  const uint32_t modes = GNI_CDM_MODE_ERR_NO_KILL | GNI_CDM_MODE_FMA_SHARED |
                         (settings_.has_local_events ? GNI_CDM_MODE_DUAL_EVENTS : 0);
  require(GNI_CdmCreate(settings_.first_instance + static_cast<uint32_t>(pe_),
                        static_cast<uint8_t>(first_number_in("PMI_GNI_PTAG")),
                        first_number_in("PMI_GNI_COOKIE"), modes, &domain),
          "create a domain");
  handle_.reset(domain);
  require(GNI_CdmAttach(domain, 0, &own.nic_address, &nic_), "attach to the NIC");
  completions_ = create_queue(nic_, settings_.posts_max * (settings_.has_local_events ? 2 : 1));
  wake_ups_.open(nic_);
}

void Domain::trade(const char* call, Card& own, size_t card_bytes, const std::function<void()>& fill_in) {
  // A PE that fails still takes part, so that the others fail too instead of waiting.
  std::exception_ptr failure;
  try {
    attach(own);
    fill_in();
    own.has_started = true;
  } catch (const Failure&) {
    failure = std::current_exception();
  }
  cards_ = {static_cast<const Card*>(gnisim_gather(call, &own, card_bytes)), FreeCards{card_bytes}};
  if (failure) std::rethrow_exception(failure);
  if (cards_ == nullptr) throw Failure("the PEs cannot reach each other");
  for (int pe = 0; pe < pes_; ++pe) {
    if (!card(pe).has_started) throw Failure("another PE could not start");
  }
}

const Card& Domain::card(int pe) const {
  const auto* first = reinterpret_cast<const std::byte*>(cards_.get());
  return *reinterpret_cast<const Card*>(first + static_cast<size_t>(pe) * cards_.get_deleter().card_bytes);
}

Exposure Domain::expose(const char* what, void* start, size_t bytes, const WakeUpQueue* events) const {
  Exposure exposure{address_of(start)};
  require(GNI_MemRegister(nic_, exposure.address, bytes, events != nullptr ? events->handle() : nullptr,
                          GNI_MEM_READWRITE, ~0U, &exposure.handle),
          (std::string("register ") + what).c_str());
  return exposure;
}

gni_ep_handle_t Domain::connect(int pe) const {
  const auto number = static_cast<uint32_t>(pe);
  gni_ep_handle_t made = nullptr;
  require(GNI_EpCreate(nic_, completions_, &made), "create an endpoint");
  require(GNI_EpBind(made, card(pe).nic_address, settings_.first_instance + number), "bind an endpoint");
  // With the PE as event data, the entry of a failed post names its target.
  require(GNI_EpSetEventData(made, number, 0), "label an endpoint");
  gni_ep_handle_t earlier = nullptr;
  if (endpoints_[number].compare_exchange_strong(earlier, made)) return made;
  GNI_EpDestroy(made);
  return earlier;
}

void Domain::take_wake_ups() const {
  if (std::this_thread::get_id() != first_thread_) has_other_threads_.store(true, std::memory_order_relaxed);
  wake_ups_.drain();
}

void Domain::doze(std::span<const gni_cq_handle_t> others, uint64_t milliseconds_max) const {
  // Sleeps are bounded, because nothing wakes a sleeper for a PE that ends, nor for an event that another
  // thread took. In a large job they are longer, or waking would keep the host busy.
  constexpr uint64_t lone_sleep_ms = 100;
  constexpr uint64_t shared_sleep_ms = 1;
  const uint64_t milliseconds =
      has_other_threads_ ? shared_sleep_ms : std::max<uint64_t>(lone_sleep_ms, pes_);
  std::array<gni_cq_handle_t, 4> queues = {completions_, wake_ups_.handle()};
  uint32_t count = 2;
  for (gni_cq_handle_t other : others) queues.at(count++) = other;
  uint32_t which = 0;
  GNI_CqVectorMonitor(queues.data(), count, std::min(milliseconds, milliseconds_max), &which);
}

}  // namespace gnisim::conduit
