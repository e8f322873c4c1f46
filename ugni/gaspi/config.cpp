#include "config.hpp"

#include <mutex>

#include "ugni/conduit/post.hpp"

namespace gnisim::gaspi {
namespace {

std::mutex config_mutex;
bool is_config_fixed = false;
gaspi_config_t chosen_config = {
    .logger = 1,
    .sn_port = 12121,
    .sn_persistent = 1,
    .sn_timeout = 30000,
    .dev_config = {.params = {.ib = {-1, 0, 1}, .tcp = {19000}, .ofi = {1, 0, 1}}},
    .queue_size_max = 1024,
    .queue_num = 8,
    .group_max = 32,
    .segment_max = segments_max,
    .transfer_size_max = post_bytes_max,
    .notification_num = 65536,
    .passive_queue_size_max = 1024,
    .passive_transfer_size_max = passive_bytes_max,
    .allreduce_buf_size = 255 * sizeof(uint64_t),
    .allreduce_elem_max = 255,
    .rw_list_elem_max = 255,
    .build_infrastructure = GASPI_TOPOLOGY_STATIC,
};

void require_range(const char* field, uint64_t value, uint64_t least, uint64_t most) {
  if (value < least || value > most)
    reject(GASPI_ERR_CONFIG, "%s is %lu, and must be from %lu to %lu", field, value, least, most);
}

void change_config(gaspi_config_t wanted) {
  const std::lock_guard lock(config_mutex);
  if (is_config_fixed) reject(GASPI_ERR_INITED, "the configuration can change only before gaspi_proc_init");
  require_range("sn_port", wanted.sn_port, 1024, 65536);
  require_range("queue_size_max", wanted.queue_size_max, 1, 4096);
  require_range("queue_num", wanted.queue_num, 1, queues_max);
  require_range("segment_max", wanted.segment_max, 1, segments_max);
  require_range("transfer_size_max", wanted.transfer_size_max, 0, post_bytes_max);
  require_range("passive_transfer_size_max", wanted.passive_transfer_size_max, 0, passive_bytes_max);
  require_range("rw_list_elem_max", wanted.rw_list_elem_max, 1, 255);
  wanted.user_net = 0;
  wanted.passive_queue_size_max = chosen_config.passive_queue_size_max;
  wanted.allreduce_buf_size = wanted.allreduce_elem_max * sizeof(uint64_t);
  chosen_config = wanted;
}

// Programs ask for the network that they know, and get the one that there is.
gaspi_network_t own_network() {
  gni_nic_device_t device = GNI_DEVICE_ARIES;
  GNI_GetDeviceType(&device);
  return device == GNI_DEVICE_GEMINI ? GASPI_GEMINI : GASPI_ARIES;
}

}  // namespace

gaspi_config_t current_config() {
  const std::lock_guard lock(config_mutex);
  return chosen_config;
}

gaspi_config_t fix_config() {
  const std::lock_guard lock(config_mutex);
  is_config_fixed = true;
  return chosen_config;
}

void free_config() {
  const std::lock_guard lock(config_mutex);
  is_config_fixed = false;
}

}  // namespace gnisim::gaspi

using namespace gnisim::gaspi;

GNISIM_GASPI(config_get, (gaspi_config_t * config)) {
  gaspi_config_t current = current_config();
  current.network = current.dev_config.network_type = own_network();
  return give(GNISIM_CALL, config, current);
}

GNISIM_GASPI(config_set, (gaspi_config_t config)) {
  return guarded(GNISIM_CALL, [&] { change_config(config); });
}

GNISIM_GASPI(version, (float* version)) {
  return give(GNISIM_CALL, version, GASPI_MAJOR_VERSION + GASPI_MINOR_VERSION / 10.0);
}

#define GNISIM_GETTER(name, type, value) \
  GNISIM_GASPI(name, (gaspi_##type##_t * output)) { return give(GNISIM_CALL, output, value); }

GNISIM_GETTER(group_max, number, current_config().group_max)
GNISIM_GETTER(segment_max, number, current_config().segment_max)
GNISIM_GETTER(queue_size_max, number, current_config().queue_size_max)
GNISIM_GETTER(notification_num, number, current_config().notification_num)
GNISIM_GETTER(allreduce_elem_max, number, current_config().allreduce_elem_max)
GNISIM_GETTER(rw_list_elem_max, number, current_config().rw_list_elem_max)
GNISIM_GETTER(build_infrastructure, number, current_config().build_infrastructure)
GNISIM_GETTER(transfer_size_max, size, current_config().transfer_size_max)
GNISIM_GETTER(passive_transfer_size_max, size, current_config().passive_transfer_size_max)
GNISIM_GETTER(allreduce_buf_size, size, current_config().allreduce_buf_size)
GNISIM_GETTER(queue_max, number, queues_max)
GNISIM_GETTER(transfer_size_min, size, 0)
GNISIM_GETTER(passive_transfer_size_min, size, 1)
GNISIM_GETTER(atomic_max, atomic_value, UINT64_MAX)
GNISIM_GETTER(network_type, network, own_network())
