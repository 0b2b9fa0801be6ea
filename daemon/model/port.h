#pragma once

#include <array>
#include <string>
#include <vector>

#include "base/enum_names.h"

namespace tw {

// A commit that carries the CMake change of `source` over to the GN files.
struct Port {
  std::string source;
  std::string commit;
  std::string diff;
};

// A CMake change that a person must port.
struct Leftover {
  std::string source;              // The commit.
  std::string reason;              // One sentence.
  std::vector<std::string> files;  // Paths from the repository's root: CMake file, sources, GN file.
  std::string suggestion;          // A patch, where one can be proposed.
};

enum class PublishMode { Off, Push, PullRequest };
constexpr auto enum_names(PublishMode) {
  return std::to_array<std::string_view>({"off", "push", "pull-request"});
}

struct PortSettings {
  std::string gn_root = "llvm/utils/gn/secondary";  // Normalised; empty for BUILD.gn beside CMakeLists.txt.
  PublishMode publish = PublishMode::Off;
  std::string author_name = "trunkwatch";
  std::string author_email = "trunkwatch@localhost";

  // For pull requests.
  std::string branch = "trunkwatch/gn-ports";
  std::string repository;  // "owner/name"
  std::string api_url = "https://api.github.com";
  std::string token;
};

struct Publication {
  bool succeeded = false;  // Also when nothing was left to publish.
  std::string summary;     // One line: what was pushed, or why not.
  std::string url;         // The pull request.
};

}  // namespace tw
