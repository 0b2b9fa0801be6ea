#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"

namespace tw {

struct Commit {
  std::string sha;
  std::string author;
  std::string email;
  std::string subject;
  Time time;                         // When it was committed.
  std::vector<std::string> parents;  // Not stored: only git/ fills it.
};

inline std::string short_sha(std::string_view sha) { return std::string(sha.substr(0, 12)); }

}  // namespace tw
