#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/enum_names.h"

namespace tw {

enum class CauseKind { Compile, Link, Generator, Configure, Test, Crash, Timeout, Machine, Other };
constexpr auto enum_names(CauseKind) {
  return std::to_array<std::string_view>(
      {"compile", "link", "generator", "configure", "test", "crash", "timeout", "machine", "other"});
}

// One thing to fix, however many edges or tests it breaks.
struct Cause {
  CauseKind kind = CauseKind::Other;
  std::string headline;
  std::int64_t count = 1;
  std::string excerpt;
  std::optional<std::string> step;
  std::int64_t log_offset = 0;  // In the step's raw output.
  std::string file;             // As the tool printed it; empty when unknown.
  std::int64_t line = 0;        // 0 when unknown.
  std::string signature;        // Equal for the same cause in another build.
  std::vector<std::string> edges;
  std::vector<std::string> tests;
  std::string pattern;             // The tests or edges, folded to one line.
  std::vector<std::string> files;  // All that the diagnostic names, the most telling first.
  std::string reproduce;           // A shell command.
  std::string likely_reason;       // From outside the log, such as a port that was left for a person.

  bool operator==(const Cause&) const = default;
};

struct Digest {
  bool failed = false;
  std::vector<std::string> failed_edges;
  std::vector<std::string> failed_tests;
  std::vector<Cause> causes;  // The most important first.

  bool operator==(const Digest&) const = default;
};

// A user's own diagnostic: a line that matches the RE2 `regex` is a cause of this kind.
struct DigestPattern {
  std::string regex;
  CauseKind kind = CauseKind::Other;
};

}  // namespace tw
