// The nouns that every layer shares. Each is a type of its own, so that one cannot stand in for another.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace gnisim {

// An address in some process, not necessarily this one.
enum class Address : uint64_t {};
// A node's id is its NIC's address.
enum class NicAddress : uint32_t {};
enum class Pe : uint32_t {};
// A row of a NIC's memory-handle table.
enum class RegionSlot : uint16_t {};

// Of a job that spans real hosts, in the order of their lowest PEs.
enum class HostId : uint32_t {};
// It keeps what the whole job shares.
inline constexpr HostId head_host{0};

// The daemon hands these out, from 1.
enum class LaunchId : uint32_t {};
enum class JobId : uint32_t {};
enum class DomainId : uint32_t {};
enum class QueueId : uint32_t {};
enum class RuleId : uint32_t {};
// Names a call stack within one process, from 1.
enum class SiteId : uint32_t {};

using Duration = std::chrono::nanoseconds;
// The chips do things in fractions of a nanosecond.
using ExactTime = std::chrono::duration<double, std::nano>;

// It is rounded up, and capped at decades, so that adding it to a time cannot overflow.
constexpr Duration scaled(ExactTime span, double factor = 1) {
  return std::chrono::ceil<Duration>(std::min(span * factor, ExactTime(0x1p61)));
}

template <class Enum>
constexpr std::underlying_type_t<Enum> raw(Enum value) {
  return static_cast<std::underlying_type_t<Enum>>(value);
}

constexpr Address operator+(Address address, uint64_t bytes) { return Address{raw(address) + bytes}; }
constexpr uint64_t operator-(Address address, Address base) { return raw(address) - raw(base); }

inline Address address_of(const void* pointer) { return Address{reinterpret_cast<uintptr_t>(pointer)}; }
inline std::byte* pointer_to(Address address) { return reinterpret_cast<std::byte*>(raw(address)); }

constexpr uint64_t round_down(uint64_t value, uint64_t step) { return value / step * step; }
constexpr uint64_t round_up(uint64_t value, uint64_t step) { return round_down(value + step - 1, step); }

// Whether `bytes` at `offset` lie within `size`. Cannot wrap.
constexpr bool fits(uint64_t offset, uint64_t bytes, uint64_t size) {
  return bytes <= size && offset <= size - bytes;
}

// The result of a request to the NIC. The values are those of gni_return_t.
enum class Code : uint32_t {
  success,
  not_done,
  invalid_param,
  no_resource,
  timeout,
  no_permission,
  descriptor_error,
  misaligned,
  invalid_state,
  no_match,
  size_error,
  transaction_error,
  illegal_op,
  no_memory,
};

struct Credential {
  uint8_t ptag = 0;
  uint32_t cookie = 0;
};

// As on an XC: DMAPP takes the first, which leaves the second to the program.
inline constexpr size_t credentials_per_job = 2;

// The ptags of users run from 3 to 253, so a machine has this many sets of credentials.
inline constexpr uint32_t credential_sets = 120;

// Credential `which` of the machine's set number `set`.
constexpr Credential credential_of(uint32_t set, uint32_t which) {
  const uint32_t index = set * credentials_per_job + which;
  return {static_cast<uint8_t>(8 + index), (0xC000 + index) << 16};
}

inline constexpr Pe no_pe{~uint32_t{0}};
inline constexpr uint32_t pes_max = 4096;
inline constexpr uint32_t nic_addresses_max = 16384;

}  // namespace gnisim
