#include "os/disk.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "base/error.h"
#include "os/descriptor.h"

namespace tw::os {
namespace {

namespace fs = std::filesystem;

void flush(const fs::path& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC), "open " + path.string());
  if (fsync(file.get()) == 0 || errno == EINVAL) return;
  throw Error(fmt::format("cannot write {}: {}", path.string(), std::strerror(errno)),
              "check the disk and its free space");
}

}  // namespace

DiskSpace disk_space(const fs::path& path) {
  struct statvfs disk{};
  for (fs::path there = fs::absolute(path); statvfs(there.c_str(), &disk) != 0; there = there.parent_path()) {
    if (!there.has_relative_path()) throw Error("cannot measure the disk of " + path.string());
  }
  return {disk.f_blocks * disk.f_frsize, disk.f_bavail * disk.f_frsize, disk.f_files, disk.f_favail};
}

void allocate_file(const fs::path& path, std::int64_t bytes) {
  const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
  if (file < 0) return;
  if (posix_fallocate(file, 0, bytes) != 0) unlink(path.c_str());
  close(file);
}

void replace_durably(const fs::path& from, const fs::path& to) {
  flush(from);
  fs::rename(from, to);
  flush(fs::absolute(to).parent_path());
}

}  // namespace tw::os
