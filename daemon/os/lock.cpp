#include "os/lock.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

namespace tw::os {
namespace {

struct flock whole_file() {
  struct flock range{};
  range.l_type = F_WRLCK;
  return range;
}

}  // namespace

std::optional<FileLock> FileLock::try_acquire(const std::filesystem::path& path) {
  Descriptor file(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666), "open " + path.string());
  struct flock range = whole_file();
  if (fcntl(file.get(), F_OFD_SETLK, &range) != 0) return std::nullopt;
  return FileLock(std::move(file));
}

bool FileLock::is_held(const std::filesystem::path& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return false;
  struct flock range = whole_file();
  const bool held = fcntl(file, F_OFD_GETLK, &range) == 0 && range.l_type != F_UNLCK;
  close(file);
  return held;
}

Descriptor install_doorbell(const std::filesystem::path& path) {
  unlink(path.c_str());
  mkfifo(path.c_str(), 0666);
  // Open for writing too, so that it never reads as ended.
  return {open(path.c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC), "make the named pipe " + path.string()};
}

bool ring_doorbell(const std::filesystem::path& path) {
  const int pipe = open(path.c_str(), O_WRONLY | O_NONBLOCK | O_CLOEXEC);
  if (pipe < 0) return false;
  const bool rung = write(pipe, "!", 1) == 1 || errno == EAGAIN;
  close(pipe);
  return rung;
}

}  // namespace tw::os
