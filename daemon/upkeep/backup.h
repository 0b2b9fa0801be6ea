#pragma once

#include <filesystem>

#include "config/config.h"

namespace tw::upkeep {

// Copies the database, whether or not the bot runs. An earlier backup at `file` is replaced only by a whole
// new one; any other file is left alone. Returns the number of builds.
std::size_t back_up(const config::Config& config, const std::filesystem::path& file);

struct Restored {
  std::size_t builds = 0;
  std::filesystem::path set_aside;  // Where the database that was there is now; empty when there was none.
};

// Puts a backup in the database's place. It changes nothing unless the backup is sound and the database idle.
Restored restore(const config::Config& config, const std::filesystem::path& file);

}  // namespace tw::upkeep
