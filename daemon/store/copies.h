#pragma once

#include <cstdint>
#include <filesystem>

namespace tw::store {

// Whether the file starts as a results database of any version does.
bool is_results_database(const std::filesystem::path& file);

// Writes a compact snapshot of a database, which may be in use, to a new or empty file, and checks it. The
// original is never upgraded. Returns the number of builds.
std::size_t copy_database(const std::filesystem::path& from, const std::filesystem::path& to);

// Reads every page, and throws Error if one is damaged. Returns the number of builds.
std::size_t check_database(const std::filesystem::path& file);

}  // namespace tw::store
