#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "digest/regex.h"
#include "model/digest.h"

namespace tw::digest {

struct Evidence;
struct Finding;

// Of the diagnostics in one failure's output, the first of the best rank is the cause.
enum class Rank {
  Fault,  // Of the machine, whatever else was printed.
  User,
  Sanitizer,
  Assertion,
  Fatal,
  StackDump,
  TestCheck,
  SourceError,
  Environment,  // Of the machine, unless the tool got past it and found an error in the source.
  Configure,
  Traceback,
  ToolError,
  Signal,
  Mismatch,
  Complaint,  // Reads like a failure, in no tool's format.
  EmptyInput,
  None,  // Never a cause: warnings, quoted source, and what only follows from another message.
};
inline constexpr std::size_t kRankCount = static_cast<std::size_t>(Rank::None);

// Describes the diagnostic at a matching line, or gives nothing when it is none after all.
using Recogniser = std::optional<Finding> (*)(const Evidence&);

struct Rule {
  Rank rank = Rank::None;
  CauseKind kind = CauseKind::Other;  // Other: it depends on what was being run.
  Recogniser recognise = nullptr;
  std::string pattern;
  std::string_view key;  // Where all that the rule matches is one cause.
};

// The user's patterns, then the table of the tools' diagnostics.
class Rules {
 public:
  explicit Rules(const std::vector<DigestPattern>& patterns);

  // The first rule that matches; null when there is none or its rank is None.
  const Rule* match(std::string_view line) const;

 private:
  std::vector<Rule> user_rules_;
  std::optional<RegexSet> user_set_;
};

}  // namespace tw::digest
