#pragma once

#include <filesystem>
#include <optional>

#include "os/descriptor.h"

namespace tw::os {

// An exclusive lock on a file, which the system releases however its holder ends.
class FileLock {
 public:
  // None when someone else holds it.
  static std::optional<FileLock> try_acquire(const std::filesystem::path& path);
  static bool is_held(const std::filesystem::path& path);

 private:
  explicit FileLock(Descriptor file) : file_(std::move(file)) {}
  Descriptor file_;
};

// A named pipe by which other processes wake the daemon. It becomes readable when rung.
Descriptor install_doorbell(const std::filesystem::path& path);

// Returns whether anybody was listening.
bool ring_doorbell(const std::filesystem::path& path);

}  // namespace tw::os
