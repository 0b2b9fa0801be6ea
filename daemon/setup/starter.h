#pragma once

#include <filesystem>
#include <string>

namespace tw::setup {

struct Starter {
  std::string kind;  // "LLVM", "a GN project"...
  std::string toml;
};

// A configuration for the checkout at `folder`. Throws InputError when it is none, or has nothing to build.
Starter starter_for(const std::filesystem::path& folder);

}  // namespace tw::setup
