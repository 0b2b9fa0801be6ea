#include <fmt/format.h>

#include "base/text.h"
#include "digest/mask.h"
#include "digest/recognisers/recognisers.h"

namespace tw::digest {
namespace {

constexpr std::size_t kTailLines = 8;

// Offers a block's first lines and its last, then the middle.
void show_block(const Evidence& evidence, Finding& finding, std::size_t first, std::size_t end) {
  evidence.show(finding, first, std::min(end, first + kTailLines));
  evidence.show(finding, std::max(first, end - std::min(end, kTailLines)), end);
  evidence.show(finding, first, end);
}

// The line of the exception that ends the traceback below `start`.
std::size_t exception_line(const Evidence& evidence, std::size_t start) {
  std::size_t index = start + 1;
  while (evidence.text(index).starts_with(' ') || evidence.text(index).starts_with("File \"")) ++index;
  return index;
}

// The innermost frames of the project's own scripts, each with its statement.
std::string show_python_frames(const Evidence& evidence, Finding& finding, std::size_t exception) {
  static const Regex kFrame(R"re(^ *File "(.*)", line (\d+))re");
  constexpr std::size_t kFrames = 3;
  std::string statement;
  std::size_t shown = 0;
  for (std::size_t index = exception - 1; shown < kFrames; --index) {
    const Match frame = kFrame.find(evidence.text(index));
    if (!frame && !evidence.text(index).starts_with(' ')) break;
    if (!frame || names_system_file(frame[1])) continue;
    if (shown++ == 0) {
      finding.file = frame[1];
      finding.line = parse_integer(frame[2]).value_or(0);
      statement = trim(evidence.text(index + 1));
    }
    evidence.show(finding, index, index + 2);
  }
  return statement;
}

CauseKind kind_of_tool(const Evidence& evidence) {
  static const Regex kCompiler(
      R"(^(?:\S*[/\\-])?(?:gcc|g\+\+|cc|c\+\+|cc1\w*|clang(?:\+\+|-cl)?|cl|as|nvcc)(?:-\d+)?(?:\.exe)? ?: )");
  static const Regex kCompiles(R"( (?:[-/]c|-S|-E|-fsyntax-only)\b|\.(?:c|cc|cpp)\b(?: |$))");
  if (!kCompiler.matches(evidence.line())) return evidence.rule.kind;
  return evidence.scene.command.empty() || kCompiles.matches(evidence.scene.command) ? CauseKind::Compile
                                                                                     : CauseKind::Link;
}

}  // namespace

std::optional<Finding> cmake_error(const Evidence& evidence) {
  static const Regex kPlace(R"(^CMake Error (?:at|in) (.*?)(?::(\d+))?(?: \(\w+\))?:$)");
  static const Regex kTarget(R"([Tt]arget "[^"]*")");
  static const Regex kMissingTool(
      R"(is not a full path (?:to an existing compiler|and was not found)|No CMAKE_\w+_COMPILER could be found|)"
      R"(unable to find a build program|Could not find compiler set in)");
  constexpr std::size_t kTellingLines = 3;
  Finding finding = evidence.start();
  const Match place = kPlace.find(evidence.line());
  finding.file = place[1];
  finding.line = parse_integer(place[2]).value_or(0);
  std::string whole(evidence.line());
  std::size_t told = 0;
  std::size_t end = evidence.at + 1;
  for (; end < evidence.lines.size(); ++end) {
    const std::string_view text = evidence.text(end);
    if (text.empty()) continue;
    if (!text.starts_with(' ') && !text.starts_with("Call Stack")) break;
    whole += fmt::format(" {}", trim(text));
    if (text.starts_with("Call Stack")) told = kTellingLines;
    if (told++ < kTellingLines) finding.headline = whole;
  }
  finding.key = evidence.masked(kTarget.replace_all(finding.headline, "target"));
  if (kMissingTool.matches(whole)) finding.kind = CauseKind::Machine;
  show_block(evidence, finding, evidence.at + 1, end);
  for (const Hit& hit : evidence.hits) {
    const bool follows_from_it = contains(evidence.text(hit.index + 1), "No SOURCES given");
    if (hit.rule == &evidence.rule && hit.index >= end && !follows_from_it)
      evidence.show(finding, hit.index, hit.index + 4);
  }
  return finding;
}

std::optional<Finding> gn_error(const Evidence& evidence) {
  static const Regex kPlace(R"(^ERROR at (\S+?):(\d+))");
  Finding finding = evidence.start();
  const Match place = kPlace.find(evidence.line());
  finding.file = place[1];
  finding.line = parse_integer(place[2]).value_or(0);
  // Many files are named BUILD.gn, and gn's paths are the same in every checkout.
  finding.key =
      fmt::format("{} {} {}", finding.file.starts_with("//") ? finding.file : "",
                  evidence.masked(evidence.line()), evidence.masked(evidence.text(evidence.at + 1)));
  show_block(evidence, finding, evidence.at + 1, evidence.lines.size());
  return finding;
}

std::optional<Finding> python_traceback(const Evidence& evidence) {
  std::size_t exception =
      evidence.line().ends_with("last):") ? exception_line(evidence, evidence.at) : evidence.at;
  std::vector<std::size_t> earlier;
  while (evidence.text(exception + 4).starts_with("Traceback (") &&
         contains(evidence.text(exception + 2), "above exception")) {
    earlier.push_back(exception);
    exception = exception_line(evidence, exception + 4);
  }
  const std::string_view message = evidence.text(exception);
  if (message.empty()) return std::nullopt;
  // A script that only passes on the failure of a command has no cause of its own.
  if (contains(message, "CalledProcessError") && evidence.hits.size() > 1) return std::nullopt;
  Finding finding = Evidence{evidence.lines, evidence.hits, evidence.scene, evidence.rule, exception}.start();
  const std::string statement = show_python_frames(evidence, finding, exception);
  const bool says_little =
      !contains(message, ": ") || message.starts_with("AssertionError") || message.starts_with("SyntaxError");
  finding.key = says_little ? fmt::format("{} {} {}", message.substr(0, message.find(':')),
                                          base_name(finding.file), statement)
                            : evidence.masked(message);
  if (!finding.file.empty()) finding.headline = fmt::format("{}:{}: {}", finding.file, finding.line, message);
  if (!evidence.line().starts_with("Traceback")) evidence.show(finding, evidence.at, evidence.at + 1);
  for (const std::size_t index : earlier) evidence.show(finding, index, index + 1);
  if (earlier.empty()) evidence.show(finding, exception + 1, exception + kTailLines);
  return finding;
}

std::optional<Finding> tool_error(const Evidence& evidence) {
  static const Regex kUpToSeverity(
      R"(^.*\b(?:error|Error|ERROR|fatal|FATAL): |[;,] did you mean .*|, needed by '[^']*')");
  static const Regex kSaysNothing(R"((?i)^(?:\S+ ){0,2}(?:failed|failure)\W*$|^no check strings found|^$)");
  constexpr std::size_t kLinesAfter = 5;
  Finding finding = evidence.start();
  if (evidence.rule.rank != Rank::User) finding.kind = kind_of_tool(evidence);
  finding.key = evidence.masked(kUpToSeverity.replace_all(evidence.line(), ""));
  if (kSaysNothing.matches(finding.key) && evidence.rule.rank != Rank::User) finding.key.clear();
  for (std::size_t index = evidence.at + 1; index <= evidence.at + kLinesAfter; ++index) {
    const std::string_view text = evidence.text(index);
    if (text.starts_with("FileCheck ") || evidence.masked(text) == evidence.masked(evidence.line())) break;
    evidence.show(finding, index, index + 1);
  }
  evidence.show_similar(finding);
  return finding;
}

std::optional<Finding> complaint(const Evidence& evidence) {
  Finding finding = *tool_error(evidence);
  // It may be mere noise, so the end of the output is shown too.
  const std::size_t end = evidence.lines.size();
  if (!evidence.text(end - 1).starts_with("FileCheck ")) evidence.show(finding, end - kTailLines, end);
  return finding;
}

std::optional<Finding> own_complaint(const Evidence& evidence) {
  Finding finding = evidence.start();
  finding.headline = fmt::format("{}: {}", evidence.scene.subject, evidence.line());
  evidence.show(finding, evidence.at - kTailLines, evidence.at);
  // What the tool printed before, in whatever form, is why it wrote nothing.
  for (std::size_t index = 0; index < evidence.at && finding.key.empty(); ++index) {
    finding.key = evidence.masked(evidence.text(index));
    if (!finding.key.empty()) finding.headline = evidence.text(index);
    evidence.show(finding, index, index + 1);
  }
  return finding;
}

}  // namespace tw::digest
