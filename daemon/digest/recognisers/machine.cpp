#include <algorithm>

#include "base/text.h"
#include "digest/mask.h"
#include "digest/recognisers/recognisers.h"

namespace tw::digest {
namespace {

// Tests provoke and print such faults on purpose. One counts only if it is a want of disk or memory, and the
// test didn't get as far as a check of its own.
bool is_credible_in_test(const Evidence& evidence) {
  const auto is_other_check = [&](const Hit& hit) {
    const bool is_check = hit.rule->rank == Rank::TestCheck || hit.rule->rank == Rank::Mismatch;
    return is_check || hit.rule->rank == Rank::Assertion || evidence.text(hit.index).starts_with("Traceback");
  };
  const bool is_the_exception =
      evidence.line().starts_with("E  ") || evidence.text(evidence.at - 1).starts_with("    ");
  return evidence.rule.rank == Rank::Fault && !evidence.scene.expects_errors &&
         (is_the_exception || std::ranges::none_of(evidence.hits, is_other_check));
}

// The words stand in a message about the source, such as an #error or a static_assert.
bool is_about_source(std::string_view line) {
  static const Regex kSourceError(R"(:\d+:\d+: error: |\(\d+(?:,\d+)?\) ?: error(?::| C2))");
  return kSourceError.matches(line);
}

std::string_view missing_name(std::string_view line) {
  static const Regex kName(
      R"((?:'|\xE2\x80\x98|")([^'"\s]+?)(?:'|\xE2\x80\x99|")|(\S+): (?:[Cc]ommand not found|not found|No such file|bad interpreter))");
  const Match match = kName.find(line);
  return match[1].empty() ? match[2] : match[1];
}

}  // namespace

std::optional<Finding> machine_fault(const Evidence& evidence) {
  if (is_about_source(evidence.line())) return compiler_error(evidence);
  if (evidence.scene.is_test && !is_credible_in_test(evidence)) {
    if (evidence.line().starts_with("E  ")) return pytest_failure(evidence);
    return std::nullopt;
  }
  const auto falls_back = [](const KeptLine& line) { return contains(line.text, "running locally instead"); };
  if (evidence.line().starts_with("distcc") && std::ranges::any_of(evidence.lines, falls_back))
    return std::nullopt;
  Finding finding = evidence.start();
  finding.headline = trim(evidence.line());
  finding.key = evidence.rule.key;
  evidence.show(finding, evidence.at + 1, evidence.at + 3);
  evidence.show(finding, evidence.at - 3, evidence.at);
  evidence.show_similar(finding);
  return finding;
}

std::optional<Finding> missing_tool(const Evidence& evidence) {
  static const Regex kAbsolute(R"(^(?:/|[A-Za-z]:[/\\]))");
  static const Regex kSystemTool(
      R"(^/(?:usr|bin|opt)/|^(?:python[\d.]*|perl|bash|git|make|ninja|cmake|gcc|g\+\+|cc|ld|as|gdb|diff|sed|awk|grep)$)");
  const std::string_view name = missing_name(evidence.line());
  const auto is_check = [](const Hit& hit) { return hit.rule->rank == Rank::Mismatch; };
  if (evidence.scene.is_test && std::ranges::any_of(evidence.hits, is_check) && evidence.scene.status != 127)
    return std::nullopt;
  Finding finding = evidence.start();
  finding.key = "missing " + (name.empty() ? evidence.masked(evidence.line()) : std::string(base_name(name)));
  evidence.show(finding, evidence.at + 1, evidence.at + 3);
  // A file of the checkout, an input of the shell, or a tool that the project builds for its tests is the
  // commit's to supply.
  const bool is_relative_path = name != base_name(name) && !kAbsolute.matches(name);
  const bool is_input =
      name == base_name(name) && evidence.line().ends_with("directory") && contains(evidence.line(), "sh: ");
  if (evidence.scene.is_test ? !kSystemTool.matches(name) : is_relative_path || is_input)
    finding.kind = CauseKind::Other;
  return finding;
}

}  // namespace tw::digest
