// The two chips and their limits.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "nic_sim/model/types.hpp"

namespace gnisim {

enum class Chip : uint8_t { gemini, aries };
constexpr Chip last_of(Chip /*any*/) { return Chip::aries; }

constexpr std::string_view name_of(Chip chip) { return chip == Chip::aries ? "aries" : "gemini"; }

// What a NIC has a fixed number of.
enum class Resource : uint8_t { mdd, fma, cq, ce, registered, dla };
constexpr Resource last_of(Resource /*any*/) { return Resource::dla; }
inline constexpr size_t resource_count = raw(last_of(Resource{})) + 1;

struct ResourceInfo {
  std::string_view name;
  std::string_view meaning;
};

inline constexpr std::array<ResourceInfo, resource_count> resources = {{
    {"mdd", "memory descriptors"},
    {"fma", "FMA descriptors"},
    {"cq", "completion queues"},
    {"ce", "collective-engine channels"},
    {"registered", "registered bytes"},
    {"dla", "deadlock-avoidance credits"},
}};

// A number for each Resource.
using Amounts = std::array<uint64_t, resource_count>;

inline constexpr uint64_t unlimited = ~uint64_t{0};

// What the NIC has, the system's share included.
constexpr Amounts device_totals(Chip chip) {
  return chip == Chip::aries ? Amounts{4095, 127, 2047, 4, unlimited, 15360}
                             : Amounts{4096, 68, 1024, 0, unlimited, 0};
}

// What one job may use of a NIC.
constexpr Amounts job_limits(Chip chip) {
  return chip == Chip::aries ? Amounts{3686, 123, 2042, 4, unlimited, 15360}
                             : Amounts{4095, 64, 1024, 0, unlimited, 0};
}

// What a domain takes of Aries' deadlock-avoidance pool. Cray's figures are not public. With these, the pool
// lasts for as many domains as the FMA descriptors and the completion queues do.
constexpr uint64_t dla_credits_of_domain(Chip chip, bool shares_fma) {
  return chip == Chip::gemini ? 0 : (shares_fma ? 7 : 120);
}

inline constexpr uint64_t packet_bytes = 64;
inline constexpr uint64_t fma_bytes_max = uint64_t{1} << 30;
inline constexpr uint64_t bte_bytes_max = (uint64_t{1} << 32) - 1;
inline constexpr uint64_t shared_fma_chain_bytes_max = uint64_t{1} << 20;
inline constexpr uint64_t get_alignment = 4;
inline constexpr uint32_t datagram_bytes_max = 128;
// The driver takes a completion queue in whole pages of 4 KiB, and an entry has 8 bytes.
inline constexpr uint32_t queue_entries_min = 512;
inline constexpr uint32_t queue_entries_max = 1U << 22;
inline constexpr uint32_t ce_children_max = 32;

}  // namespace gnisim
