#include "digest/diagnose.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"

namespace tw::digest {
namespace {

constexpr std::size_t kTailLines = 14;
constexpr std::size_t kHeadLines = 8;

// Killed from outside: by the kernel for want of memory, as a rule.
bool was_killed(std::int64_t status) { return status == -9 || status == 137; }

// What an error is, where the tool's format doesn't say.
CauseKind kind_of_work(const Scene& scene) {
  static const Regex kObject(R"(\.(?:o|obj|pch|gch|pcm)$)");
  static const Regex kBinary(R"(\.(?:a|so|lib|exe|dll|dylib)(?:\.\d+)*$)");
  static const Regex kTestTarget(
      R"(^(?:check|run|test)(?:[-_][^./]*)?$|/run-lit$|CMakeFiles/(?:check|test))");
  if (scene.is_test || kTestTarget.matches(scene.subject)) return CauseKind::Test;
  if (kObject.matches(scene.subject)) return CauseKind::Compile;
  if (kBinary.matches(scene.subject)) return CauseKind::Link;
  return scene.subject.empty() ? CauseKind::Other : CauseKind::Generator;
}

CauseKind settle_kind(const Finding& finding, const Section& section, const Scene& scene) {
  if (finding.kind == CauseKind::Machine || finding.kind == CauseKind::Crash) return finding.kind;
  if (finding.rank == Rank::User) return finding.kind;
  if (scene.status && was_killed(*scene.status) && finding.rank > Rank::ToolError) return CauseKind::Machine;
  const bool signalled =
      std::ranges::any_of(section.hits(), [](const Hit& hit) { return hit.rule->rank == Rank::Signal; });
  if (signalled || (scene.status && ended_by_signal(*scene.status) && !was_killed(*scene.status)))
    return CauseKind::Crash;
  return scene.is_test || finding.kind == CauseKind::Other ? kind_of_work(scene) : finding.kind;
}

// Errors that the test asked for can't be why it failed, if it then found them wrong.
Rank rank_in(const Scene& scene, const Hit& hit) {
  const Rank rank = hit.rule->rank;
  const bool is_message = rank == Rank::Fault || (rank >= Rank::SourceError && rank <= Rank::ToolError);
  return scene.expects_errors && is_message ? Rank::Complaint : rank;
}

Finding from_the_end(const std::vector<KeptLine>& lines, const Scene& scene) {
  Finding finding{.offset = scene.heading.offset};
  std::string_view last;
  std::size_t shown = 0;
  for (std::size_t index = lines.size(); index-- > 0 && shown < kTailLines;) {
    if (trim(lines[index].text).empty()) continue;
    if (shown++ == 0) last = trim(lines[index].text);
    finding.excerpt.add(index, lines[index].text);
    if (scene.subject.empty()) finding.offset = lines[index].offset;
  }
  for (std::size_t index = 0; !scene.subject.empty() && index < std::min(kHeadLines, lines.size()); ++index) {
    if (!trim(lines[index].text).empty()) finding.excerpt.add(index, lines[index].text);
  }
  finding.headline = fmt::format("{} failed{}{}", scene.subject.empty() ? "the command" : scene.subject,
                                 scene.status ? fmt::format(" with exit status {}", *scene.status) : "",
                                 last.empty() ? " and printed nothing" : "");
  if (!last.empty() && scene.subject.empty()) finding.headline += "; the log doesn't say why";
  if (shown == 1 && !scene.subject.empty()) finding.headline += fmt::format(": {}", last);
  return finding;
}

}  // namespace

bool ended_by_signal(std::int64_t status) {
  constexpr std::int64_t kWindowsException = 0x80000000;
  constexpr std::array kFatalSignals{4, 5, 6, 7, 8, 9, 10, 11};
  const std::int64_t signal = status < 0 ? -status : status - 128;
  return status >= kWindowsException || status < -255 || std::ranges::count(kFatalSignals, signal) > 0;
}

std::optional<Finding> find_diagnostic(Section& section, const Scene& scene) {
  const std::vector<KeptLine>& lines = section.lines();
  std::vector<Hit> ranked = section.hits();
  std::ranges::stable_sort(ranked, {}, [&](const Hit& hit) { return rank_in(scene, hit); });
  for (const Hit& hit : ranked) {
    const Evidence evidence{lines, section.hits(), scene, *hit.rule, hit.index};
    const bool is_quoted_source =
        is_caret_line(evidence.text(hit.index + 1)) && evidence.text(hit.index + 1) != "^";
    const bool is_quoted_input =
        contains(evidence.text(hit.index - 1), ": note: ") && is_caret_line(evidence.text(hit.index + 1));
    if ((is_quoted_source && hit.rule->rank != Rank::SourceError) || is_quoted_input) continue;
    if (std::optional<Finding> finding = hit.rule->recognise(evidence)) {
      finding->kind = settle_kind(*finding, section, scene);
      return finding;
    }
  }
  return std::nullopt;
}

Finding diagnose(Section& section, const Scene& scene) {
  std::optional<Finding> found = find_diagnostic(section, scene);
  Finding finding = found ? std::move(*found) : from_the_end(section.lines(), scene);
  if (!found) finding.kind = settle_kind(finding, section, scene);
  if (finding.kind == CauseKind::Machine && finding.rank > Rank::ToolError) {
    finding.key = "memory";
    finding.headline =
        fmt::format("{} was killed by signal 9", scene.subject.empty() ? "the command" : scene.subject);
  }
  return finding;
}

}  // namespace tw::digest
