#pragma once

#include <filesystem>

#include "pipeline/project.h"

namespace tw::pipeline {

// Cleans the build folder. Call these before a checkout, which brings back any tracked file that they remove.
// A clean rerun takes place in a spare folder at the same path, so that the real one stays incremental.
class BuildFolder {
 public:
  BuildFolder(const config::Config& config, const Project& project);

  void wipe() const;
  void switch_to_spare() const;
  // Does nothing unless the spare is in place, so it also mends what a crash has left.
  void switch_back() const;
  // The spare, or else nothing, takes the place of the stale folder.
  void replace_by_spare() const;
  void discard_spare() const;

  // Drops what an earlier generator, or earlier arguments, would otherwise pass on.
  void prepare_for(const os::Command& generate) const;
  void forget_cmake_cache() const;

 private:
  bool is_own_;
  std::filesystem::path folder_;
  std::filesystem::path parked_;
  std::filesystem::path spare_;
};

}  // namespace tw::pipeline
