#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "model/build.h"
#include "store/store.h"

namespace tw::store {

// The size that the build's log file had when it was imported; none if it never was.
std::optional<std::int64_t> imported_size(Store& store, const std::string& builder, std::int64_t number);

// Saves what update_build does, and what was learnt only from the log: the revision and the commits.
void complete_imported_build(Store& store, const Build& build, std::int64_t log_size);

// Makes room for a longer copy of its log. A build of the daemon's own stays.
void remove_imported_build(Store& store, const std::string& builder, std::int64_t number);

}  // namespace tw::store
