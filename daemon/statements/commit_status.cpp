#include "statements/commit_status.h"

#include <algorithm>

#include "statements/build_result.h"

namespace tw::statements {
namespace {

using Kind = CommitStatus::Kind;

std::optional<Kind> accusation(const Involvement& incident) {
  if (incident.needs_port) return Kind::NeedsPort;
  if (incident.is_culprit) return Kind::Culprit;
  if (incident.is_merge) return Kind::BroughtCulprit;
  const bool is_undecided =
      incident.verdict == Verdict::Investigating || incident.verdict == Verdict::Unknown;
  if (is_undecided && incident.is_suspect) return incident.is_open ? Kind::Suspect : Kind::WasSuspect;
  return std::nullopt;
}

Kind defence(const Involvement& incident) {
  if (incident.has_passed) return Kind::NotToBlame;
  if (incident.has_other_errors) return Kind::Failed;
  if (incident.verdict == Verdict::Culprit && (incident.is_older || !incident.may_be_in_culprit))
    return Kind::NotToBlame;
  return incident.is_older ? Kind::AlreadyFailing : Kind::Failed;
}

// For a commit of a red build, when no incident points at it.
Kind defence(std::span<const Involvement> incidents) {
  std::optional<Kind> worst;
  for (const Involvement& each : incidents) {
    if (!each.is_in_build || each.verdict == Verdict::Flaky || each.verdict == Verdict::Machine) continue;
    worst = std::max(worst, std::optional(defence(each)));
  }
  return worst.value_or(Kind::Failed);
}

Mark red_mark(Kind kind) {
  switch (kind) {
    case Kind::NotToBlame:
      return {"skipped", "Not to blame"};
    case Kind::AlreadyFailing:
      return {"skipped", "Already failing"};
    case Kind::WasSuspect:
      return {"unknown", "Was a suspect"};
    case Kind::NeedsPort:
      return {"flaky", "Needs a port"};
    case Kind::Suspect:
      return {"failed", "Suspect"};
    case Kind::BroughtCulprit:
      return {"failed", "Merged the culprit"};
    case Kind::Culprit:
      return {"failed", "Culprit"};
    default:
      return {"failed", "Build failed"};
  }
}

CommitStatus status_without_result(const CommitFacts& facts) {
  const std::optional<Build>& build = facts.listing;
  if (!build && !facts.is_due) return {Kind::Unseen, {"unknown", "Not seen"}};
  if (facts.contact == Contact::Offline) return {Kind::Offline, {"unknown", "Offline"}, build};
  if (build && build->result == Result::Running)
    return {Kind::Building, mark_of(*build, facts.contact), build};
  if (facts.is_due) return {Kind::Waiting, {"waiting", "Waiting"}};
  return {Kind::Undecided, build->flaky ? Mark{"unknown", "No result yet"} : mark_of(*build), build};
}

}  // namespace

CommitStatus commit_status(const CommitFacts& facts) {
  CommitStatus status{.build = facts.decided ? facts.decided : facts.listing};
  // Also after a green build, which may have skipped the suite that the commit broke.
  for (const Involvement& each : facts.incidents) {
    const std::optional<Kind> kind = accusation(each);
    if (!kind || *kind <= status.kind) continue;
    status.kind = *kind;
    status.incident = each.incident_id;
  }
  if (!status.incident) {
    if (!facts.decided) return status_without_result(facts);
    if (facts.decided->is_green()) return {Kind::Passed, mark_of(*facts.decided), facts.decided};
    status.kind = defence(facts.incidents);
  }
  status.mark = red_mark(status.kind);
  return status;
}

Mark overall_mark(std::span<const CommitStatus> statuses) {
  Kind worst = Kind::Unseen;
  for (const CommitStatus& status : statuses) worst = std::max(worst, status.kind);
  const auto is_awaited = [](Kind kind) { return kind > Kind::Passed && kind < Kind::NotToBlame; };
  switch (worst) {
    case Kind::Culprit:
      return {"failed", "This commit broke a build"};
    case Kind::BroughtCulprit:
      return {"failed", "This merge brought in a commit that broke a build"};
    case Kind::Suspect:
      return {"failed", "This commit is a suspect"};
    case Kind::NeedsPort:
      return {"flaky", "This commit needs a port to GN by hand"};
    case Kind::WasSuspect:
      return {"unknown", "This commit was a suspect, but no culprit was confirmed"};
    case Kind::Failed:
      return {"unknown", "A build with this commit failed, and the cause is not known"};
    case Kind::AlreadyFailing:
      return {"skipped", "A build with this commit failed, as it did before the commit"};
    case Kind::NotToBlame:
      return {"skipped", std::ranges::any_of(statuses, is_awaited, &CommitStatus::kind)
                             ? "A build failed, but this commit is not to blame so far"
                             : "A build failed, but this commit is not to blame"};
    case Kind::Passed:
      return {"passed", "This commit passed"};
    default:
      return {"waiting", std::ranges::count(statuses, Kind::Passed, &CommitStatus::kind) > 0
                             ? "This commit has passed so far"
                             : "No result yet"};
  }
}

}  // namespace tw::statements
