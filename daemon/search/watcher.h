#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

namespace tw::search {

// Is called often during all long work, with a `total` of 0 where that isn't known. It ends the work by
// throwing; what has been indexed by then is kept.
using Watcher = std::function<void(std::string_view activity, std::int64_t done, std::int64_t total)>;

inline constexpr std::string_view kIndexing = "indexing files";
inline constexpr std::string_view kFindingDefinitions = "finding definitions";
inline constexpr std::string_view kSearching = "searching";

inline void unwatched(std::string_view /*activity*/, std::int64_t /*done*/, std::int64_t /*total*/) {}

}  // namespace tw::search
