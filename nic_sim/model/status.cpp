#include "nic_sim/model/status.hpp"

#include <algorithm>
#include <array>
#include <cctype>

namespace gnisim {
namespace {

struct AriesStatus {
  std::string_view name;
  bool recoverable = false;
};

// Indexed by code.
constexpr std::array<AriesStatus, 0x3E> aries_statuses = {{
    {"OKAY"},
    {"REQ_DISABLED"},
    {"REQ_ILLEGAL_CMD"},
    {"REQ_ILLEGAL_ADDR"},
    {"REQ_ILLEGAL_SIZE"},
    {"REQ_INSUFFICIENT_PRIV"},
    {"PKT_MALFORMED_CMD", true},
    {"PKT_MALFORMED_ADDR", true},
    {"PKT_MALFORMED_SIZE", true},
    {"PKT_MALFORMED_RESERVED", true},
    {"PKT_MISROUTED"},
    {"DATA_ERR", true},
    {"DATA_POISON"},
    {"AT_VMDHCAM_MALFORMED"},
    {"AT_MDD_UNCORRECTABLE"},
    {"AT_MDD_INV"},
    {"AT_MDD_MALFORMED"},
    {"AT_MDD_WR_PERMISSION_ERR"},
    {"AT_BOUNDS_ERR"},
    {"AT_PTT_UNCORRECTABLE"},
    {"AT_PROTECTION_ERR"},
    {"AT_TCE_UNCORRECTABLE"},
    {"AT_TCE_INV"},
    {"AT_PF_UNCORRECTABLE"},
    {"AT_PF_TIMEOUT", true},
    {"AT_PF_INV"},
    {"AT_PF_MALFORMED"},
    {"AT_PF_RD_PERMISSION_ERR"},
    {"AT_PF_WR_PERMISSION_ERR"},
    {"AT_UNCORRECTABLE", true},
    {"PE_BOUNDS_ERR"},
    {"FMA_UNCORRECTABLE"},
    {"DLA_OVERFLOW", true},
    {"BTE_UNCORRECTABLE", true},
    {"BTE_SEQUENCE_TERMINATE", true},
    {"BTE_TIMEOUT", true},
    {"MSG_PROTOCOL_ERR"},
    {"SSID_UNCORRECTABLE"},
    {"SSID_PKT_MALFORMED_SIZE", true},
    {"SSID_TIMEOUT", true},
    {"RMT_DESC_UNCORRECTABLE", true},
    {"RMT_DESC_UNAVAILABLE", true},
    {"RMT_SEQTBL_UNCORRECTABLE", true},
    {"RMT_CAM_UNCORRECTABLE", true},
    {"RMT_SEQTBL_UNAVAILABLE", true},
    {"RMT_BUF_OVERRUN"},
    {"RMT_TIMEOUT", true},
    {"CQ_OVERRUN", true},
    {"CQ_ERR"},
    {"CE_UNCORRECTABLE"},
    {"CE_OPERATION_UNEXPECTED"},
    {"CE_JOIN_DUPLICATE"},
    {"CE_JOIN_CHILD_INV"},
    {"CE_JOIN_INCONSISTENT"},
    {"CE_PROTECTION_ERR"},
    {"CE_REDUCTION_ID_MISMATCH"},
    {"AMO_CACHE_ERR"},
    {"ORB_TIMEOUT", true},
    {"PI_ERR"},
    {"PI_TIMEOUT", true},
    {"WC_TAG_UNCORRECTABLE", true},
    {"ENDPOINT_UNREACHABLE", true},
}};

constexpr std::array<std::string_view, 8> aries_sources = {"UNKNOWN", "BTE",     "SSID",    "RMT",
                                                           "DLA",     "UNKNOWN", "UNKNOWN", "UNKNOWN"};
constexpr std::array<std::string_view, 4> aries_stages = {"UNKNOWN", "SREQ", "DREQ", "SRSP"};
constexpr std::array<std::string_view, 8> gemini_sources = {"UNKNOWN", "SSID_SREQ", "SSID_DREQ", "SSID_SRSP",
                                                            "BTE",     "RMT_SREQ",  "RMT_DREQ",  "RMT_SRSP"};

// On Gemini the meaning of a code can depend on its source. These are sets of sources.
constexpr uint8_t from_rmt_request = 1 << 5;
constexpr uint8_t from_request = 1 << 1 | from_rmt_request;
constexpr uint8_t from_target = 1 << 2 | 1 << 6;
constexpr uint8_t from_response = 1 << 3 | 1 << 7;
constexpr uint8_t from_bte = 1 << 4;
constexpr uint8_t from_anywhere = 0xFF;

struct GeminiStatus {
  std::string_view name;
  uint8_t code;
  uint8_t sources;
  uint8_t recoverable_from;
};

// The first row that fits counts.
constexpr std::array<GeminiStatus, 21> gemini_statuses = {{
    {"OKAY", 0x0, from_anywhere, 0},
    {"MISROUTED_PKT", 0x1, from_anywhere, 0},
    {"UNCORRECTABLE_ERR", 0x2, from_request | from_bte, from_rmt_request},
    {"UNCORRECTABLE_RMT_ERR", 0x2, from_target, from_anywhere},
    {"INV_CMD", 0x3, from_anywhere, 0},
    {"MALFORMED_PKT", 0x4, from_anywhere, 0},
    {"UNCORRECTABLE_TRANSLATION_ERR", 0x5, from_anywhere, 0},
    {"VMDH_INV", 0x6, from_anywhere, 0},
    {"MDD_INV", 0x7, from_anywhere, 0},
    {"PROTECTION_VIOLATION", 0x8, from_anywhere, 0},
    {"MEM_BOUNDS_ERR", 0x9, from_anywhere, 0},
    {"WRITE_PERMISSION_ERR", 0xA, from_anywhere, from_request | from_bte},
    {"REQUEST_TIMEOUT", 0xB, from_anywhere, from_anywhere},
    {"UNCORRECTABLE_SSIDSTATE_ERR", 0xC, from_request | from_response, 0},
    {"RX_DESC_VC_INV", 0xC, from_target, 0},
    {"STALE_SSID", 0xD, from_response, from_anywhere},
    {"HT_DATA_ERR", 0xD, from_anywhere, from_anywhere},
    {"NPES_VIOLATION", 0xE, from_request | from_bte, 0},
    {"BTE_SEND_MISS_ERR", 0xE, from_target, from_anywhere},
    {"PROTOCOL_ERR", 0xE, from_response, 0},
    {"RX_BUF_OVERRUN or CQ_ERR", 0xF, from_target, 0},
}};

const GeminiStatus* find_gemini(Status status) {
  for (const auto& row : gemini_statuses) {
    if (row.code == status.code && (row.sources >> status.source & 1) != 0) return &row;
  }
  return nullptr;
}

struct Codes {
  uint8_t gemini;
  uint8_t aries;
};

Codes codes_for(Cause cause) {
  switch (cause) {
    case Cause::none: return {0, 0};
    case Cause::bad_command: return {0x3, 0x02};
    case Cause::stale_handle: return {0x7, 0x0F};
    case Cause::stale_virtual_handle: return {0x6, 0x0F};
    case Cause::no_page: return {0x7, 0x19};
    case Cause::out_of_bounds: return {0x9, 0x12};
    case Cause::read_only: return {0xA, 0x11};
    case Cause::wrong_ptag: return {0x8, 0x14};
    case Cause::no_such_node: return {0xE, 0x1E};
    case Cause::no_remote_queue: return {0x3, 0x30};
    case Cause::misrouted: return {0x1, 0x0A};
    case Cause::timeout: return {0xB, 0x39};
    case Cause::unreachable: return {0xB, 0x3D};
    case Cause::ce_bad_child: return {0x3, 0x34};
    case Cause::ce_duplicate: return {0x3, 0x33};
    case Cause::ce_inconsistent: return {0x3, 0x35};
    case Cause::ce_id_mismatch: return {0x3, 0x37};
  }
  return codes_for(Cause::bad_command);
}

bool same_word(std::string_view upper, std::string_view any_case) {
  return std::equal(upper.begin(), upper.end(), any_case.begin(), any_case.end(),
                    [](char a, unsigned char b) { return a == std::toupper(b); });
}

// Gemini's driver gives one code two names, as in "A or B". A rule may use either.
std::vector<std::string_view> alternatives_in(std::string_view name) {
  constexpr std::string_view separator = " or ";
  const size_t at = name.find(separator);
  if (at == std::string_view::npos) return {name};
  return {name.substr(0, at), name.substr(at + separator.size())};
}

}  // namespace

Status status_for(Chip chip, Cause cause, Phase phase) {
  const Codes codes = codes_for(cause);
  return initiator_status(chip, chip == Chip::aries ? codes.aries : codes.gemini, phase);
}

std::optional<Status> status_named(Chip chip, std::string_view name) {
  for (const Phase phase : {Phase::target_request, Phase::source_response, Phase::source_request}) {
    for (size_t code = 1; code < aries_statuses.size(); ++code) {
      const Status status = initiator_status(chip, static_cast<uint8_t>(code), phase);
      for (const std::string_view known : alternatives_in(name_of(chip, status))) {
        if (!name.empty() && same_word(known, name)) return status;
      }
    }
  }
  return std::nullopt;
}

std::vector<std::string_view> status_names(Chip chip) {
  std::vector<std::string_view> names;
  const auto add_errors = [&](const auto& table) {
    for (size_t row = 1; row < table.size(); ++row) {
      for (const std::string_view name : alternatives_in(table[row].name)) names.push_back(name);
    }
  };
  chip == Chip::aries ? add_errors(aries_statuses) : add_errors(gemini_statuses);
  return names;
}

std::string_view name_of(Chip chip, Status status) {
  if (chip == Chip::aries) return status.code < aries_statuses.size() ? aries_statuses[status.code].name : "";
  const GeminiStatus* row = find_gemini(status);
  return row != nullptr ? row->name : "";
}

std::string describe(Chip chip, Status status) {
  const std::string_view name = name_of(chip, status);
  std::string text = "SOURCE_";
  text += (chip == Chip::aries ? aries_sources : gemini_sources)[status.source % 8];
  text += ':';
  text += name.empty() ? "UNKNOWN" : name;
  if (chip == Chip::aries && status.info != 0) {
    text += ":CPLTN_";
    text += aries_stages[status.info % 4];
  }
  return text;
}

bool is_recoverable(Chip chip, Status status) {
  if (chip == Chip::aries)
    return status.code < aries_statuses.size() && aries_statuses[status.code].recoverable;
  const GeminiStatus* row = find_gemini(status);
  return row != nullptr && (row->recoverable_from >> status.source & 1) != 0;
}

bool is_critical(Chip chip, Status status) {
  return name_of(chip, status).find("UNCORRECTABLE") != std::string_view::npos &&
         !is_recoverable(chip, status);
}

bool is_translation_error(Chip chip, Status status) {
  return chip == Chip::aries ? name_of(chip, status).starts_with("AT_")
                             : status.code >= 0x5 && status.code <= 0xA;
}

}  // namespace gnisim
