#pragma once

#include <optional>
#include <string>

#include "config/config.h"
#include "store/store.h"

namespace tw::upkeep {

// What the disk of the state folder, or of the build folder, is short of; none when both have room.
std::optional<std::string> find_shortage(const config::Config& config);

// Keeps a small file while there is room, and gives it up when there is none, so that even a full disk
// can take the alert that tells of it.
void mind_reserve(const config::Config& config);

// Returns whether there is room to build. A shortage is one incident, from its start until there is a
// tenth more than the least.
bool guard_disk(store::Store& store, const config::Config& config);

}  // namespace tw::upkeep
