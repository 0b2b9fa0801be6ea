#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "config/config.h"
#include "git/repository.h"
#include "os/process.h"

namespace tw::pipeline {

// How one revision is built: its generator, its build folder, and the commands for both.
class Project {
 public:
  Project(const config::Config& config, const git::Repository& repository, std::string revision);

  // None when it is not configured and the tree shows no sign of one.
  std::optional<config::Generator> generator() const { return generator_; }
  const std::string& dir() const { return dir_; }  // From the clone's root.
  const std::vector<std::string>& targets() const { return config_.build.targets; }
  std::filesystem::path root() const { return config_.clone_dir(); }
  std::filesystem::path folder() const { return (root() / dir_).lexically_normal(); }
  // Whether the folder holds only what the generator and ninja have made.
  bool has_own_folder() const { return generator_ != config::Generator::None && dir_ != "."; }

  // In the clone, with the environment of every step.
  os::Command command(std::vector<std::string> arguments) const;
  os::Command generate() const;
  os::Command gn(const std::string& verb, const std::vector<std::string>& arguments) const;
  os::Command ninja(const std::vector<std::string>& targets, std::int64_t keep_going) const;
  os::Command test(const config::Test& test) const;

  // Differs when anything in the configuration that bears on the test does.
  std::string fingerprint(const config::Test& test) const;

 private:
  const config::Config& config_;
  std::string revision_;
  std::optional<config::Generator> generator_;
  std::string dir_;
};

}  // namespace tw::pipeline
