#include "pipeline/build_folder.h"

#include "base/files.h"
#include "base/text.h"

namespace tw::pipeline {

namespace fs = std::filesystem;

BuildFolder::BuildFolder(const config::Config& config, const Project& project)
    : is_own_(project.has_own_folder()),
      folder_(project.folder()),
      parked_(config.state_dir / "build.parked"),
      spare_(config.state_dir / "build.spare") {}

void BuildFolder::wipe() const {
  if (!is_own_ || !fs::exists(folder_)) return;
  // The folder itself may be a mount point, or a link to another disk.
  const std::vector<fs::path> entries(fs::directory_iterator(folder_), {});
  for (const fs::path& entry : entries) fs::remove_all(entry);
}

void BuildFolder::switch_to_spare() const {
  if (!is_own_ || !fs::exists(folder_)) return;
  fs::rename(folder_, parked_);
  if (fs::exists(spare_)) fs::rename(spare_, folder_);
}

void BuildFolder::switch_back() const {
  if (!is_own_ || !fs::exists(fs::symlink_status(parked_))) return;
  if (fs::exists(folder_)) {
    discard_spare();
    fs::rename(folder_, spare_);
  }
  fs::create_directories(folder_.parent_path());
  fs::rename(parked_, folder_);
}

void BuildFolder::replace_by_spare() const {
  wipe();
  std::error_code on_another_disk;
  if (is_own_ && fs::exists(spare_)) fs::rename(spare_, folder_, on_another_disk);
  discard_spare();
}

void BuildFolder::discard_spare() const { fs::remove_all(spare_); }

void BuildFolder::prepare_for(const os::Command& generate) const {
  const fs::path record = folder_ / ".trunkwatch-generate";
  const std::string command = shell_command(generate.arguments);
  const std::string before = fs::exists(record) ? read_file(record) : "";
  if (before == command) return;
  if (!before.empty() && !before.starts_with(generate.arguments.front())) wipe();
  forget_cmake_cache();
  write_file(record, command);
}

void BuildFolder::forget_cmake_cache() const { fs::remove(folder_ / "CMakeCache.txt"); }

}  // namespace tw::pipeline
