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
  std::vector<std::string> patterns;  // A line must match one of them.
  std::string_view key;               // Where all that the rule matches is one cause.

  bool blames_machine() const { return rank == Rank::Fault || rank == Rank::Environment; }
};

// What a line may be. Both are null for most lines.
struct Reading {
  const Rule* rule = nullptr;
  const Rule* otherwise = nullptr;  // If it has the words of a machine's fault, but turns out to be none.
};

// The user's patterns, then the tools' diagnostics.
class Rules {
 public:
  explicit Rules(const std::vector<DigestPattern>& patterns);

  Reading match(std::string_view line) const;

 private:
  std::vector<Rule> user_rules_;
  std::optional<RegexSet> user_set_;
};

// Whether the line only says that something before it has failed, as "collect2: error: ld returned 1" does.
bool is_follow_on(std::string_view line);

}  // namespace tw::digest
