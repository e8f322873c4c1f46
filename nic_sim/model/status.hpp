// How each chip reports the end of a transaction.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "nic_sim/model/chip.hpp"

namespace gnisim {

// Why a transaction failed, in terms common to both chips.
enum class Cause : uint8_t {
  none,
  bad_command,
  stale_handle,
  stale_virtual_handle,
  no_page,
  out_of_bounds,
  read_only,
  wrong_ptag,
  no_such_node,
  no_remote_queue,
  misrouted,
  timeout,
  unreachable,
  ce_bad_child,
  ce_duplicate,
  ce_inconsistent,
  ce_id_mismatch,
};
constexpr Cause last_of(Cause /*any*/) { return Cause::ce_id_mismatch; }

// Where the NIC noticed.
enum class Phase : uint8_t { source_request = 1, target_request, source_response };
constexpr Phase last_of(Phase /*any*/) { return Phase::source_response; }

// The three fields of a completion that the chip's logs print as source:status:info.
struct Status {
  uint8_t source = 0;
  uint8_t code = 0;
  uint8_t info = 0;

  bool ok() const { return code == 0; }
};

constexpr Status initiator_status(Chip chip, uint8_t code, Phase phase) {
  constexpr uint8_t aries_ssid = 2;
  return chip == Chip::aries ? Status{aries_ssid, code, raw(phase)} : Status{raw(phase), code, 0};
}

// Of a source entry for a transaction that worked.
constexpr Status success_status(Chip chip) { return initiator_status(chip, 0, Phase::source_response); }

// Of an entry on the target's queue.
constexpr Status arrival_status(Chip chip) {
  return {static_cast<uint8_t>(chip == Chip::aries ? 3 : 6), 0, 0};
}

Status status_for(Chip chip, Cause cause, Phase phase);

// The status with this name, such as AT_MDD_INV, in any case.
std::optional<Status> status_named(Chip chip, std::string_view name);
std::vector<std::string_view> status_names(Chip chip);

// Empty if the chip does not define the status.
std::string_view name_of(Chip chip, Status status);
// As in SOURCE_SSID:AT_MDD_INV:CPLTN_DREQ.
std::string describe(Chip chip, Status status);

bool is_recoverable(Chip chip, Status status);
// A fault of the NIC's own memories, which kills the process unless its domain says otherwise.
bool is_critical(Chip chip, Status status);
bool is_translation_error(Chip chip, Status status);

}  // namespace gnisim
