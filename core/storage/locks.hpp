// Keeps two runs from writing the same files, without creating any.
//
// A name is locked by locking one byte of its directory, at the name's hash. The kernel drops the locks when the
// process ends, however it ends.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/storage/file.hpp"

namespace rql::storage {

/// Locks the names for as long as `directory` stays open. If another run has one, locks none and gives that name.
std::optional<std::string> lock_names(const File& directory, const std::vector<std::string>& names);

/// Closing the directory is not enough if a forked process still has it open.
void unlock_names(const File& directory) noexcept;

bool is_locked_by_another(const File& directory, const std::string& name);

} // namespace rql::storage
