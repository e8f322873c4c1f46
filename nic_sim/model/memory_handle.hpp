// The bits of a memory handle. They are ABI: libfabric takes handles apart and builds its own.
#pragma once

#include <array>

#include "nic_sim/model/bit_field.hpp"
#include "nic_sim/model/types.hpp"

namespace gnisim {

// The NIC's page, whatever the host's is.
inline constexpr unsigned nic_page_shift = 12;
inline constexpr uint64_t nic_page_bytes = uint64_t{1} << nic_page_shift;

// A NIC's table has one block of descriptors, then a block of virtual ones for each credential.
inline constexpr uint32_t regions_per_block = 4096;
inline constexpr uint32_t region_slots = regions_per_block * (1 + credentials_per_job);

// Never given out. As a local region it stands for the initiator's whole address space.
inline constexpr RegionSlot whole_process{0};

constexpr RegionSlot virtual_slot(uint32_t credential, uint32_t index) {
  return static_cast<RegionSlot>((1 + credential) * regions_per_block + index);
}
constexpr bool is_virtual(RegionSlot slot) { return raw(slot) >= regions_per_block; }

class MemoryHandle {
 public:
  enum Flag : uint8_t {
    read_only = 0x01,
    virtual_index = 0x02,
    mrt = 0x04,
    gart = 0x08,
    iommu = 0x10,
    pci_iommu = 0x20,
    clone = 0x40,
    second_format = 0x80,
  };

  constexpr MemoryHandle(uint64_t first, uint64_t second) : first_(first), second_(second) {}

  // A region too long for the page count gets larger pages.
  static constexpr MemoryHandle make(Address base, uint64_t length, uint32_t index, uint8_t flags) {
    unsigned shift = nic_page_shift;
    while ((length - 1) >> shift >= Pages::max) ++shift;
    const uint64_t pages = ((length - 1) >> shift) + 1;
    return MemoryHandle(BasePage::of(raw(base) >> nic_page_shift) | Index::of(index),
                        Pages::of(pages) | PageShift::of(shift) | Flags::of(flags))
        .sealed();
  }

  static constexpr MemoryHandle of_whole_process() { return make(Address{0}, uint64_t{1} << 62, 0, 0); }

  constexpr uint64_t first() const { return first_; }
  constexpr uint64_t second() const { return second_; }

  constexpr Address base() const { return Address{BasePage::get(first_) << nic_page_shift}; }
  constexpr uint64_t length() const { return Pages::get(second_) << PageShift::get(second_); }
  constexpr bool has(Flag flag) const { return (Flags::get(second_) & flag) != 0; }

  constexpr uint32_t index() const {
    if (has(second_format)) [[unlikely]]
      return static_cast<uint32_t>(SecondFormatIndex::get(second_));
    return static_cast<uint32_t>(Index::get(first_));
  }

  constexpr RegionSlot slot(uint32_t credential) const {
    if ((Flags::get(second_) & (virtual_index | second_format)) == 0) [[likely]]
      return static_cast<RegionSlot>(Index::get(first_));
    return has(virtual_index) ? virtual_slot(credential, index()) : static_cast<RegionSlot>(index());
  }

  constexpr bool covers(Address address, uint64_t bytes) const {
    return second_ != 0 && fits(address - base(), bytes, length());
  }

  constexpr MemoryHandle with_index(uint32_t index) const {
    return (has(second_format) ? MemoryHandle(first_, SecondFormatIndex::replace(second_, index))
                               : MemoryHandle(Index::replace(first_, index), second_))
        .sealed();
  }

  constexpr bool crc_holds() const { return Crc::get(second_) == crc(); }

  // CRC-8/MAXIM over the first 15 bytes.
  constexpr uint8_t crc() const {
    uint8_t crc = 0;
#pragma GCC unroll 15
    for (unsigned byte = 0; byte < crc_parts.size(); ++byte) {
      crc ^= crc_parts[byte][(byte < 8 ? first_ : second_) >> byte % 8 * 8 & 0xFF];
    }
    return crc;
  }

 private:
  using BasePage = BitField<0, 52>;
  using Index = BitField<52, 12>;
  using Pages = BitField<0, 28>;
  using PageShift = BitField<28, 6>;
  using Flags = BitField<34, 8>;
  using SecondFormatIndex = BitField<42, 12>;
  using Crc = BitField<56, 8>;

  // What each value adds to the CRC from each place. The look-ups do not wait for each other, as the usual
  // ones do.
  static constexpr auto crc_parts = [] {
    std::array<std::array<uint8_t, 256>, 15> parts{};
    for (unsigned value = 0; value < 256; ++value) {
      unsigned crc = value;
      for (size_t place = parts.size(); place-- != 0;) {
        for (int bit = 0; bit < 8; ++bit) crc = (crc & 1) != 0 ? crc >> 1 ^ 0x8C : crc >> 1;
        parts[place][value] = static_cast<uint8_t>(crc);
      }
    }
    return parts;
  }();

  constexpr MemoryHandle sealed() const { return {first_, Crc::replace(second_, crc())}; }

  uint64_t first_;
  uint64_t second_;
};

}  // namespace gnisim
