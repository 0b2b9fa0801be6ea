#pragma once

#include <cstdint>
#include <filesystem>

namespace tw::os {

// What an ordinary user may still take. A file system with no fixed number of inodes has 0 of them.
struct DiskSpace {
  std::uint64_t bytes = 0;
  std::uint64_t free_bytes = 0;
  std::uint64_t inodes = 0;
  std::uint64_t free_inodes = 0;
};

// Of the disk that holds `path`, or that would once it is created.
DiskSpace disk_space(const std::filesystem::path& path);

// Makes a file that takes up this much of the disk. Leaves none if it can't.
void allocate_file(const std::filesystem::path& path, std::int64_t bytes);

// Renames a file so that, even after a power cut, `to` is the old file or all of the new one.
void replace_durably(const std::filesystem::path& from, const std::filesystem::path& to);

}  // namespace tw::os
