// The files that gnisim writes, and how it keeps off those of the user.
#pragma once

#include <filesystem>

namespace gnisim::observe {

enum class FileKind { trace, findings, sarif, scenario, page, junit };

// Throws std::runtime_error, with the cure, if writing there would destroy anything but an earlier file of
// that kind.
void require_replaceable(const std::filesystem::path& path, FileKind kind);

// For a name that the user has not given. Makes an empty file under that name, or else under the first of
// NAME-2, NAME-3 and so on that is free. Throws std::system_error.
std::filesystem::path claim_free_name(const std::filesystem::path& wanted);

// By the ending of its name.
FileKind kind_of_findings(const std::filesystem::path& path);

}  // namespace gnisim::observe
